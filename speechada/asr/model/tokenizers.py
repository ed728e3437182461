"""Between transcripts and a network's classes: an alphabet of letters or phones, or subwords."""

import random
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from speechada.asr.model.card import Card
from speechada.asr.split import Split
from speechada.asr.units import Symbols, describe_symbols
from speechada.errors import InputError
from speechada.text.lm.ngrams import MOST_SYMBOLS
from speechada.text.scripts import is_unspaced
from speechada.text.style import has_style, restyled
from speechada.training.batch import Label

_MOST_LACKING = 0.002
"""The share of the transcripts' characters that a vocabulary may lack. They are left out of its labels."""


class Transcriber(Protocol):
    def __call__(self, items: Sequence[int], rough: bool = False) -> list[str]:
        """What the source model writes for these items of a split. A `rough` text may differ in a word."""


@dataclass(frozen=True)
class Tokenizer(ABC):
    card: Card

    @property
    @abstractmethod
    def classes(self) -> int:
        """Of a network's logits."""

    @abstractmethod
    def label(self, text: str, symbols: Sequence[str]) -> Label:
        """Of a transcript, which is given as its author wrote it, and as the run's units spell it."""

    @abstractmethod
    def word(self, word: str, spaced: bool) -> Label:
        """The tokens of a word as a user wrote it, after a space or with none."""

    @abstractmethod
    def symbols(self, label: Label) -> list[str]:
        """The letters or phones of `label`."""

    @abstractmethod
    def spelling(self, label: Label) -> str:
        """The text that the last token of `label` adds, with any space."""

    def outline(self, text: str, symbols: Sequence[str]) -> Label:
        """A label as long as the transcript's will be, and with the same repeats, before it is `taught`."""
        return self.label(text, symbols)

    def pieces(self) -> list[str]:
        """The text of each class, for an export."""
        return ["", *self.card.tokens]

    def labels(self, split: Split) -> list[Label | None]:
        pairs = zip(split.utterances, split.transcripts, strict=True)
        return [self.label(each.words or "", symbols) if symbols else None for each, symbols in pairs]

    def targets(self, split: Split, transcribe: Transcriber) -> list[Label | None]:
        """`labels` as they are trained on, which may take some decoding to prepare."""
        return self.labels(split)

    def decodes_targets(self) -> bool:
        """Whether `targets` may decode each transcribed clip."""
        return False

    def lacking(self, transcripts: Iterable[Symbols]) -> Counter[str]:
        """The symbols that it cannot write."""
        return Counter()

    def taught(self, splits: Sequence[Split]) -> Card:
        """The card of a model that learns from these splits, and so can write all their symbols."""
        return self.card


class Alphabet(Tokenizer):
    """The card's `tokens`, which are letters or phones. It grows by those that a run's transcripts have."""

    @property
    def classes(self) -> int:
        return len(self.card.tokens) + 1

    def label(self, text: str, symbols: Sequence[str]) -> Label:
        """The classes of `symbols`. Before a model is trained, its alphabet grows to have them all."""
        return tuple(self._numbers[symbol] for symbol in symbols if symbol in self._numbers)

    def outline(self, text: str, symbols: Sequence[str]) -> Label:
        numbers = {symbol: number for number, symbol in enumerate(dict.fromkeys(symbols), 1)}
        return tuple(numbers[symbol] for symbol in symbols)

    def word(self, word: str, spaced: bool) -> Label:
        units = self.card.units
        label = self.label(word, [word] if units.kind == "phones" else units.rule(word))
        return self.label("", " ") + label if label and spaced else label

    def symbols(self, label: Label) -> list[str]:
        return [self.card.tokens[token - 1] for token in label]

    def spelling(self, label: Label) -> str:
        token = self.card.tokens[label[-1] - 1]
        return f"{token} " if self.card.units.kind == "phones" else token

    def lacking(self, transcripts: Iterable[Symbols]) -> Counter[str]:
        return Counter(each for symbols in transcripts for each in symbols or () if each not in self._numbers)

    def taught(self, splits: Sequence[Split]) -> Card:
        card = self.card
        transcripts = [text for split in splits for text in split.transcripts if text]
        written = Counter("".join(each.words or "" for split in splits for each in split.utterances))
        added = [self._as_token(symbol, written) for symbol in sorted(self.lacking(transcripts))]
        lines = [*card.text, *map(card.units.text, transcripts)] if card.decoding.text_weight else []
        if (size := sum(map(len, lines))) > MOST_SYMBOLS:
            lines = random.Random(0).sample(lines, len(lines) * MOST_SYMBOLS // size)
        return replace(card, tokens=[*card.tokens, *added], text=sorted(lines))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {symbol: number for number, symbol in enumerate(self.card.symbols, 1)}

    def _as_token(self, symbol: str, written: Counter[str]) -> str:
        """A new symbol. Among capitals it is one too, if the transcripts, `written`, mostly have it so."""
        units, capital = self.card.units, symbol.upper()
        capitals = units.folds and "".join(token for token in self.card.tokens if len(token) == 1).isupper()
        wanted = capitals and written[capital] > written[symbol]
        return capital if wanted and units.rule.lower(capital) == symbol else symbol


class Vocabulary(Protocol):
    """A pretrained model's subwords."""

    size: int
    pieces: list[str]

    def encode(self, text: str) -> Label: ...
    def decode(self, label: Label) -> str: ...
    def spelling(self, label: Label) -> str: ...
    def can_write(self, text: str) -> bool: ...


@dataclass(frozen=True)
class Subwords(Tokenizer):
    """A pretrained model's own tokens, with its capitals and punctuation."""

    vocabulary: Vocabulary
    keeps_style: bool
    """Whether transcripts with no capitals or punctuation are given the model's."""
    lead: str = " "
    """What comes before a transcript's first word."""
    cased: bool = True
    """False for a vocabulary with no capitals, which is taught transcripts as the text rule leaves them."""

    @property
    def classes(self) -> int:
        return self.vocabulary.size

    def label(self, text: str, symbols: Sequence[str] = ()) -> Label:
        rule = self.card.units.rule
        words = rule.without_tags(text) if self.cased else rule(text)
        return self.vocabulary.encode(self.lead + " ".join(words.split()))

    def word(self, word: str, spaced: bool) -> Label:
        if not (plain := self.card.units.rule(word)):
            return ()
        return self.vocabulary.encode(f" {plain}" if spaced or not is_unspaced([plain]) else plain)

    def symbols(self, label: Label) -> list[str]:
        return list(self.vocabulary.decode(label).strip())

    def spelling(self, label: Label) -> str:
        return self.vocabulary.spelling(label)

    def targets(self, split: Split, transcribe: Transcriber) -> list[Label | None]:
        labels, rule = self.labels(split), self.card.units.rule
        groups: dict[bool, list[int]] = defaultdict(list)
        for item, label in enumerate(labels):
            if label is not None and self.keeps_style:
                groups[item in split.machine_made].append(item)
        for items in groups.values():
            texts = [rule.without_tags(split.utterances[item].words or "") for item in items]
            if not has_style(texts):
                # The model's own transcripts lend only their capitals and punctuation.
                styled = restyled(texts, transcribe(items, rough=True), rule)
                for item, text in zip(items, styled, strict=True):
                    labels[item] = self.label(text)
        return labels

    def decodes_targets(self) -> bool:
        return self.keeps_style

    def pieces(self) -> list[str]:
        return self.vocabulary.pieces

    def lacking(self, transcripts: Iterable[Symbols]) -> Counter[str]:
        counts = Counter(each for symbols in transcripts for each in symbols or ())
        return Counter({each: count for each, count in counts.items() if not self.vocabulary.can_write(each)})

    def taught(self, splits: Sequence[Split]) -> Card:
        """A vocabulary cannot grow, so it must have the transcripts' letters already."""
        transcripts = [text for split in splits for text in split.transcripts if text]
        lacking = self.lacking(transcripts)
        if lacking.total() > _MOST_LACKING * sum(map(len, transcripts)):
            raise InputError(
                f"The model has no tokens for {describe_symbols(lacking)}. Respell the transcripts, with "
                "numbers in words, or start from Whisper: source_model=openai/whisper-base."
            )
        return self.card
