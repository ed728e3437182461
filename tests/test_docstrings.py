"""The docstrings of the public names, and the examples in them."""

import doctest
import shutil

import speechada
from tests.tiny_whisper import manifest, tone_corpus, write_whisper


def test_every_public_name_has_a_docstring():
    for name in speechada.__all__:
        text = getattr(speechada, name).__doc__
        assert text and not text.startswith(f"{name}("), name


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    write_whisper(tmp_path / "models/whisper-base")
    clips = tone_corpus(tmp_path / "tones", ["ann", "bob", "cy"], 3)
    manifest(tmp_path / "recordings.csv", clips)
    shutil.copy(clips[0].audio, "clip.wav")
    for shown in (speechada.score, speechada.adapt, speechada.Recogniser, speechada.train, speechada.compare):
        example = doctest.DocTestParser().get_doctest(shown.__doc__, {}, shown.__name__, None, 0)
        report = []
        outcome = doctest.DocTestRunner().run(example, out=report.append)
        assert outcome.attempted and not outcome.failed, "".join(report)
