"""What a language's code says of its text."""

from collections.abc import Iterable

import langcodes
import regex

from speechada.errors import InputError

_PARTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani"}
_SECOND_SCRIPTS = {
    **dict.fromkeys(("az", "bs", "tk", "uz"), "Cyrl"),
    **dict.fromkeys(("kk", "sr"), "Latn"),
    **dict.fromkeys(("ha", "ku", "ms", "pa"), "Arab"),
    "mn": "Mong",
    "sd": "Deva",
}
_LEAST_SHARE = 0.25
"""Technical prose in any script is full of Latin names, and many an orthography borrows Greek letters."""
_LETTERS_CHECKED = 100_000


def base_code(language: str | None) -> str:
    """`pt` for `pt-BR`, and an empty string for no language."""
    return regex.split("[-_]", language or "")[0].lower()


def check_script(texts: Iterable[str], language: str | None, name: str) -> None:
    """Refuse a text that is mostly in a script in which the language is not written."""
    scripts = _scripts(language or "")
    letters = "".join(regex.findall(r"\p{L}+", " ".join(texts)))
    letters = letters[:: 1 + len(letters) // _LETTERS_CHECKED]
    if not scripts or not letters:
        return
    foreign = regex.sub("|".join(rf"\p{{Script={script}}}" for script in scripts), "", letters)
    if len(foreign) > (1 - _LEAST_SHARE) * len(letters):
        raise InputError(
            f"{name} is in the wrong script for language={language}: {len(foreign) / len(letters):.0%} "
            f"of its letters, such as {' '.join(foreign[:5])}, are not that language's. "
            "Set language to the text's own, or give a text in the language that is spoken"
        )


def _scripts(language: str) -> list[str]:
    """Empty for a language without a two-letter code, whose users may write it in any script."""
    if len(base_code(language)) != 2 or not langcodes.tag_is_valid(language):
        return []
    script = langcodes.Language.get(language).maximize().script or ""
    return [*_PARTS.get(script, script).split(), *_SECOND_SCRIPTS.get(base_code(language), "").split()]
