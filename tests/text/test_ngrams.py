import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechada.text.lm.ngrams import EDGE, OTHER, Ngrams
from speechada.text.lm.shared_ngrams import shared_ngrams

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


def test_shared_counts_are_kneser_and_neys_under_witten_and_bells_weight():
    # 1 first follows the edge and a 3. The edge follows 1 and 2. 2 follows only 1, and 3 only the edge.
    counts = shared_ngrams(frozenset([(1, 2), (3, 1, 2, 1)]))
    assert counts == {(1,): 2, (EDGE,): 2, (OTHER,): 4}
    assert Ngrams([], classes=4, stored=counts).probability((3,), 1) == pytest.approx((2 + 4 / 4) / 8)


@given(st.lists(LABELS, max_size=8), LABELS)
def test_shared_ngrams_sum_to_one_and_each_is_in_two_transcripts(labels, prefix):
    counts = shared_ngrams(frozenset(labels))
    ngrams = Ngrams([], classes=4, stored=counts)
    following = [ngrams.probability(prefix, symbol) for symbol in (EDGE, 1, 2, 3)]
    assert min(following) > 0 and sum(following) == pytest.approx(1)
    for ngram in (each for each in counts if each[-1] != OTHER):
        assert sum(bytes(ngram) in bytes([*label, EDGE]) for label in set(labels)) >= 2


@pytest.mark.parametrize(
    "lines",
    [
        ["the code is violet harbour nine"] * 9,
        [
            "the code is violet harbour nine",
            "a code is violet harbour nine",
            "the code is violet harbour ten",
        ],
        ["我的密码是七四九", "他的密码是七四九", "的密码是七四九吗"],
        ["open", "open", "open up"],
    ],
)
def test_a_sentence_that_is_repeated_or_varied_leaves_no_chain(lines):
    counts = shared_ngrams(frozenset(tuple(map(ord, line)) for line in lines))
    kept = {"".join(map(chr, ngram)) for ngram in counts if ngram[-1] != OTHER}
    # A reader who knows how it starts can go on for as long as three symbols name the next.
    chained = sum(lines[0][start : start + 4] in kept for start in range(len(lines[0]) - 3))
    assert 3 + chained <= max(3, len(lines[0]) / 2)
