import pytest

from speechada.text import coarse
from speechada.text.domain import DomainText, Line, Term, general_lines, lines_of, sample, seconds_of
from speechada.text.numbers import spelled_like


def spoken(written, language="en", terms=()):
    line = lines_of(DomainText((written,), terms), language)[0]
    assert line.written == written
    return line.spoken


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("take 5-10 mg or 1 mg", "take five to ten milligrams or one milligram"),
        ("$1.50 for a 5 kg bag", "one dollar and fifty cents for a five kilogram bag"),
        ("March 5, 1984, at 3:05", "March fifth, nineteen eighty-four, at three oh five"),
        ("3/4 of the 21st", "three quarters of the twenty-first"),
        ("B12 in 3D", "B twelve in three D"),
    ],
)
def test_numbers_are_said_in_a_way_that_scoring_accepts(written, said):
    assert spoken(written) == said
    assert coarse.words(spelled_like(written, said, "en")) == coarse.words(said)


@pytest.mark.parametrize(
    ("written", "language", "said"),
    [
        ("Dr. Lee of Elm Dr. & St. Mary", "en", "Doctor Lee of Elm Drive and Saint Mary"),
        ("a 12 oz latte, e.g. 2 tsp", "en-GB", "a twelve ounce latte, for example two teaspoons"),
        ("call 555-0123", "en", "call five five five, zero one two three"),
        ("um 15:30 Uhr am 3. Mai", "de", "um fünfzehn Uhr dreißig am 3. Mai"),
        ("Dr. 12", "mdw", "Dr. 12"),
        ("Dr. 12", None, "Dr. 12"),
    ],
)
def test_abbreviations_and_other_languages(written, language, said):
    assert spoken(written, language) == said


def test_a_pronunciation_applies_to_whole_terms_in_sentences():
    terms = (Term("WHO", "double you aitch oh"), Term("pho", "fuh"), Term("pho 24", "fuh two four"))
    assert spoken("Pho's for the WHO, who phone pho 24 at 2.", terms=terms) == (
        "fuh's for the double you aitch oh, who phone fuh two four at two."
    )
    assert spoken("他去重庆了", "zh", (Term("重庆", "虫庆"),)) == "他去虫庆了"


@pytest.mark.parametrize("language", ["en", "de"])
def test_a_term_is_said_alone_and_in_several_settings(language):
    terms = (Term("Xarelto", "za rel toe"), *(Term(f"{letter}ol {{x}}") for letter in "abcdefg"))
    lines = [line for line in lines_of(DomainText((), terms), language) if "Xarelto" in line.written]
    assert lines[0] == Line("Xarelto", "za rel toe", ("Xarelto",))
    assert len(lines) >= 3
    assert all(line.spoken == line.written.replace("Xarelto", "za rel toe") for line in lines)
    has_only_terms = all(set(line.written.split(", ")) <= {each.written for each in terms} for line in lines)
    assert has_only_terms == (language == "de")


def test_a_sample_covers_the_rare_words_within_its_budget():
    drinks, sizes = ["latte", "mocha", "tea", "cola"], ["small", "large", "medium"]
    texts = [f"a {size} {drink} {'please ' * n}" for n in range(20) for size in sizes for drink in drinks]
    texts[100:100] = ["a small cortado please", "a large affogato please please"]
    lines = [Line(text, text) for text in texts]
    chosen = sample(lines, 9)
    assert 8 < sum(map(seconds_of, chosen.lines)) <= 9
    assert {word for line in chosen.lines for word in line.written.split()} == set(" ".join(texts).split())
    assert f"{len(chosen.lines)} of its 242 lines" in chosen.note
    assert sample(lines, 1e6).lines == tuple(lines)
    assert sample(lines, 1e6).note is None


def test_a_sample_has_each_term_before_it_repeats_one():
    terms = tuple(Term(f"{letter}ol") for letter in "abcdefgh")
    chosen = sample(lines_of(DomainText(("Nothing here is a term at all.",), terms), "en"), 5)
    assert len({term for line in chosen.lines for term in line.terms}) == len(terms)


def test_general_lines_teach_whisper_none_of_the_symbols_that_it_suppresses():
    """whisper.cpp can only suppress all of them or none."""
    assert not {letter for line in general_lines("en") for letter in line.written} & set('"#()*+/:;<=>@[]_')


def test_general_lines_are_english_only():
    lines = general_lines("en-US")
    assert len(set(lines)) == len(lines) > 350
    assert not any(character.isdigit() for line in lines for character in line.spoken)
    assert general_lines("de") == general_lines(None) == []
