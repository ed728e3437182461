import csv
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechada.scoring.details import write_details
from speechada.scoring.errors import score
from speechada.scoring.score_files import score_files

AWKWARD = [
    *("a", "A", "a*", "a;b", "\\a", "é", "É", "e\u0301", "%41", "%", "%20", "", " ", "a b", "\n", "\0"),
    *("\ufeff", "\xa0", "\u037e\u037e", "@", "{", "}", "/", ";;", "**", "(a)", "(", ")", "<s>", "h#", "語"),
    *("it's", "it’s"),
]
texts = st.sampled_from(AWKWARD) | st.text("".join(AWKWARD) + "ΣσςİßẞK-_", max_size=3)
transcripts = st.lists(texts, max_size=6)


def test_sclite_agrees_on_the_rate_and_the_speakers(sclite, tmp_path):
    draw = random.Random(0)
    phones = [f"p{number}" for number in range(39)]

    def garble(phone):
        other = draw.choice(phones)
        return draw.choices([[phone], [other], [], [phone, other]], [80, 10, 6, 4])[0]

    names = ["anna-{}", "bo_{}", "cy_x-{}-b", "di-x_{}"]
    said = {name.format(number): draw.choices(phones, k=30) for name in names for number in range(50)}
    heard = {key: [out for phone in tokens for out in garble(phone)] for key, tokens in said.items()}
    heard["anna-0"], said["anna-1"] = [], []
    result = score(said, heard)
    write_details(result, tmp_path)
    referee = sclite(tmp_path)
    length, *errors = referee.pop("Sum")
    assert 0 <= 100 * sum(errors) / length - result.error_rate < 0.1
    assert {name: row[0] for name, row in referee.items()} == {
        name: row[1] for name, row in result.by_speaker().items()
    }


def test_sclite_tells_every_awkward_token_from_every_other(sclite, tmp_path):
    pairs = [(said, heard) for said in AWKWARD for heard in AWKWARD]
    ids = [f"s-{said}|{heard}" for said, heard in pairs]
    references, hypotheses = (
        {key: [pair[side]] for key, pair in zip(ids, pairs, strict=True)} for side in (0, 1)
    )
    write_details(score(references, hypotheses), tmp_path)
    assert sclite(tmp_path)["Sum"] == (len(pairs), len(pairs) - len(AWKWARD), 0, 0)
    again, *_ = score_files(tmp_path / "ref.trn", tmp_path / "hyp.trn")
    assert (again.reference_length, again.errors) == (len(pairs), len(pairs) - len(AWKWARD))


@given(st.dictionaries(texts, st.tuples(transcripts, transcripts), max_size=6))
def test_trn_files_read_back_to_the_same_counts(tmp_path_factory, corpus):
    corpus["anchor"] = (["a"], ["a"])
    result = score(*({key: pair[side] for key, pair in corpus.items()} for side in (0, 1)))
    folder = tmp_path_factory.mktemp("details")
    write_details(result, folder)
    assert score_files(folder / "ref.trn", folder / "hyp.trn")[0].summary("WER") == result.summary("WER")


@pytest.mark.parametrize("metric", ["WER", "CER"])
def test_characters_are_not_split_a_second_time(tmp_path, metric):
    write_details(score({"s-1": "to be"}, {"s-1": "tobe"}), tmp_path)
    again, *_ = score_files(tmp_path / "ref.trn", tmp_path / "hyp.trn", metric)
    assert (again.errors, again.reference_length) == (1, 5)


def test_alignments_line_up(tmp_path):
    write_details(
        score({"s-1": ["語", "cat", "sat", "on", "it"]}, {"s-1": ["語", "c", "sat", "it", "now"]}), tmp_path
    )
    header, said, heard, verdicts = (tmp_path / "alignments.txt").read_text("utf-8").splitlines()
    assert header.startswith("s-1  speaker s  length 5")
    assert (said[:14], heard[:14], verdicts[:9]) == ("REF: 語 cat sat", "HYP: 語 c   sat", "        S")


def test_long_alignments_are_wrapped_and_lose_nothing(tmp_path):
    words = [f"w{number}" for number in range(200)]
    write_details(score({"s-1": words}, {"s-1": []}), tmp_path)
    lines = (tmp_path / "alignments.txt").read_text().splitlines()
    assert max(map(len, lines)) < 110
    assert [word for line in lines if line.startswith("REF:") for word in line.split()[1:]] == words


def test_speakers_stay_text_in_a_spreadsheet(tmp_path):
    speakers = {"1": "=1+1", "2": 'Ann, "A"', "3": "@x"}
    write_details(
        score({"1": "abcd", "2": "ab", "3": ""}, {"1": "abc", "2": "ax", "3": "a"}, speakers), tmp_path
    )
    with (tmp_path / "speakers.csv").open(newline="", encoding="utf-8-sig") as file:
        assert list(csv.reader(file))[1:] == [
            ["'=1+1", "1", "4", "0", "1", "0", "25.00"],
            ["'@x", "1", "0", "0", "0", "1", ""],
            ['Ann, "A"', "1", "2", "1", "0", "0", "50.00"],
        ]


def test_no_escape_byte_reaches_the_files(tmp_path):
    said = {"a\x1b[1m-1": ["\x1b[32mgo"]}
    write_details(score(said, said, dict.fromkeys(said, "\x1b[32mAnn\x1b[0m\x07")), tmp_path)
    assert not any(b"\x1b" in path.read_bytes() for path in tmp_path.iterdir())
    assert (tmp_path / "speakers.csv").read_text(encoding="utf-8-sig").splitlines()[1].startswith("Ann,")
