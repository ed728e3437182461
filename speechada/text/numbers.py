"""Spelling out the digits that a model writes, so that `25` is no error against `twenty five`."""

import re
from contextlib import suppress

from speechada.errors import InputError
from speechada.text import coarse

_NUMBER = re.compile(r"(?P<digits>[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?P<ordinal>(?:st|nd|rd|th)\b)?")
_MOST_DIGITS = 15


def spelled_like(text: str, reference: str, language: str) -> str:
    """`text`, with each number in the reading that `reference` has.

    A number can be said as a whole, digit by digit or as a year, and digits do not tell which was heard.
    One that the reference does not have gets the nearest reading, or stays if the reference uses digits.
    """

    reference = coarse.words(reference)
    has_digits, heard = re.search("[0-9]", reference), set(reference.split())

    def spelled(number: re.Match[str]) -> str:
        readings = _readings(number["digits"].replace(",", ""), bool(number["ordinal"]), language)
        for reading in [number[0], *readings]:
            if f" {coarse.words(reading)} " in f" {reference} ":
                return reading if reading == number[0] else f" {reading} "
        if not readings or has_digits:
            return number[0]
        return f" {max(readings, key=lambda reading: _share(reading, heard))} "

    return _NUMBER.sub(spelled, text)


def _share(reading: str, heard: set[str]) -> float:
    words = coarse.words(reading).split()
    return sum(word in heard for word in words) / len(words)


def _readings(digits: str, ordinal: bool, language: str) -> list[str]:
    """Empty in a language whose numbers num2words does not know."""
    try:
        from num2words import num2words
    except ModuleNotFoundError:
        raise InputError("Scoring Whisper needs num2words: pip install 'speechada[pretrained]'") from None
    readings = []
    with suppress(NotImplementedError, OverflowError):
        if len(digits) <= _MOST_DIGITS:
            readings.append(num2words(int(digits), lang=language, to="ordinal" if ordinal else "cardinal"))
        readings.append(" ".join(num2words(int(digit), lang=language) for digit in digits))
        if len(digits) == 4 and language == "en":
            readings.append(num2words(int(digits), lang=language, to="year"))
    return readings
