"""From a language as a user names it to Whisper's code for it."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from speechada.errors import InputError

UNSPACED = ("zh", "yue", "ja", "th", "lo", "my", "km", "bo")
"""They are written without spaces between words, so a word error rate says little."""


def whisper_code(language: str, known: Collection[str]) -> str | None:
    """`en`, `EN`, `en-GB` and `English` all give `en`. None is a language that is not among `known`."""
    from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

    name = language.strip().lower()
    code = TO_LANGUAGE_CODE.get(name) or re.split("[-_]", name)[0]
    if code in known:
        return code
    if len(code) > 3 and (near := get_close_matches(name, TO_LANGUAGE_CODE, n=1, cutoff=0.85)):
        raise InputError(
            f"Whisper has no language {language!r}. Did you mean {near[0]}? "
            "For a language that it does not know, write its ISO 639-3 code, or und."
        )
    return None


def all_codes() -> list[str]:
    from transformers.models.whisper.tokenization_whisper import LANGUAGES

    return list(LANGUAGES)
