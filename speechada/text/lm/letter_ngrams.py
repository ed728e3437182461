"""A model folder's n-grams as a model of words, for a recogniser whose tokens are not letters."""

import math

from speechada.text.lm.language_model import Words
from speechada.text.lm.ngrams import Label, Ngrams
from speechada.text.scripts import is_unspaced

TYPICAL = 0.2
"""A letter that is this likely costs nothing. Otherwise short guesses would always win."""


def as_label(text: str) -> Label:
    return tuple(map(ord, text))


class LetterNgrams:
    """As a `WordModel`. The symbols of `ngrams` are code points."""

    def __init__(self, ngrams: Ngrams) -> None:
        self._ngrams = ngrams

    def begun(self, start: str) -> float:
        return self._after(_space(start), start)

    def word(self, history: Words, word: str) -> float:
        return self._after("".join(each + _space(each) for each in history) or " ", word + _space(word))

    def _after(self, before: str, text: str) -> float:
        probs = (
            self._ngrams.probability(as_label(before + text[:at]), ord(each)) for at, each in enumerate(text)
        )
        return sum(math.log(each / TYPICAL) for each in probs)


def _space(word: str) -> str:
    return "" if is_unspaced([word[:1]]) else " "
