"""Which scripts put no spaces between words."""

from collections.abc import Iterable

import regex

UNSPACED = (
    r"[[\p{L}\p{M}]&&[\p{Line_Break=ID}\p{Line_Break=CJ}\p{Line_Break=SA}\p{Ideographic}"
    r"\p{Tibetan}\p{Javanese}\p{Balinese}]]"
)
"""A class of `regex`, version 1: the letters between which a line may break with no space."""

_UNSPACED = regex.compile(UNSPACED, regex.V1)
_LONGEST_MEAN_WORD = 25
"""Greenlandic, with the longest words, averages about 15 letters."""


def is_unspaced(texts: Iterable[str]) -> bool:
    """Whether a word error rate would be meaningless, by the script or by how rare the spaces are."""
    words = [word for text in texts for word in text.split()]
    joined = "".join(words)
    letters = sum(map(str.isalpha, joined))
    return 2 * len(_UNSPACED.findall(joined)) > letters or letters > _LONGEST_MEAN_WORD * len(words)
