"""No gain is claimed that the figures cannot bear."""

import json
import logging
import shutil
from dataclasses import replace

import pytest

import speechada
from speechada.corpora.manifest import write_manifest
from speechada.report.page import judged
from speechada.report.summary import summarise_run
from speechada.report.systems import read_predictions
from tests import tiny
from tests.report.test_page import Page, finish, items


@pytest.fixture
def own(tiny_splits, trained_run, tmp_path):
    """Fine-tunes a little on these sets. Gives the results, and the three places that show them."""

    def run(settings=(), **splits):
        data = {}
        for name, part in splits.items():
            data[f"data.{name}"] = tmp_path / f"{name}.csv"
            write_manifest(data[f"data.{name}"], part)
        start = {"corpus": "own", "source_model": trained_run[0] / "source_model", "method": "fine_tune"}
        folder = tmp_path / "run"
        results = speechada.train(
            "demo", {**tiny.RUN, **start, **data, **dict(settings), "output_folder": folder}
        )
        return results, [summarise_run(results, folder), json.dumps(results), Page(folder)["verdict"]]

    return run


def copies(utterances, folder):
    return [
        replace(each, id=f"c{n}", speaker=f"new{n % 2}", audio=shutil.copy(each.audio, folder / f"c{n}.wav"))
        for n, each in enumerate(utterances)
    ]


def test_copies_of_training_audio_under_other_names_are_not_scored(own, tiny_splits, tmp_path):
    train, test = tiny_splits["target_train"], tiny_splits["target_test"]
    copied = copies([*train[:2], tiny_splits["source_train"][0]], tmp_path)
    results, places = own(target=train, target_dev=tiny_splits["target_dev"], target_test=[*copied, *test])
    assert results["left_out"] == {"target_test": 3}
    assert all("leave out 3" in each and f"c0 is {train[0].id}" in each for each in places)
    assert {item["id"] for item in read_predictions(tmp_path / "run")["target_test"]} == {u.id for u in test}
    assert "has copies" not in places[0]


def test_a_split_of_nothing_but_copies_has_no_figure(own, tiny_splits, tmp_path):
    train = tiny_splits["target_train"]
    results, _ = own(target=train, target_dev=tiny_splits["target_dev"], target_test=copies(train, tmp_path))
    assert list(results["after"]) == ["target_dev"] and results["leaked"] == {"target_test": 1}


def test_a_stored_run_that_scored_its_copies_gets_no_claim(tmp_path):
    results = finish(tmp_path, "WER", {"leaked": {"target_test": 0.5}}, target_test=items([5] * 6, [1] * 6))
    assert judged(tmp_path, results)["claim"]["headline"].startswith("No gain is claimed")


def test_a_speaker_in_another_letter_case_is_named_and_one_speaker_has_no_interval(own, tiny_splits):
    first, *train = tiny_splits["target_train"]
    test = [replace(first, speaker=first.speaker.upper())]
    results, places = own(
        {"target_labels": 0.01}, target=train, target_dev=tiny_splits["target_dev"], target_test=test
    )
    assert not results["leaked"] and all(test[0].speaker in each for each in places)
    assert "no interval" in places[0]
    assert results["labels_used"] == {"target_train": 1, "target_dev": len(tiny_splits["target_dev"])}
    assert f"{1 + len(tiny_splits['target_dev'])} target labels were used in all" in places[0]


def test_with_no_held_out_set_there_is_a_sentence_and_no_table(own, tiny_splits):
    logging.getLogger("speechada").setLevel(logging.ERROR)
    _, places = own(target=tiny_splits["target_train"][:1])
    assert places[0].startswith("No held-out set has transcripts") and "before" not in places[0]
    assert logging.getLogger("speechada").level == logging.ERROR


@pytest.mark.parametrize(("errors", "outcome"), [(9, "unclear"), (5, "better")])
def test_a_model_that_recognises_almost_nothing_has_not_helped(errors, outcome, tmp_path):
    results = judged(tmp_path, finish(tmp_path, target_test=items([10] * 6, [errors] * 6)))
    printed = summarise_run(results, tmp_path)
    assert results["claim"]["outcome"] == outcome and "95% interval" in printed
    assert ("helped" in printed) == ("Check that the transcripts" not in printed) == (outcome == "better")
