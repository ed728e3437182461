"""Where a recording has speech, by Silero's detector, and where to cut it."""

import math
import threading
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from speechada.audio.features.inversion import rough_audio
from speechada.audio.features.spectrogram import HOP
from speechada.audio.io.reading import SAMPLE_RATE

Span = tuple[float, float]
"""A start and an end, in seconds."""

LONGEST = 15.0
"""Seconds of speech in a piece. With its margins, every family hears that at once."""

_FRAME = 512
_STEP = _FRAME / SAMPLE_RATE
_ROW, _RUN_UP = 128 * _FRAME, 32 * _FRAME
"""The detector is recurrent. It hears rows of 4 s side by side, each after the second that comes before."""
BLOCK_SECONDS = 16 * _ROW / SAMPLE_RATE
_THRESHOLD = 0.3
"""Below Silero's own 0.5, since a missed word costs more than a cough that is transcribed as nothing."""
_PAUSE = 1.0
"""Speech on both sides of a shorter pause stays in one piece."""
_MARGIN = 0.4
_SHORTEST = 2.0
_LOCK = threading.Lock()


@dataclass(frozen=True)
class Speech:
    probs: np.ndarray
    """The probability of speech in each 32 ms."""
    seconds: float

    @classmethod
    def detect(cls, blocks: Iterable[np.ndarray]) -> "Speech":
        """All of `blocks` but the last have `BLOCK_SECONDS`."""
        probs, before, size = [], np.zeros(_RUN_UP, np.float32), 0
        for block in blocks:
            samples = np.concatenate([before, block, np.zeros(-len(block) % _ROW, np.float32)])
            rows = torch.from_numpy(samples).unfold(0, _RUN_UP + _ROW, _ROW)
            rows = rows / (2 * rows.abs().amax(1, keepdim=True)).clamp(min=1e-9)
            with _LOCK, torch.no_grad():  # The detector keeps its state in itself.
                found = _silero()[0].audio_forward(rows, SAMPLE_RATE)
            probs.append(found[:, _RUN_UP // _FRAME :].flatten().numpy())
            before, size = samples[-_RUN_UP:], size + len(block)
        return cls(np.concatenate(probs)[: math.ceil(size / _FRAME)], size / SAMPLE_RATE)

    def runs(self) -> list[Span]:
        """The stretches of unbroken speech."""
        found = _silero()[1](
            self.probs.tolist(), threshold=_THRESHOLD, min_speech_duration_ms=60, speech_pad_ms=0
        )
        return [(run["start"] / SAMPLE_RATE, min(run["end"] / SAMPLE_RATE, self.seconds)) for run in found]

    def pieces(self) -> list[Span]:
        """All the speech, with margins, cut at its longest pauses. The pieces do not overlap."""
        joined: list[Span] = []
        for start, end in self.runs():
            if joined and start - joined[-1][1] < _PAUSE:
                start = joined.pop()[0]
            joined.append((start, end))
        spans = [part for span in joined for part in self._within_limit(*span)]
        middles = [0.0, *((left[1] + right[0]) / 2 for left, right in pairwise(spans)), self.seconds]
        return [
            (max(start - _MARGIN, low), min(end + _MARGIN, high))
            for (start, end), (low, high) in zip(spans, pairwise(middles), strict=False)
        ]

    def _within_limit(self, start: float, end: float) -> Iterator[Span]:
        while end - start > LONGEST:
            first = round((start + _SHORTEST) / _STEP)
            last = round(min(start + LONGEST, end - _SHORTEST) / _STEP)
            # A wide window finds the longest pause, and its peak the middle of that pause.
            window = np.hanning(round(_PAUSE / _STEP) | 1)
            around = self.probs[first - len(window) // 2 : last + len(window) // 2]
            cut = (first + int(np.convolve(around, window, "valid").argmin())) * _STEP
            yield start, cut
            start = cut
        yield start, end


def speech_probs(log_power: Tensor, centres: Tensor) -> np.ndarray:
    """For each frame of `[freq, time]` in nepers, where there is a spectrogram and no audio."""
    with torch.autocast("cpu", enabled=False):
        probs = Speech.detect([rough_audio(log_power, centres)]).probs
    return probs[np.arange(log_power.shape[1]) * HOP // _FRAME]


@cache
def _silero() -> tuple[Any, Any]:
    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)  # The import sets one.
    with warnings.catch_warnings(action="ignore"):  # It is TorchScript, which PyTorch calls deprecated.
        return silero_vad.load_silero_vad(), silero_vad.get_speech_timestamps_from_probs
