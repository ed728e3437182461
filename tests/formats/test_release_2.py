"""What aacc3e7 stored opens in every later release. Never rewrite `release_2`.

It has a tiny Whisper, `adapt` runs from it that finished or were killed in their fourth step, a model with
a CTC head, and a comparison whose second row was killed. `commands.json` has the arguments that made them.
Their folder is written as HERE, and the two large tokenizers are compressed.
"""

import gzip
import hashlib
import json
import logging
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import speechada
from tests import tiny
from tests.formats.exact_audio import write_corpora

RELEASE = Path(__file__).with_name("release_2")


@pytest.fixture
def here(tmp_path):
    """The folders as that release would have left them in this place, beside their corpora."""
    here = shutil.copytree(RELEASE, tmp_path.resolve() / "release")
    # A source model's folder is named by a hash of its settings, and those hold a path.
    key = (here / "source_key.txt").read_text().replace("HERE", here.as_posix())
    (source,) = (here / "comparison/sources").iterdir()
    name = f"seed_0_{hashlib.sha256(key.encode()).hexdigest()[:8]}"
    source.rename(source.with_name(name))
    for path in [*here.rglob("*.json"), *here.rglob("*.yaml"), *here.rglob("*.html")]:
        stored = path.read_bytes().replace(source.name.encode(), name.encode())
        path.write_bytes(stored.replace(b"HERE/", f"{here.as_posix()}/".encode()))
    for path in list(here.rglob("*.gz")):
        path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
        path.unlink()
    write_corpora(here)
    return here


@pytest.fixture
def repeat(here, caplog):
    """Repeat the call that made a folder, which must accept its `inputs.json` and leave it as it is."""

    def call(name):
        arguments = json.loads((here / "commands.json").read_text())[name]
        pinned = {path: path.read_bytes() for path in (here / name).rglob("inputs.json")}
        with caplog.at_level(logging.INFO, "speechada"):
            if name == "comparison":
                results = speechada.compare("demo", here / name, **arguments)
            else:
                results = speechada.adapt(out=here / name, **arguments)
        assert pinned and pinned == {path: path.read_bytes() for path in pinned}
        return results

    return call


@pytest.mark.parametrize(("model", "texts"), json.loads((RELEASE / "transcripts.json").read_text()).items())
def test_a_stored_model_writes_what_it_wrote(model, texts, here):
    recogniser = speechada.Recogniser.load(here / model)
    assert [recogniser.transcribe(here / f"audio/ann{number}.wav") for number in range(3)] == texts


def test_a_finished_adapt_stays_finished(here, repeat, caplog):
    stored = json.loads((RELEASE / "adapt_finished/results.json").read_text())
    results = repeat("adapt_finished")
    assert all(results[key] == stored[key] for key in ("before", "after", "candidate", "candidates", "data"))
    assert "adapt: step" not in caplog.text
    ours, theirs = (load_file(top / "adapt_finished/model/model.safetensors") for top in (here, RELEASE))
    torch.testing.assert_close(ours, theirs)


def test_a_killed_adapt_resumes_and_keeps_its_finished_candidate(here, repeat, caplog):
    results = repeat("adapt_killed")
    assert "adapt: resuming after step 2 of 4" in caplog.text
    assert list(results["candidates"]) == ["fine_tune_ctc", "fine_tune", "source_only"]
    finished = "adapt_killed/runs/fine_tune_ctc/seed_0/model"
    assert tiny.weights_of(here / finished) == tiny.weights_of(RELEASE / finished)
    assert speechada.evaluate(here / "adapt_killed/model", here / "test.csv")["metric"] == "CER"


def test_what_is_written_from_a_stored_head_has_no_transcripts(here):
    assert "ba" in json.loads((here / "ctc_head/model.json").read_text())["text"]
    settings = {"source_model": here / "ctc_head", "adapt.steps": 1, "adapt.validations": 1}
    speechada.adapt(target=here / "target.csv", out=here / "again", settings=settings)
    cards = [path.read_text() for path in (here / "again").rglob("model.json")]
    assert cards and not any('"ba"' in card or str(here) in card for card in cards)


def test_a_killed_adapt_that_had_no_dev_set_resumes_on_the_same_splits(repeat, caplog):
    results = repeat("adapt_killed_without_dev")
    assert "adapt: resuming after step 2 of 4" in caplog.text
    assert results["data"]["target_train"].startswith("6 utterances") and "target_dev" not in results["data"]


def test_a_killed_comparison_ends_as_it_would_have(here, repeat, caplog):
    table = repeat("comparison")
    assert "adapt: resuming after step 2 of 4" in caplog.text
    assert [row["name"] for row in table["rows"]] == ["fine_tune", "mapped"]
    assert len(list((here / "comparison/sources").iterdir())) == 1
    finished = "comparison/runs/fine_tune/seed_0"
    assert table["runs"][0]["after"] == json.loads((RELEASE / finished / "results.json").read_text())["after"]
    ours = load_file(here / "comparison/runs/mapped/seed_0/model/model.safetensors")
    theirs = load_file(RELEASE / "mapped_when_finished.safetensors")
    # Adam makes a full step of a gradient that is only rounding, so a few weights may differ by processor.
    close = torch.cat([((ours[name] - value).abs() < 1e-3).flatten() for name, value in theirs.items()])
    assert ours.keys() == theirs.keys() and close.float().mean() > 0.97
