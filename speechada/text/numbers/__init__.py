"""Numbers in digits against numbers in words, so that `$25` is no error against `twenty five dollars`."""

from speechada.text.numbers.respelling import spelled_like

__all__ = ["spelled_like"]
