import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechada.text import coarse
from speechada.text.numbers import spelled_like
from speechada.text.rule import TextRule
from speechada.text.style import has_style, restyled


def test_the_words_are_the_transcripts_and_the_style_is_the_models():
    transcripts = ["NO THAT'S MARK AND I KNOW IT", "DOES MARK LIKE JAM", "THE BOYS' DOG", "wa adí l eyuú"]
    guesses = ["No, that's Mark. And I owe it!", "does Marc like ham?", "", "Wah, a deal"]
    assert restyled(transcripts, guesses, TextRule()) == [
        "No, that's Mark. And I know it!",
        "Does Mark like jam?",
        "The boys' dog.",
        "Wa adí l eyuú.",
    ]


words = st.text(
    st.characters(categories=["Lu", "Ll", "Lo", "Nd"]) | st.sampled_from("ßİıŉ'-.,"), min_size=1, max_size=5
)
sentences = st.lists(words, min_size=1, max_size=5).map(" ".join)


@given(sentences, sentences, st.sampled_from([TextRule(), TextRule(keep="'.H", dotless_i=True)]))
def test_restyling_changes_nothing_that_is_scored(transcript, guess, rule):
    for heard in (guess, f"{transcript.title()}, {guess}?"):
        assert rule(restyled([transcript], [heard], rule)[0]) == rule(transcript)


@pytest.mark.parametrize(
    ("transcripts", "prose"),
    [(["Yes, it is.", "No"], True), (["YES, IT IS."], False), (["it's a dog"], False), (["是的。"], True)],
)
def test_prose_keeps_its_own_style(transcripts, prose):
    assert has_style(transcripts) == prose


@pytest.mark.parametrize(
    ("written", "reference", "scored"),
    [
        ("25 cats", "twenty five cats", "twenty five cats"),
        ("6233", "six two three three", "six two three three"),
        ("6234", "six two three three", "six two three four"),
        ("In 1990.", "in nineteen ninety", "in nineteen ninety"),
        ("1,200", "one thousand two hundred", "one thousand two hundred"),
        ("1,2,3", "one two three", "one two three"),
        ("the 3rd", "the third", "the third"),
        ("25 cats", "25 cats", "25 cats"),
        ("26 cats", "25 cats", "26 cats"),
        ("9" * 400, "no", " ".join(["nine"] * 400)),
    ],
    ids=lambda text: text[:12],
)
def test_digits_are_scored_as_the_words_that_they_stand_for(written, reference, scored):
    assert coarse.words(spelled_like(written, reference, "en")) == scored


def test_digits_stay_in_a_language_whose_numbers_are_unknown():
    assert spelled_like("25", "ishirini na tano", "sw") == "25"
