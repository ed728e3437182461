"""Pronunciation lexicons, and phone transcripts made with them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from speechada.corpora.lines import place, read_lines
from speechada.corpora.utterance import Utterance
from speechada.errors import InputError
from speechada.text.orthography import fold, normalise

UNKNOWN = "<unk>"

Lexicon = Mapping[str, tuple[str, ...]]

_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_PROBABILITY = re.compile(r"1|\d*\.\d+(e-?\d+)?|\de-\d+")


def read_lexicon(path: Path) -> dict[str, tuple[str, ...]]:
    """Each word's first pronunciation, from a CMUdict, Sphinx or Kaldi (`lexicon`, `lexiconp`) file."""
    entries = []
    for number, line in read_lines(Path(path)):
        if line.startswith((";;", "##", "# ")):
            continue
        word, *phones = line.partition(" # ")[0].split()
        if not phones:
            raise InputError(f"{place(path, number)}: {word!r} has no phones; write WORD PHONE PHONE ...")
        entries.append((without_variant(word), phones))
    if not entries:
        raise InputError(f"{path} has no entries; a lexicon has one WORD PHONE PHONE ... to a line")
    # Only a column of numbers on every line is Kaldi's probability: a phone may be called "1".
    skip = min(len(list(takewhile(_PROBABILITY.fullmatch, phones[:-1]))) for _, phones in entries)
    lexicon: dict[str, tuple[str, ...]] = {}
    for word, phones in entries:
        lexicon.setdefault(word, tuple(phones[skip:]))
    return lexicon


def without_variant(word: str) -> str:
    """`READ(2)` is the word `READ`."""
    return _VARIANT.sub("", word)


def with_phones(utterances: Iterable[Utterance], lexicon: Lexicon) -> tuple[list[Utterance], Counter[str]]:
    """Give each utterance that has words their phones, and count the words that the lexicon lacks.

    A missing word becomes the single phone `<unk>`. Phones that an utterance had before are replaced.
    """
    pronouncer = Pronouncer(lexicon)
    return [pronouncer.transcribe(utterance)[0] for utterance in utterances], pronouncer.missing


class Pronouncer:
    """Looks a word up as written, then in any letter case, then without its punctuation."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.missing: Counter[str] = Counter()
        self._written = lexicon
        self._folded = {fold(word): phones for word, phones in reversed(list(lexicon.items()))}

    def transcribe(self, utterance: Utterance) -> tuple[Utterance, list[str]]:
        """The utterance with phones, and those of its words that are missing."""
        if utterance.words is None:
            return utterance, []
        found = [entry for token in utterance.words.split() for entry in self._look_up(token)]
        missing = [word for word, phones in found if phones is None]
        self.missing.update(missing)
        sequence = tuple(phone for _, phones in found for phone in phones or (UNKNOWN,))
        return replace(utterance, phones=sequence or None), missing

    def _look_up(self, token: str) -> list[tuple[str, tuple[str, ...] | None]]:
        folded = fold(token)
        bare = folded.strip('.,;:!?"“”„«»()')
        if phones := self._written.get(token) or self._folded.get(folded) or self._folded.get(bare):
            return [(token, phones)]
        return [(word, self._folded.get(word)) for word in normalise(token).split()]
