"""Timing contenders in turn, so that whatever else the machine does slows them alike."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from statistics import geometric_mean, median

import torch
from torch.profiler import ProfilerActivity, profile

WARM_UP = 1


@dataclass
class Timings:
    seconds: list[float] = field(default_factory=list)
    audio: float = 0.0

    @property
    def speed(self) -> float:
        """Seconds of audio per second."""
        return self.audio / sum(self.seconds)


def alternate(
    steps: Mapping[str, Callable[[], float]], turns: int, device: torch.device
) -> dict[str, Timings]:
    """A GPU's turn is several steps, so that a step which does not wait for it can run ahead."""
    found: dict[str, Timings] = defaultdict(Timings)
    for turn in range(WARM_UP + turns):
        for name in list(steps)[:: -1 if turn % 2 else 1]:
            started = time.perf_counter()
            audio = sum(steps[name]() for _ in range(steps_per_turn(device)))
            if device.type == "cuda":
                torch.cuda.synchronize()
            if turn >= WARM_UP:
                found[name].seconds.append(time.perf_counter() - started)
                found[name].audio += audio
    return {name: found[name] for name in steps}


def overhead(whole: Timings, bare: Timings) -> float:
    """The share of a step that is not its bare passes.

    Whichever of the two is first to meet a batch's shape pays for new kernels. They go first by turns.
    """
    shares = [part / total for part, total in zip(bare.seconds, whole.seconds, strict=True)]
    return 1 - geometric_mean([median(shares[::2]), median(shares[1::2])])


def steps_per_turn(device: torch.device) -> int:
    return 8 if device.type == "cuda" else 1


def peak_megabytes(step: Callable[[], float], repeats: int, device: torch.device) -> float:
    """The most that tensors took during some steps, beyond what was held before them."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
        held = torch.cuda.memory_allocated()
        for _ in range(repeats):
            step()
        return (torch.cuda.max_memory_allocated() - held) / 1e6
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as record:
        for _ in range(repeats):
            step()
    events = record.profiler.kineto_results.events()
    changes = sorted((event.start_ns(), event.nbytes()) for event in events if event.name() == "[memory]")
    return max(accumulate(size for _, size in changes)) / 1e6


def costliest_operations(step: Callable[[], float], repeats: int) -> dict[str, float]:
    """Each one's share of the host's time, without the operations that it calls."""
    with profile(activities=[ProfilerActivity.CPU]) as record:
        started = time.perf_counter()
        for _ in range(repeats):
            step()
        microseconds = 1e6 * (time.perf_counter() - started)
    ranked = sorted(record.key_averages(), key=lambda event: -event.self_cpu_time_total)
    return {event.key: round(event.self_cpu_time_total / microseconds, 3) for event in ranked[:20]}
