import csv
import json
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import soundfile

from speechada.corpora.corpus import read_corpus
from speechada.corpora.manifest import write_manifest
from speechada.corpora.utterance import Utterance

TEXTS = ['say "yes", then; no', "=SUM(A1)", "-3 degrees", "'=a", "'em", "@home", "+1", "NA", "ça <script>"]


@pytest.fixture
def audio(tmp_path):
    path = tmp_path / "é, a.wav"
    soundfile.write(path, np.random.default_rng(0).uniform(-0.5, 0.5, 88200), 44100)
    return path


def test_text_is_safe_in_spreadsheets_and_reads_back_unchanged(tmp_path, audio):
    utterances = [Utterance(f"-{i}", audio, "0001", 2.0, ("@", "b"), text) for i, text in enumerate(TEXTS)]
    utterances.append(Utterance("unlabelled", audio, "NA", 0.75, start=0.5, stop=1.25))
    write_manifest(tmp_path / "m.csv", utterances)
    rows = csv.reader((tmp_path / "m.csv").read_text("utf-8").splitlines())
    plain = {"@ b", "-3 degrees", "@home", "+1", *(each.id for each in utterances)}
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@")) and cell not in plain]
    assert read_corpus(tmp_path / "m.csv").utterances == utterances


@pytest.mark.skipif(not find_spec("speechbrain"), reason="needs SpeechBrain")
def test_speechbrain_reads_it(tmp_path, audio):
    write_manifest(tmp_path / "m.csv", [Utterance("0001", audio, "s", 1.0, ("a", "b"), TEXTS[0], 0.5, 1.5)])
    # In a process of its own, because importing SpeechBrain patches torch.
    code = (
        "import json, sys; from speechbrain.dataio.dataio import load_data_csv; "
        "print(json.dumps(load_data_csv(sys.argv[1])))"
    )
    output = subprocess.run([sys.executable, "-c", code, tmp_path / "m.csv"], capture_output=True, check=True)
    row = {"duration": 1.0, "wav": str(audio), "spk_id": "s", "phn": "a b", "wrd": TEXTS[0]}
    assert json.loads(output.stdout) == {"0001": row | {"start": "22050", "stop": "66150"}}
