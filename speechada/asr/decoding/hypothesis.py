"""What every search returns."""

from typing import NamedTuple

from speechada.training.batch import Label


class Hypothesis(NamedTuple):
    tokens: Label
    confidence: float
    """Their probability per token, from 0 to 1."""
