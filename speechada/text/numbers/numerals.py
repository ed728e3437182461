"""The words for a number in one language.

Unicode's rules (unicode-rbnf) have the most languages, and their cases and genders. num2words has a few more
languages, and ordinals and everyday forms that the rules lack.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from speechada.extras import require

MOST_DIGITS = 15
"""A longer number is only read digit by digit."""
CLDR_CODES = {"tl": "fil", "jw": "jv", "nb": "no"}
_NUM2WORDS_CODES = {"kk": "kz", "nb": "no"}
_HANGS_IN_NUM2WORDS = ("am",)
_YEARS_LOSE_ZEROS = ("zh", "yue", "ja")
"""In unicode-rbnf. These years are read digit by digit anyway."""
_PLAIN = ("spellout-cardinal-sinokorean", "spellout-numbering")


def library(module: str) -> Any:
    return require(module, "pretrained", "Scoring numbers")


def distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(" ".join(text.split()) for text in texts))


@lru_cache(maxsize=4096)
def cardinals(number: int | Decimal, language: str) -> list[str]:
    """In every case and gender, with the plain form first. Empty in a language that no library knows."""
    found = [*_by_rules(number, language, "cardinal"), *_by_num2words(number, language, "cardinal")]
    if isinstance(number, int) and 1000 < number < 10_000:
        found += _by_rules(number, language, "year")
    return distinct([*found, *_without_one(number, found, language)])


@lru_cache(maxsize=4096)
def ordinals(number: int, language: str) -> list[str]:
    found = [*_by_rules(number, language, "ordinal"), *_by_num2words(number, language, "ordinal")]
    return distinct([*found, *_without_one(number, found, language)])


def digit_by_digit(digits: str, language: str) -> list[str]:
    """With each of the language's words for zero."""
    names = {digit: cardinals(int(digit), language) for digit in {*digits, "0"}}
    if not all(names.values()):
        return []
    return distinct(" ".join(zero if d == "0" else names[d][0] for d in digits) for zero in names["0"])


@cache
def decimal_points(language: str) -> list[str]:
    return _words_around(Decimal("7.8"), 7, 8, language)


@cache
def minus_signs(language: str) -> list[str]:
    return _words_around(-8, None, 8, language)


@cache
def scales(language: str) -> list[str]:
    """Words such as `million`, which are written out after digits."""
    numbers = [times * 1000**power for power in (1, 2, 3, 4) for times in (1, 2, 5)]
    spelled = (each.split() for number in numbers for each in cardinals(number, language))
    return distinct(words[-1] for words in spelled if len(words) == 2)


def _words_around(number: int | Decimal, before: int | None, after: int, language: str) -> list[str]:
    """What the libraries say for `number`, besides the two numbers in it."""
    starts = [""] if before is None else cardinals(before, language)
    found = (
        whole[len(start) : -len(end)]
        for whole in cardinals(number, language)
        for start in starts
        for end in cardinals(after, language)
        if whole.startswith(start) and whole.endswith(end)
    )
    return [words for words in distinct(found) if len(words.split()) == 1]


def _without_one(number: int | Decimal, spelled: Iterable[str], language: str) -> Iterator[str]:
    """`hundertfünf` for `einhundertfünf`."""
    if any(power <= number < 2 * power for power in (100, 1000, 10**6)):
        ones = cardinals(1, language)
        yield from (each.removeprefix(one) for each in spelled for one in ones if each.startswith(one))


@cache
def _rulesets(language: str, kind: str) -> list[tuple[Any, str]]:
    """Of the language and its varieties, such as Belgian French."""
    if kind == "year" and language in _YEARS_LOSE_ZEROS:
        return []
    engines = _engines(CLDR_CODES.get(language, language))
    found = []
    for engine in engines:
        names = [
            name
            for name, rules in engine.rulesets.items()
            if name.startswith("spellout") and not rules.is_private and _kind(name) == kind
        ]
        names.sort(key=lambda name: _PLAIN.index(name) if name in _PLAIN else len(_PLAIN))
        found += [(engine, name) for name in names]
    return found


def _kind(ruleset: str) -> str:
    return next((kind for kind in ("ordinal", "year", "days") if kind in ruleset), "cardinal")


@cache
def _engines(code: str) -> list[Any]:
    engine = library("unicode_rbnf").RbnfEngine
    return [
        engine.for_language(name) for name in engine.get_supported_languages() if name.split("_")[0] == code
    ]


def _by_rules(number: int | Decimal, language: str, kind: str) -> Iterator[str]:
    if language == "lt" and number >= 100_000:  # unicode-rbnf leaves out their thousands.
        return
    failures = library("unicode_rbnf.engine").RbnfError, RecursionError
    for engine, name in _rulesets(language, kind):
        with suppress(*failures):
            if text := "".join(engine.iter_format_number(number, name)):
                yield text.replace("\xad", "").replace("\u200b", "")


def _by_num2words(number: int | Decimal, language: str, kind: str) -> Iterator[str]:
    num2words, code = library("num2words"), _NUM2WORDS_CODES.get(language, language)
    if code in num2words.CONVERTER_CLASSES and code not in _HANGS_IN_NUM2WORDS:
        # It reads decimals by way of floats, and some of its languages round them or drop their zeros.
        if isinstance(number, Decimal) and number.as_tuple().exponent != -1:
            return
        with suppress(Exception):  # Each of its languages fails in a way of its own.
            yield num2words.num2words(number, lang=code, to=kind).strip()
