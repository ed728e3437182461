import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechada.text.ngrams import EDGE, Ngrams

LABELS = st.lists(st.integers(1, 3), max_size=12).map(tuple)


def test_bigrams_are_witten_and_bells():
    ngrams = Ngrams([(1, 2), (1, 1)], classes=4, order=2)
    # Of six symbols, the ends included, one is a 2, and three kinds were seen.
    two = (1 + 3 / 4) / (6 + 3)
    # Three symbols follow a 1, each of another kind.
    assert ngrams.probability((2, 1), 2) == pytest.approx((1 + 3 * two) / (3 + 3))
    assert ngrams.probability((3,), 2) == pytest.approx(two)
    assert ngrams.probability((), 2) == pytest.approx((0 + 1 * two) / (2 + 1))


@given(st.lists(LABELS, max_size=5), LABELS)
def test_every_symbol_is_possible_and_the_probabilities_sum_to_one(labels, prefix):
    ngrams = Ngrams(labels, classes=4)
    following = [ngrams.probability(prefix, symbol) for symbol in (EDGE, 1, 2, 3)]
    assert min(following) > 0 and sum(following) == pytest.approx(1)
