"""How common each word is in a language at large, by the wordfreq package.

CTC picks its subwords one by one, and under an accent it drops some: `kangaro`, `gof`. A few minutes of
transcripts hold too few words to mend that, and a list of the language's does.
"""

import math
import zlib
from collections.abc import Iterable, Mapping
from functools import cache

from speechada.extras import require
from speechada.text.lm.language_model import Words

UNLISTED, TYPICAL, OWN = 1e-9, math.exp(-5), 1e-4
"""The frequency of a word that is in no list, of one that costs nothing, and the least of a user's own."""
_LEAST_OF_LENGTH = {1: 1e-3, 2: 1e-4, 3: 1e-6}


@cache
def frequencies(language: str) -> Mapping[str, float]:
    """Empty for a language that has no list."""
    wordfreq = require("wordfreq", "pretrained", "decoding.word_weight")
    return wordfreq.get_frequency_dict(language) if language in wordfreq.available_languages() else {}


def is_fragment(word: str, language: str) -> bool:
    """Whether it is a few letters of an alphabet, and too rare to be a word of that length."""
    listed = frequencies(language)
    if not listed or not word.isalpha() or word.lower() == word.upper():
        return False
    return listed.get(word.casefold(), 0) < _LEAST_OF_LENGTH.get(len(word), 0)


def word_mark(word: str) -> str:
    """A model folder may be passed on, so it holds these and not the names that its transcripts had."""
    return f"{zlib.crc32(word.encode()):08x}"


def rare_word_marks(words: Iterable[str], language: str) -> set[str]:
    listed = frequencies(language)
    return {word_mark(word) for word in set(words) if listed.get(word.casefold(), 0) < OWN}


class WordFrequencies:
    """As a `WordModel`. `own` are the marks of the user's words, which are never taken for misspellings."""

    def __init__(self, language: str, own: Iterable[str]) -> None:
        self._listed, self._own = frequencies(language), frozenset(own)

    def begun(self, start: str) -> float:
        return 0.0

    def word(self, history: Words, word: str) -> float:
        is_own = word_mark(word) in self._own or any(map(str.isdigit, word))
        return math.log(max(self._listed.get(word.casefold(), 0), OWN if is_own else UNLISTED) / TYPICAL)
