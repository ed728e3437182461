"""The n-grams that a model folder may hold: those from which no transcript can be put together.

Counting transcripts is not enough, since a sentence that is said twice, or twice with a small change, would
keep a whole chain of n-grams. So an n-gram must follow one symbol in one transcript, and another in another.
Inside a repeated passage it always follows the same one, and the chain is gone. No n-gram says how a
transcript starts.

The number of symbols that an n-gram follows is also the count that Kneser and Ney (1995) use, so little is
lost as a language model, and nothing tells how often a sentence was said.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache

from speechada.text.lm.ngrams import EDGE, ORDER, OTHER, Label

_FEWEST = 2


@lru_cache(2)
def shared_ngrams(labels: frozenset[Label]) -> Mapping[Label, int]:
    """Counts for `Ngrams`. `OTHER` is the number of different symbols after a context, kept or not."""
    counts: Counter[Label] = Counter()
    kept: set[Label] = {()}
    for size in range(1, ORDER + 1):
        follows = _symbols_before(labels, size, kept)
        kept = {ngram for ngram, symbols in follows.items() if len(symbols) >= _FEWEST}
        contexts = {ngram[:-1] for ngram in kept}
        for ngram, symbols in follows.items():
            if ngram in kept:
                counts[ngram] = len(symbols)
            if ngram[:-1] in contexts:
                counts[*ngram[:-1], OTHER] += 1
    return counts


def _symbols_before(labels: frozenset[Label], size: int, contexts: set[Label]) -> dict[Label, set[int]]:
    """For each n-gram that extends one of `contexts`, what it first follows in each transcript."""
    follows: dict[Label, set[int]] = defaultdict(set)
    for label in labels:
        if len(label) < 2 * size:  # One n-gram would be most of it, as eight Chinese characters can be.
            continue
        text, found = (EDGE, *label, EDGE), set()
        for start in range(1, len(text) - size + 1):
            ngram = text[start : start + size]
            if ngram[:-1] in contexts and ngram not in found:
                follows[ngram].add(text[start - 1])
                found.add(ngram)
    return follows
