import pytest
from hypothesis import given
from hypothesis import strategies as st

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
