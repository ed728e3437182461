"""A language model of symbols, counted from the training transcripts."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

Label = tuple[int, ...]

EDGE = 0
"""Stands before and after each transcript. No label has it, since it is the blank's number."""
MOST_SYMBOLS = 200_000
"""Of a larger corpus, a sample of this size is counted, which bounds the memory."""


class Ngrams:
    """Each order is mixed with the one below it (Witten and Bell, 1991), so no spelling is ruled out."""

    def __init__(self, labels: Sequence[Label], classes: int, order: int = 8) -> None:
        self.classes = classes
        self.order = order
        self._following: dict[Label, Counter[int]] = defaultdict(Counter)
        left = MOST_SYMBOLS
        for label in random.Random(0).sample(labels, len(labels)):
            text = (EDGE, *label, EDGE)
            for end in range(1, len(text)):
                for start in range(max(0, end - order + 1), end + 1):
                    self._following[text[start:end]][text[end]] += 1
            if (left := left - len(label)) <= 0:
                break
        self._after = lru_cache(100_000)(self._interpolated)

    def probability(self, prefix: Label, symbol: int) -> float:
        """That `symbol` comes next in a transcript that starts with `prefix`."""
        return self._after((EDGE, *prefix)[1 - self.order :], symbol)

    def _interpolated(self, context: Label, symbol: int) -> float:
        lower = self._after(context[1:], symbol) if context else 1 / self.classes
        seen = self._following.get(context)
        return (seen[symbol] + len(seen) * lower) / (seen.total() + len(seen)) if seen else lower
