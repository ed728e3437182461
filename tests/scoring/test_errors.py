from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speechada.errors import InputError
from speechada.scoring.errors import MAX_TOKENS, score

transcripts = st.lists(st.sampled_from(["a", "A", "b", " ", "", "a b", "0", "1"]), max_size=10).map(tuple)


@cache
def edit_distance(one, other):
    if not one or not other:
        return len(one) + len(other)
    return min(
        edit_distance(one[1:], other) + 1,
        edit_distance(one, other[1:]) + 1,
        edit_distance(one[1:], other[1:]) + (one[0] != other[0]),
    )


@settings(max_examples=200)
@given(transcripts, transcripts)
def test_errors_are_the_minimum_edit_distance_and_the_alignment_shows_them(said, heard):
    result = score({"u": said, "anchor": ["a"]}, {"anchor": ["a"], "u": heard})
    assert result.errors == edit_distance(said, heard) == result.confusions().total()
    assert result.insertions - result.deletions == len(heard) - len(said)
    assert (result.alignments["u"].reference, result.alignments["u"].hypothesis) == (said, heard)


def test_a_corpus_counted_by_hand():
    result = score(
        {"1": "abcdef", "2": "gh", "3": "", "4": ""},
        {"1": "axcdefy", "2": "", "3": "y", "4": ""},
        {"1": "anna", "2": "anna", "3": "bo", "4": "bo"},
    )
    assert result.summary("CER") == {
        "metric": "CER",
        "error_rate": 62.5,
        "substitutions": 1,
        "deletions": 2,
        "insertions": 2,
        "reference_length": 8,
        "utterances": 4,
    }
    assert result.by_speaker() == {"anna": (4, 8), "bo": (1, 0)}
    assert result.confusions() == {("b", "x"): 1, (None, "y"): 2, ("g", None): 1, ("h", None): 1}


@pytest.mark.parametrize(
    ("references", "hypotheses", "message"),
    [
        ({}, {}, "every reference is empty"),
        ({"u": []}, {"u": ["a"]}, "every reference is empty"),
        ({"u": "a", "v": "a"}, {"u": "a"}, "'v' has no hypothesis"),
        ({"u": "a"}, {"u": "a", "v": "a"}, "'v' has no reference"),
        ({"u": "a"}, {"u": "a" * (MAX_TOKENS + 1)}, "limit is 100,000"),
    ],
)
def test_what_has_no_rate_is_refused(references, hypotheses, message):
    with pytest.raises(InputError, match=message):
        score(references, hypotheses)
