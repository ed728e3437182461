"""The model size, the schedules and the baseline that suit a user's data and device."""

import math
from dataclasses import dataclass
from typing import Any

from speechada.asr.families.hf_ctc.settings import DEFAULT
from speechada.asr.schema import SpeechConfig
from speechada.corpora.utterance import Splits

_LARGE_HOURS = 2.0
"""Less source speech than this cannot train the paper's network, even on a GPU."""
_PRETRAINING_EPOCHS = 20
_ADVICE_HOURS = 10.0


@dataclass(frozen=True)
class Supervision:
    transcribed: int
    untranscribed: int
    has_dev: bool
    """Whether the run may choose between models by their errors on target dev."""

    @classmethod
    def of(cls, splits: Splits, target_labels: float) -> "Supervision":
        def count(name: str) -> int:
            return sum(bool(each.words or each.phones) for each in splits.get(name, []))

        transcribed = math.ceil(round(count("target_train") * target_labels, 6))
        has_dev = target_labels > 0 and count("target_dev") > 0
        return cls(transcribed, len(splits["target_train"]) - transcribed, has_dev)

    @property
    def kind(self) -> str:
        if not self.transcribed:
            return "unsupervised"
        return "semi-supervised" if self.untranscribed else "supervised"

    @property
    def baseline(self) -> str:
        return "pooled_vtlp" if self.transcribed else "vtlp"

    @property
    def pretrained_baseline(self) -> str:
        return "pooled" if self.transcribed else "source_tuned"


BASELINE_SETTINGS = {"augment.source_warp": [0.85, 1.2]}
"""Nothing says whether the target's vocal tracts are shorter or longer."""


def sizes(splits: Splits, on_gpu: bool, model: str | None) -> dict[str, Any]:
    """Settings over those of `recipe.yaml`. `model` is the size that the user or a source model fixed."""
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


def pretrained_sizes(splits: Splits, most_steps: int) -> dict[str, Any]:
    """A step for each training utterance, which is some eight passes over them, up to the usual schedule."""
    utterances = len(splits["source_train"]) + len(splits["target_train"])
    return {"adapt.steps": min(max(utterances, 100), most_steps)}


def route_advice(config: SpeechConfig, splits: Splits) -> str:
    """What to say to a user who is about to train from scratch on little speech."""
    hours = sum(each.duration for each in splits["source_train"]) / 3600
    if config.pretrained or config.source_model or hours >= _ADVICE_HOURS:
        return ""
    return (
        f"The source has {60 * hours:.0f} min of speech. Unless its vocabulary is small, a recogniser "
        "trained from scratch on that stays weak. To start from a pretrained one, add "
        f"source_model={DEFAULT} (English) or another Hugging Face CTC model, and use a new --out."
    )
