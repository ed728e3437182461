"""What a text changes in a candidate: the method and schedule, if it is spoken, and the n-grams."""

from collections.abc import Mapping
from typing import Any

from speechada.methods.acal import CycleConfig
from speechada.methods.self_training import SelfTrainingConfig
from speechada.models.drawn_generator import DRAWN_KINDS
from speechada.training.method import MethodConfig
from speechada.workflows.adapt.choices import Supervision

_EPOCHS, _BATCH = 1.75, 8
_SPEECH_PER_MINUTE, _MOST_SPEECH = 1.3, 240
"""In minutes. On two cores, speaking then takes a seventh of the budget."""
_VOICES = {"augment.source_warp": [0.85, 1.2]}
_CONDITIONS = {"augment.conditions": 0.8, "augment.snr": [0.0, 30.0], "augment.warp": [1, 1]}
_BORROWED = {"augment.backgrounds": 0.7, "augment.conditions": 0.4}
"""Recordings bring their own noise, so fewer clips need a guess at it."""
_MAPPED = {"augment.conditions": 0.0}
"""A drawn generator adds a room and noise of its own."""
_LATE_LABELS = {"method.pseudo_labels_after": 0.6}
"""The text comes first. Steps on it alone are cheap, and they make the pseudo-labels good."""
_NO_RECORDINGS = {"interpolation.share": 0.9, "interpolation.encoder": 0.3}
"""A few synthetic voices teach an encoder little about real ones, and cost it much of what it knew."""
_NO_TRANSCRIPTS = {"interpolation.share": 0.9, "interpolation.encoder": 0.5}
_NGRAMS_ALONE, _NGRAMS_WITH_TEXT, _AMPLE_LETTERS = 0.5, 0.85, 80_000


def ngram_weight(letters: int) -> float:
    """For a new CTC head. The more text its n-grams have, the more they are trusted."""
    return round(_NGRAMS_ALONE + (_NGRAMS_WITH_TEXT - _NGRAMS_ALONE) * min(letters / _AMPLE_LETTERS, 1), 2)


def speech_for(minutes: float) -> dict[str, Any]:
    return {"synthesis.minutes": min(_SPEECH_PER_MINUTE * minutes, _MOST_SPEECH)}


def text_method(supervision: Supervision, hears_spectrograms: bool) -> str:
    """Where the model's inputs are no spectrograms, there are no rooms and no noise to draw."""
    if supervision.untranscribed:
        return "self_training_multi_condition" if hears_spectrograms else "self_training"
    if supervision.transcribed:
        return "pooled_multi_condition" if hears_spectrograms else "pooled"
    return "multi_condition" if hears_spectrograms else "source_tuned"


def kept_change(supervision: Supervision) -> dict[str, Any]:
    """For a run whose source is only synthetic."""
    if supervision.labelled:
        return {}
    return _NO_TRANSCRIPTS if supervision.untranscribed else _NO_RECORDINGS


def text_schedule(
    method: MethodConfig,
    clips: int,
    hears_spectrograms: bool,
    supervision: Supervision,
    recorded: Mapping[str, Any],
) -> dict[str, Any]:
    """For so many synthetic clips. `recorded` is the schedule that any recordings call for."""
    steps = min(max(round(_EPOCHS * clips / _BATCH), 40), 20_000)
    settings = {**recorded, **_VOICES}
    if hears_spectrograms:
        settings |= _CONDITIONS | (_BORROWED if supervision.transcribed or supervision.untranscribed else {})
    if isinstance(method, SelfTrainingConfig):
        settings |= _LATE_LABELS | {"method.stability": 0}
    if isinstance(method, CycleConfig) and method.generators in DRAWN_KINDS:
        settings |= _LATE_LABELS | _MAPPED
    settings["adapt.steps"] = max(steps, recorded.get("adapt.steps", 0))
    return settings | {"adapt.batch_size": _BATCH, "adapt.target_batch_size": _BATCH // 2}
