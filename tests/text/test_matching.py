"""Matching what a poor model heard with a long transcript, where the truth is known."""

import random
import string
from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechada.text.matching import Phrase, match
from speechada.text.words import split_words


def sentences(draw, count):
    words = ["".join(draw.choices(string.ascii_lowercase, k=draw.randint(2, 8))) for _ in range(300)]
    return [draw.choices(words, k=draw.randint(4, 9)) for _ in range(count)]


def misheard(draw, words, share):
    letters = (draw.choice("aeiou") if draw.random() < share else each for each in " ".join(words))
    return Phrase("".join(letters), 1.0)


def matched(phrases, written):
    words = [word for sentence in written for word in sentence]
    found = match(phrases, words, set(accumulate(map(len, written))))
    return {number: words[span.start : span.stop] for number, span in found.items() if span}


@pytest.mark.parametrize("seed", range(3))
def test_sentences_that_only_one_side_has_are_left_out_and_the_rest_are_found(seed):
    draw = random.Random(seed)
    said = sentences(draw, 120)
    unwritten, unspoken = {0, 17, 18, 19, 60, 119}, {5, 40, 41, 90}
    spoken = [number for number in range(120) if number not in unspoken]
    phrases = [misheard(draw, said[number], 0.25) for number in spoken]
    found = matched(phrases, [each for number, each in enumerate(said) if number not in unwritten])
    assert found == {at: said[number] for at, number in enumerate(spoken) if number not in unwritten}


def test_a_passage_of_many_minutes_may_be_missing_from_either_side():
    draw = random.Random(0)
    said = sentences(draw, 300)
    heard = [misheard(draw, each, 0.2) for each in said]
    kept = [*range(40), *range(260, 300)]
    assert matched(heard, [said[number] for number in kept]) == {number: said[number] for number in kept}
    assert list(matched([heard[number] for number in kept], said).values()) == [said[n] for n in kept]


def test_another_text_matches_almost_nothing():
    draw = random.Random(0)
    phrases = [misheard(draw, each, 0) for each in sentences(draw, 50)]
    assert len(matched(phrases, sentences(draw, 50))) <= 2


def test_a_short_text_is_not_matched_for_want_of_another():
    heard = [Phrase("Maybe they will take us.", 0.2), Phrase("What outfit does she drive for?", 0.3)]
    text = "The committee will meet on Tuesday to review the budget."
    assert matched(heard, [text.split()]) == {}


@given(st.lists(st.text("ab c", max_size=12), max_size=8), st.lists(st.text("abc.", min_size=1), max_size=20))
def test_no_word_is_used_twice_or_out_of_order(heard, words):
    found = match([Phrase(text, 0.5) for text in heard], words, set())
    assert list(found) == sorted(found) and all(span.stop <= len(words) for span in found.values())
    assert all(left.stop <= right.start for left, right in pairwise(found.values()))


@given(st.text())
def test_the_words_of_a_text_lose_nothing_but_its_spaces(text):
    assert "".join("".join(split_words(text)).split()) == "".join(text.split())


def test_a_script_without_spaces_is_timed_by_the_letter():
    assert split_words("「你好。」OK, go") == ["「你", "好。」", "OK,", "go"]
