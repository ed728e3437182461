"""What a release stored opens in every later one. `run_N` is a demo run of format N: never rewrite it."""

import json
import shutil
from pathlib import Path

import pytest

import speechada
from speechada.corpora.manifest import write_manifest
from speechada.corpora.synthetic import prepare_synthetic
from speechada.experiment.results import read_results
from tests import tiny


@pytest.mark.parametrize("stored", sorted(Path(__file__).parent.glob("run_*")), ids=lambda path: path.name)
def test_a_stored_run_resumes_and_its_model_scores_as_it_did(stored, tmp_path):
    run = shutil.copytree(stored, tmp_path / "run", ignore=shutil.ignore_patterns("model", "results.json"))
    results = speechada.train(run / "config.yaml", {"output_folder": run})
    assert tiny.weights_of(run / "model") == tiny.weights_of(stored / "model")
    assert results["after"] == pytest.approx(read_results(stored)["after"], abs=1)

    manifest = tmp_path / "test.csv"
    splits = prepare_synthetic(run / "corpus", 3, 12)
    write_manifest(manifest, splits["target_test"])
    assert speechada.evaluate(stored / "model", manifest)["error_rate"] == results["after"]["target_test"]
    assert speechada.convert(stored / "model", splits["source_test"][0].audio, tmp_path / "mapped").is_file()


def test_a_model_from_a_later_release_is_refused(tmp_path):
    model = shutil.copytree(Path(__file__).parent / "run_1/model", tmp_path / "model")
    card = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(card | {"format": 99}))
    with pytest.raises(speechada.InputError, match="Upgrade speechada"):
        speechada.Recogniser.load(model)
