"""The runs among which `adapt` chooses, each with the schedule that its data call for."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from speechada.asr.experiment.schema import SpeechConfig
from speechada.asr.features import heard_audio
from speechada.asr.inference.recogniser import Recogniser
from speechada.asr.model.encoders.encoder import SpectrogramEncoder
from speechada.asr.model.families.family import Family
from speechada.corpora.utterance import Splits
from speechada.errors import InputError
from speechada.methods.self_training import SelfTrainingConfig
from speechada.scoring.errors import score
from speechada.training.method import MethodConfig
from speechada.workflows.adapt.choices import (
    BASELINE_SETTINGS,
    PUPILS_AUGMENTATION,
    Supervision,
    passes,
    pretrained_sizes,
    sizes,
    target_schedule,
)
from speechada.workflows.adapt.from_text import kept_change, ngram_weight, text_method, text_schedule
from speechada.workflows.adapt.plan import Rows
from speechada.workflows.adapt.verdict import SOURCE

logger = logging.getLogger(__name__)

USUAL_MINUTES = 40.0
_OF_TRAINING = ("method", "model.head", "decoding.")
_LONGEST_SPOKEN = 12.0
_PROBED = 12
_UNFAMILIAR_CER = 45.0
"""Well above whisper-base's on children's accented English, and below its CER on Mboshi."""


@dataclass(frozen=True)
class Situation:
    config: SpeechConfig
    overrides: Mapping[str, Any]
    splits: Splits
    supervision: Supervision
    family: Family[Any]
    synthetic: tuple[int, float] = (0, 0.0)
    """The clips that the text will be spoken in, and their seconds."""
    letters: int = 0
    """The length of the text."""

    @property
    def led_by_target(self) -> bool:
        """Whether the target's size sets the schedule, and not a source corpus's."""
        return (
            not self.config.data.source
            or self.config.speaks_text
            or bool(self.family.offer().unknown_language)
        )

    @property
    def usual_minutes(self) -> float | None:
        return USUAL_MINUTES if self.led_by_target else None


def candidates(situation: Situation) -> Rows:
    """The method first; then, if dev can judge them, its rivals and the source model."""
    config = situation.config
    rows = _for_target(situation) if situation.led_by_target else _for_two_corpora(situation)
    if config.pretrained:
        rows = {name: row | {"merge_adapters": False} for name, row in rows.items()}
    return rows if situation.supervision.has_dev else dict([next(iter(rows.items()))])


def with_source(rows: Rows) -> Rows:
    """The source model, scored as the first candidate is, where the plan has no run of it."""
    first = next(iter(rows.values()))
    shared = {key: value for key, value in first.items() if not key.startswith(_OF_TRAINING)}
    return {**rows, SOURCE: shared | {"method": SOURCE}}


def _for_two_corpora(situation: Situation) -> Rows:
    config, supervision, family = situation.config, situation.supervision, situation.family
    if config.pretrained:
        common = pretrained_sizes(situation.splits, config.adapt.steps)
        baselines: Rows = {supervision.pretrained_baseline: {}}
    else:
        fixed = config.model.name if "model" in situation.overrides else None
        if config.source_model:
            fixed = fixed or family.card.model.name
        common = sizes(situation.splits, family.hardware.device.type == "cuda", fixed)
        baselines = dict.fromkeys(supervision.baselines, BASELINE_SETTINGS)
    rows = {config.method.name: common}
    if not (config.pretrained and config.method.IS_BASELINE):
        for name, settings in baselines.items():
            rows.setdefault(name, {**settings, "method": name, **common})
    rows.setdefault(SOURCE, {**common, "method": SOURCE})
    return rows


def _for_target(situation: Situation) -> Rows:
    config, supervision, model = situation.config, situation.supervision, situation.family.model()
    given = any(key.split(".")[0] == "method" for key in situation.overrides)
    method = config.method.name if given or supervision.untranscribed or config.has_source else "fine_tune"
    hears_spectrograms = isinstance(model.encoder, SpectrogramEncoder)
    if config.speaks_text and not given:
        method = text_method(supervision, hears_spectrograms)
    offer, new_head = model.family.offer(), model.for_training().tokenizer.classes == 1  # Only the blank.
    if new_head and not supervision.labelled and not config.has_source:
        raise InputError("A new head learns its alphabet from transcripts, and this run has none.")
    recorded = [
        each.duration for name in ("source_train", "target_train") for each in situation.splits.get(name, [])
    ]
    longest = max([*recorded, _LONGEST_SPOKEN if config.speaks_text else 0])

    def row(name: str, new_head: bool) -> dict[str, Any]:
        schedule = target_schedule(config, supervision, name, new_head, passes(config, model, longest))
        if supervision.has_teacher and hears_spectrograms:
            schedule |= PUPILS_AUGMENTATION
        if config.speaks_text and name != "fine_tune":
            usual = SelfTrainingConfig() if supervision.untranscribed else MethodConfig()
            kind, clips = config.method if given else usual, situation.synthetic[0]
            schedule = text_schedule(kind, clips, hears_spectrograms, supervision, schedule)
            schedule |= {} if config.data.source else kept_change(supervision)
        if new_head:
            schedule["decoding.text_weight"] = ngram_weight(situation.letters)
        return {"method": name, **schedule}

    rows = {method: row(method, new_head)}
    common: dict[str, Any] = {}
    if offer.unknown_language and supervision.transcribed and is_unfamiliar(situation):
        common = dict(offer.unknown_language)
        if config.speaks_text:  # The voice goes by the language.
            del common["language"]
        if offer.new_head and method != SOURCE:
            rows = {
                f"{method}_ctc": row(method, True) | dict(offer.new_head),
                "fine_tune": row("fine_tune", False),
            }
    elif not config.method.IS_BASELINE and not config.speaks_text:
        rival = "fine_tune" if supervision.transcribed else "self_training"
        rows[rival] = row(rival, new_head)
    rows.setdefault(SOURCE, {"method": SOURCE})
    return {name: each | common for name, each in rows.items()}


def detected_language(situation: Situation) -> str | None:
    clips = situation.splits["target_train"]
    situation.family.set_language(
        None, [heard_audio(each, None) for each in clips[:: len(clips) // _PROBED + 1]]
    )
    return situation.family.card.known_language


def is_unfamiliar(situation: Situation) -> bool:
    """Whether the model hardly knows the language, by its name or by the errors on a few training clips."""
    config, family = situation.config, situation.family
    labelled = [each for each in situation.splits["target_train"] if each.words]
    sample = labelled[:: len(labelled) // _PROBED + 1]
    family.set_language(config.language, [heard_audio(each, None) for each in sample])
    if (known := family.knows_language(config.language)) is not None:
        return not known
    model = family.model()
    units = model.card.units.for_scoring([each.words or "" for each in labelled], "CER")
    written = Recogniser(model, model.load()).symbols(sample)
    references = {each.id: units.reference(each) for each in sample}
    rate = score(
        references, dict(zip(references, map(units.scored, written, sample), strict=True))
    ).error_rate
    if rate > _UNFAMILIAR_CER:
        logger.info(
            "%s gets %.0f%% of the characters in a few training clips wrong, so it is taken not to know "
            "the language. If it is English, add language=en and use a new --out.",
            config.source_model,
            rate,
        )
    return rate > _UNFAMILIAR_CER
