"""How long some runs will take, from timing the recogniser on this device."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from speechada.asr.model.families.family import Model
from speechada.asr.model.heads.head import Costs
from speechada.asr.model.int8 import has_int8
from speechada.audio.io.reading import SAMPLE_RATE
from speechada.config.schema import RunConfig
from speechada.methods.acal import CycleConfig
from speechada.runs.grid import Planned
from speechada.training.compute.hardware import Hardware
from speechada.workflows.adapt.candidates import Situation
from speechada.workflows.adapt.clock import Work

PRETRAINING = "pretraining"
"""Its `Work` stands beside that of the candidates."""

_BATCH = 4
_TIMED_SECONDS = 3.0
"""Up to three passes are timed, but one of a large model is exact enough."""
_SMALL_OVERHEAD = 1.4
"""Beside a small network's passes, the optimiser and the augmentation take much of a step."""
_SPEAKING = 0.18
"""Piper's CPU seconds for a second of speech."""
_IN_INT8 = 0.65
_BYTES_A_SECOND = 6e7
"""At which a model's weights are hashed, merged and written."""


@dataclass(frozen=True)
class Pace:
    situation: Situation
    bare: float
    """The seconds of a pass, forward and backward, for a clip of the mean length."""
    whole_window: float = 0.0
    """What the source model needs besides for each clip that it decodes, if it must hear all 30 s."""

    @classmethod
    def of(cls, situation: Situation, processes: int) -> "Pace":
        family, splits = situation.family, situation.splits
        recorded = [each.duration for name, part in splits.items() if name.endswith("train") for each in part]
        seconds = (sum(recorded) + situation.synthetic[1]) / (len(recorded) + situation.synthetic[0])
        model = family.model()
        features = model.encoder.features(np.zeros(round(seconds * SAMPLE_RATE), np.float32))
        network = model.head.new_network().to(family.hardware.device).train(not model.encoder.int8)
        inputs = torch.ones(_BATCH, *features.shape, device=family.hardware.device)
        _timed_pass(network, inputs[:1], family.hardware)  # The first reads the weights from the disk.
        times: list[float] = []
        while len(times) < 3 and (sum(times) < _TIMED_SECONDS or family.hardware.device.type != "cpu"):
            times.append(_timed_pass(network, inputs, family.hardware))
        return cls(situation, min(times) / _BATCH / processes, _whole_window(model, network) / processes)

    def before_training(self) -> float:
        """The seconds in which the source model is scored, and labels or restyles training clips."""
        situation, source = self.situation, self.situation.family.model()
        splits, transcribed = situation.splits, situation.supervision.transcribed
        labelled = 0 if transcribed else min(source.head.COSTS.first_labels, situation.supervision.unlabelled)
        styled = (
            transcribed + len(splits.get("source_train", [])) if source.tokenizer.decodes_targets() else 0
        )
        clips, seconds = situation.synthetic
        searches = self.bare * source.head.COSTS.search * (self._held_out + styled + clips / 2)
        return (
            searches
            + _SPEAKING * seconds / torch.get_num_threads()
            + self.whole_window * (self._held_out + labelled)
        )

    def work(self, runs: Sequence[Planned]) -> dict[str, Work]:
        """By the name of each run that trains, in their order."""
        family, given, first = self.situation.family, self.situation.overrides, runs[0].config
        dev, work = len(self.situation.splits.get("target_dev", [])), {}
        costs, pace = family.model().head.COSTS, self.bare * (1.0 if family.pretrained else _SMALL_OVERHEAD)
        if family.encoder.int8 and has_int8(family.hardware):
            pace *= _IN_INT8
        if runs[0].source:
            step, scoring = pace * first.pretrain.batch_size * costs.training, self._held_out * costs.search
            work[PRETRAINING] = Work(
                first.pretrain.steps, "pretrain.steps" in given, step, step, 0, self.bare * scoring
            )
        trained = [run for run in runs if run.config.method.needs()]
        for run in trained:
            config = run.config
            costs = family.trained_head(config.model, config.source_model).COSTS
            searched = self._held_out + dev * (config.adapt.validations - 1)
            writing = family.weight_bytes() / _BYTES_A_SECOND if run is trained[-1] else 0
            work[run.row.name] = Work(
                config.adapt.steps,
                "adapt.steps" in given,
                pace * self._step(config, costs, has_pseudo_labels=False),
                pace * self._step(config, costs, has_pseudo_labels=True),
                getattr(config.method, "pseudo_labels_after", 0),
                self.bare * searched * costs.search + writing,
            )
        return work

    @property
    def _held_out(self) -> int:
        return sum(len(part) for name, part in self.situation.splits.items() if not name.endswith("train"))

    def _step(self, config: RunConfig, costs: Costs, has_pseudo_labels: bool) -> float:
        schedule, method, supervision = config.adapt, config.method, self.situation.supervision
        needs = method.needs()
        source = schedule.batch_size if "source" in needs else 0
        target = float(schedule.target_batch_size if "target" in needs else 0)
        labelled = 0.0
        if needs.get("target") == "inputs" and hasattr(method, "pseudo_labels_after"):
            drawn = supervision.unlabelled + supervision.labelled * schedule.labelled_repeats
            unlabelled = target * supervision.unlabelled / drawn
            labelled = unlabelled if has_pseudo_labels else 0.0
            target -= unlabelled - labelled
        views = 1.0
        if isinstance(method, CycleConfig) and not method.fit_first:
            views += bool(method.source_weight) + (
                2 / method.generator_every if method.generator_every else 0
            )
        searches = 2 if getattr(method, "stability", 0) else 1
        return max(source + target, 1) * views * costs.training + labelled * searches * costs.pseudo_label


def _timed_pass(network: nn.Module, inputs: torch.Tensor, hardware: Hardware) -> float:
    started = time.perf_counter()
    with hardware.autocast():
        loss = network(inputs, torch.full((len(inputs),), inputs.shape[-1])).features.square().mean()
    loss.backward()
    loss.item()  # Waits for a GPU.
    return time.perf_counter() - started


@torch.no_grad()
def _whole_window(model: Model, network: nn.Module) -> float:
    if not model.head.COSTS.whole_window or model.head.rough() == model.card:
        return 0.0
    family, encoder = model.family, model.encoder
    features = encoder.features(np.zeros(round(encoder.LONGEST_SECONDS * SAMPLE_RATE), np.float32))
    inputs = features[None].float().to(family.hardware.device)
    times = []
    for _ in range(2):
        started = time.perf_counter()
        with family.hardware.autocast():
            network(inputs, torch.tensor([features.shape[-1]])).features.sum().item()
        times.append(time.perf_counter() - started)
    return min(times)


def in_words(seconds: float) -> str:
    if seconds < 90:
        return "a minute"
    return f"{seconds / 60:.0f} minutes" if seconds < 2 * 3600 else f"{seconds / 3600:.1f} hours"
