"""The model size, the schedules and the baseline that suit a user's data and device."""

import math
from dataclasses import dataclass
from typing import Any

import torch

from speechada.asr.experiment.schema import SpeechConfig
from speechada.asr.model.families.family import Model
from speechada.corpora.utterance import Splits

_LARGE_HOURS = 2.0
"""Less source speech than this cannot train the paper's network, even on a GPU."""
_PRETRAINING_EPOCHS = 20
_ADVICE_HOURS = 10.0
_BATCH = 8
_CPU_SECONDS, _GPU_SECONDS = 100, 240
"""Of audio in one pass. A batch of longer clips is divided."""
_CPU_BYTES = 4e9
_GPU_SHARE = 0.5
"""Of the memory that the weights leave, for the encoder. The decoder and the allocator need the rest."""


@dataclass(frozen=True)
class Supervision:
    transcribed: int
    untranscribed: int
    has_dev: bool
    """Whether the run may choose between models by their errors on target dev."""
    has_teacher: bool = False

    @classmethod
    def of(cls, splits: Splits, config: SpeechConfig) -> "Supervision":
        target_labels = config.target_labels

        def count(name: str) -> int:
            return sum(bool(each.words or each.phones) for each in splits.get(name, []))

        transcribed = math.ceil(round(count("target_train") * target_labels, 6))
        has_dev = target_labels > 0 and count("target_dev") > 0
        return cls(
            transcribed, len(splits.get("target_train", [])) - transcribed, has_dev, bool(config.teacher)
        )

    @property
    def unlabelled(self) -> int:
        """The clips that are left for the model to label itself."""
        return 0 if self.has_teacher else self.untranscribed

    @property
    def labelled(self) -> int:
        return self.transcribed + self.untranscribed - self.unlabelled

    @property
    def kind(self) -> str:
        if not self.transcribed and not self.untranscribed:
            return "text-only"
        if not self.transcribed:
            return "unsupervised"
        return "semi-supervised" if self.untranscribed else "supervised"

    @property
    def baselines(self) -> list[str]:
        """For a recogniser from scratch. Warps alone do best on clean speech, and the rest on a channel."""
        if self.transcribed:
            return ["pooled_vtlp", "pooled_multi_condition"]
        return ["vtlp", "multi_condition"]

    @property
    def pretrained_baseline(self) -> str:
        return "pooled" if self.transcribed else "source_tuned"


BASELINE_SETTINGS = {"augment.source_warp": [0.85, 1.2]}
"""Nothing says whether the target's vocal tracts are shorter or longer."""


_NEW_HEAD = {
    "model.rank": 64,
    "adapt.optimizer": "muon",
    "adapt.lr": 1.2e-3,
    "adapt.clip": 5,
    "adapt.averaging": 0.98,
}
_NEW_HEADS_LABELS = {"method.pseudo_labels_after": 0.5, "method.confidence": 0.6, "method.stability": 0}
"""A new head's pseudo-labels are bad at first. It needs many steps, so none is spent on a second view."""
PUPILS_AUGMENTATION = {"augment.time_masks": 5, "augment.warp": [0.86, 1.16]}
"""With this, fewer epochs and a longer average, a pupil learns fewer of its teacher's errors by heart."""
_PUPILS_EPOCHS, _PUPILS_AVERAGING = 4, 0.97
_UNSUPERVISED_RATE = 5e-4
"""Or half the family's. With nothing to hold it to the truth, a model must not outrun its teacher."""


def sizes(splits: Splits, on_gpu: bool, model: str | None) -> dict[str, Any]:
    """Settings over `from_scratch.yaml`. `model` is a size that the user or a source model fixed."""
    source = splits["source_train"]
    large = on_gpu and sum(each.duration for each in source) >= _LARGE_HOURS * 3600
    model = model or ("paper" if large else "small")
    settings: dict[str, Any] = {"model": model}
    batch = 8
    if model == "paper":
        batch = 16
        settings |= {
            "pretrain.lr": 1e-3,
            "adapt.lr": 1e-3,
            "adapt.batch_size": 12,
            "adapt.target_batch_size": 4,
        }
    steps = round(_PRETRAINING_EPOCHS * len(source) / batch, -2)
    pretrain = int(min(max(steps, 1000), 60_000 if on_gpu else 6_000))
    adapt = min(max(pretrain, 2400), 20_000 if on_gpu else 4_000)
    return settings | {"pretrain.batch_size": batch, "pretrain.steps": pretrain, "adapt.steps": adapt}


def passes(config: SpeechConfig, model: Model, longest: float) -> int:
    """Into how many a step's batch is divided, so that a batch of the longest examples fits in memory."""
    hardware, seconds, room = model.family.hardware, _CPU_SECONDS, _CPU_BYTES
    if hardware.device.type == "cuda":
        memory = torch.cuda.get_device_properties(hardware.device).total_memory
        seconds, room = _GPU_SECONDS, _GPU_SHARE * (memory - model.family.weight_bytes())
    count = math.ceil(_BATCH * longest / seconds)
    if per_second := hardware.dtype.itemsize * model.encoder.kept_per_second:
        slowest = model.head.longest_example(longest) / config.augment.speed[0]
        longest = min(slowest, model.encoder.LONGEST_SECONDS)
        clips = _BATCH + (config.adapt.batch_size if config.has_source else 0)
        count = max(count, math.ceil(clips / max(1, room // (longest * per_second))))
    return min(count, _BATCH)


def target_schedule(
    config: SpeechConfig, supervision: Supervision, method: str, new_head: bool, accumulate: int
) -> dict[str, Any]:
    """Settings over a pretrained family's, for a run whose length follows from the target's size."""
    known = supervision.labelled
    unknown = 0 if method == "fine_tune" else supervision.unlabelled
    # Epochs over the clips with transcripts, and over those without.
    known_epochs, unknown_epochs = (
        (30, 6) if new_head else (_PUPILS_EPOCHS if supervision.has_teacher else 6, 2)
    )
    settings: dict[str, Any] = {
        "adapt.steps": min(
            max(round((known_epochs * known + unknown_epochs * unknown) / _BATCH), 40), 20_000
        ),
        "adapt.target_batch_size": _BATCH,
        "accumulate": accumulate,
    }
    if known and unknown:  # At least half of each batch then has transcripts.
        settings["adapt.labelled_repeats"] = min(math.ceil(unknown / known), 100)
    if supervision.has_teacher:
        settings["adapt.averaging"] = _PUPILS_AVERAGING
    if new_head:
        settings |= _NEW_HEAD | (_NEW_HEADS_LABELS if method == "self_training" else {})
    if method == "self_training" and not known:
        settings |= {
            "method.pseudo_labels_after": 0,
            "adapt.lr": min(_UNSUPERVISED_RATE, config.adapt.lr / 2),
        }
    return settings


def pretrained_sizes(splits: Splits, most_steps: int) -> dict[str, Any]:
    """A step for each training utterance, which is some eight passes over them, up to the usual schedule."""
    utterances = len(splits["source_train"]) + len(splits["target_train"])
    return {"adapt.steps": min(max(utterances, 100), most_steps)}


def route_advice(config: SpeechConfig, splits: Splits) -> str:
    """What to say to a user who is about to train from scratch on little speech."""
    hours = sum(each.duration for each in splits.get("source_train", [])) / 3600
    if config.pretrained or config.source_model or hours >= _ADVICE_HOURS:
        return ""
    return (
        f"The source has {60 * hours:.0f} min of speech. Unless its vocabulary is small, a recogniser "
        "trained from scratch on that stays weak. To start from a pretrained one, add "
        "source_model=openai/whisper-base, or leave out --source, and use a new --out."
    )
