"""The same transcripts scored without their tone marks and accents."""

import unicodedata
from collections.abc import Sequence

import regex

from speechada.scoring.errors import Score, score

# The vowel signs of the Indic scripts are marks too, but Unicode does not call them diacritics.
_DIACRITIC = regex.compile(
    r"[[\p{Diacritic}&&[\p{M}\p{Sk}]]--\p{Canonical_Combining_Class=Virama}]", regex.V1
)


def without_diacritics(marked: Score) -> Score:
    def bare(tokens: Sequence[str]) -> list[str]:
        stripped = (_DIACRITIC.sub("", unicodedata.normalize("NFD", token)) for token in tokens)
        return [unicodedata.normalize("NFC", token) for token in stripped if token]

    items = marked.alignments.items()
    return score(
        {key: bare(each.reference) for key, each in items},
        {key: bare(each.hypothesis) for key, each in items},
    )
