"""A user's text in a run: its sentences and terms, and the synthetic speech that joins the source corpus."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, takewhile
from pathlib import Path

from speechada.asr.experiment.preparation import Preparation
from speechada.asr.experiment.schema import SpeechConfig
from speechada.asr.model.card import Card
from speechada.asr.model.families.family import Model
from speechada.asr.units import Units
from speechada.audio.synthesis.takes import open_voices
from speechada.corpora.readers.domain_texts import read_domain_text
from speechada.corpora.spoken_text import MOST_TAKES, spoken_text
from speechada.corpora.utterance import Utterance
from speechada.errors import InputError
from speechada.text.domain import DomainText, Line, general_lines, lines_of, seconds_of
from speechada.text.lm.ngrams import MOST_SYMBOLS
from speechada.text.style import has_style, restyled
from speechada.training.trainer import Workplace

logger = logging.getLogger(__name__)

_TEXT_WEIGHT = 0.3
"""For a family that has no n-grams by default."""


@dataclass(frozen=True)
class Spoken:
    utterances: list[Utterance]
    notes: list[str]


@dataclass(frozen=True)
class UsersText:
    config: SpeechConfig
    text: DomainText

    @classmethod
    def read(cls, config: SpeechConfig) -> "UsersText":
        """Whatever is wrong with the text or the synthesiser is found here, before any speech is made."""
        text = read_domain_text([Path(each) for each in config.data.text], config.language_code)
        if config.speaks_text:
            open_voices(config.language_code, config.synthesis)
        for note in text.notes:
            logger.info("%s", note)
        return cls(config, text)

    def planned(self) -> tuple[int, float]:
        """About how many clips `speak` will make, and their seconds."""
        if not self.config.speaks_text:
            return 0, 0.0
        own, general = sum(map(seconds_of, self._lines)), sum(map(seconds_of, self._general))
        seconds = min(60 * self.config.synthesis.minutes, MOST_TAKES * own)
        return round(len(self._lines) * seconds / own) + len(self._general), seconds + general

    def speak(self, model: Model, workplace: Workplace) -> Spoken:
        """`model` is the untouched one. It checks each clip, and lends the text its capitals and stops."""
        config, heard = self.config, dict[str, str]()
        cache = workplace.folder.cache(config.cache_folder) / "speech"
        rough = model.head.rough()
        listener = model.under(replace(rough, decoding=rough.decoding.with_beam(1)))

        def hear(clips: list[Utterance]) -> list[str]:
            logger.info("The source model listens to %d synthetic clips.", len(clips))
            preparation = Preparation(config, listener, workplace)
            split = preparation.split("synthetic", [replace(each, words=None) for each in clips])
            written = preparation.decode(
                listener, listener.load(), "synthetic", split, list(range(len(clips)))
            )
            heard.update(zip((each.id for each in clips), map(model.card.units.text, written), strict=True))
            return [heard[each.id] for each in clips]

        code, seconds = config.language_code, 60 * config.synthesis.minutes
        can_judge = model.tokenizer.classes > 1 and model.family.knows_language(config.language) is not False
        with workplace.processes.first_goes_first():
            own = spoken_text(self._lines, code, config.synthesis, cache, seconds)
            general = spoken_text(self._general, code, config.synthesis, cache).utterances
        if can_judge and config.synthesis.check:
            own = spoken_text(self._lines, code, config.synthesis, cache, seconds, heard=hear)
        clips, texts = own.utterances, [each.words or "" for each in own.utterances]
        if heard and model.tokenizer.decodes_targets() and not has_style(texts):
            texts = restyled(texts, [heard[each.id] for each in clips], model.card.units.rule)
            clips = [replace(each, words=text) for each, text in zip(clips, texts, strict=True)]
        minutes = [sum(each.duration for each in part) / 60 for part in (clips, general)]
        note = (
            "Training had {:.1f} minutes of synthetic speech of the text, and {:.1f} of everyday sentences."
        )
        return Spoken(
            [*clips, *general], [note.format(*minutes) + " No figure is from such speech.", *own.notes]
        )

    def given_to(self, card: Card) -> Card:
        """With the terms, and the sentences for its n-grams. Subwords that hear them spoken need none."""
        if card.units.kind == "phones":
            raise InputError("A text teaches words, and this run learns phones. Leave the text out.")
        terms = sorted({*card.terms, *(term.written for term in self.text.terms)})
        card = replace(card, terms=terms)
        return self._with_ngrams(card) if card.tokens or not self.config.speaks_text else card

    def guiding(self, card: Card) -> Card:
        """The card for pseudo-labels, which lean to the text even where the model's own search does not."""
        return self._with_ngrams(card) if self.config.speaks_text and not card.tokens else card

    def sentences(self, units: Units) -> list[str]:
        """As the model writes them. Of a longer text than the n-grams count, they are spread evenly."""
        written = [*self.text.sentences, *(term.written for term in self.text.terms)]
        every = sum(map(len, written)) // MOST_SYMBOLS + 1
        return list(filter(None, map(units.rule, written[::every])))

    def _with_ngrams(self, card: Card) -> Card:
        decoding = replace(card.decoding, text_weight=card.decoding.text_weight or _TEXT_WEIGHT)
        return replace(card, text=[*card.text, *self.sentences(card.units)], decoding=decoding)

    @cached_property
    def _lines(self) -> Sequence[Line]:
        return list(dict.fromkeys(lines_of(self.text, self.config.language_code)))

    @cached_property
    def _general(self) -> Sequence[Line]:
        """Against forgetting."""
        synthesis, lines = self.config.synthesis, general_lines(self.config.language_code)
        own = min(60 * synthesis.minutes, MOST_TAKES * sum(map(seconds_of, self._lines)))
        ends = takewhile(lambda end: end <= synthesis.general * own, accumulate(map(seconds_of, lines)))
        return lines[: len(list(ends))]
