"""`adapt --text`, with a synthesiser that only copies a file."""

import itertools
import shutil
from dataclasses import replace

import numpy as np
import pytest
import yaml

import speechada
from speechada.asr.model.families.registry import read_any_card
from speechada.asr.model.heads.attention.search import Search
from speechada.asr.model.heads.own_bias import own_biases
from speechada.audio.augment import backgrounds
from speechada.audio.augment.backgrounds import Background
from speechada.training.trainer import Trainer
from tests import tiny
from tests.tiny_conformers import write_conformer
from tests.tiny_whisper import manifest, tone_corpus, write_whisper

pytestmark = pytest.mark.slow

SENTENCES = ["ba di go ba", "go go di ba", "di ba ba go", "di go di go"]
BRIEF = {"adapt.steps": 2, "adapt.validations": 1, "model.rank": 2, "device": "cpu", "language": "en"}


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    return tone_corpus(tmp_path_factory.mktemp("tones"), ["ann", "bob", "cy"], 3)


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    return write_whisper(tmp_path_factory.mktemp("whisper"))


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(f"{each}." for each in SENTENCES))
    return tmp_path / "text.txt"


@pytest.fixture
def speaking(tones):
    if not shutil.which("cp"):
        pytest.skip("needs cp")
    clip = max(tones, key=lambda each: each.duration).audio
    voice = {"command": ["cp", str(clip), "{out}"], "check": False, "minutes": 0.15, "general": 0}
    return BRIEF | {"synthesis": voice}


@pytest.fixture
def drawn(monkeypatch):
    """By domain, the transcripts that the last stage could draw."""
    found = {}

    def fit(trainer, real=Trainer.fit):
        symbols = trainer.method.task.head.tokenizer.symbols
        for domain, stream in trainer.sampler.streams.items():
            found[domain] = {
                each and "".join(symbols(each)).lower().strip(".") for each in stream.data.labels
            }
        return real(trainer)

    monkeypatch.setattr(Trainer, "fit", fit)
    return found


def test_text_alone_is_spoken_and_learned_and_no_gain_is_claimed(text, speaking, drawn, tmp_path):
    (terms := tmp_path / "terms.txt").write_text("bago = bah go\n")
    model = write_conformer(tmp_path / "granite", "granite")
    settings = speaking | {"source_model": model, "synthesis.minutes": 0.5}
    results = speechada.adapt(text=[text, terms], out=tmp_path / "run", settings=settings)
    assert set(drawn) == {"source"} and {"bago", *SENTENCES[2:]} <= drawn["source"]
    assert (results["method"], results["before"], results["after"]) == ("multi_condition", {}, {})
    assert "unmeasured" in " ".join(results["verdict"]) and "--source-test" in results["verdict"][-1]
    assert read_any_card(tmp_path / "run/model").terms == ["bago"]
    assert not any(SENTENCES[0].encode() in each.read_bytes() for each in (tmp_path / "run/model").iterdir())


@pytest.mark.parametrize("method", [None, "acal_drawn"])
def test_recordings_are_the_target_and_only_they_are_scored(
    method, whisper, text, speaking, tones, drawn, tmp_path
):
    bare = manifest(tmp_path / "bare.csv", [replace(each, words=None) for each in tones[:6]])
    more = {"method": method, "method.fit_first": 3} if method else {}
    results = speechada.adapt(
        text=text,
        untranscribed=bare,
        target_test=manifest(tmp_path / "test.csv", tones[6:]),
        out=tmp_path / "run",
        settings=speaking | more | {"source_model": whisper, "model.rehearsal": 0},
    )
    assert drawn == {"source": set(SENTENCES), "target": {None}}
    assert set(results["after"]) == {"target_test"}
    if method:
        weights = tiny.weights_of(tmp_path / "run/runs/acal_drawn/seed_0/model")
        speechada.convert(tmp_path / "run/model", tones[0].audio, tmp_path / "mapped")
        assert weights and len(list((tmp_path / "mapped/audio").iterdir())) == 1


@pytest.mark.parametrize(("method", "conditions"), [(None, 0.4), ("acal_drawn", 0)])
def test_the_text_is_learned_first_and_each_clip_gets_one_room(
    method, conditions, whisper, text, speaking, tones, tmp_path
):
    bare = manifest(tmp_path / "bare.csv", [replace(each, words=None) for each in tones])
    settings = speaking | {"source_model": whisper} | ({"method": method} if method else {})
    plan = speechada.adapt(
        text=text, untranscribed=bare, out=tmp_path / "run", settings=settings, dry_run=True
    )
    (keys,) = plan.values()
    assert keys["augment.conditions"]["value"] == conditions
    assert keys["method.pseudo_labels_after"]["value"] == 0.6
    assert keys["augment.backgrounds"]["value"] == 0.7 and keys["interpolation.encoder"]["value"] == 0.5


def test_the_text_guides_pseudo_labels_and_the_recordings_lend_their_pauses(
    whisper, text, speaking, tones, monkeypatch, tmp_path
):
    leans, lengths = [], []

    def search(self, network, mels, sizes, beam, request, real=Search.__call__):
        if request.bias:
            known, odd = (
                sum(request.bias(label[:at], token) for at, token in enumerate(label))
                for label in map(self.vocabulary.encode, (" di", " id"))
            )
            leans.append(known - odd)
        return real(self, network, mels, sizes, beam, request)

    def around(self, speech, stream, room, real=Background.around):
        heard, start = real(self, speech, stream, room)
        lengths.append(heard.shape[1] - speech.shape[1])
        return heard, start

    monkeypatch.setattr(Search, "__call__", search)
    monkeypatch.setattr(Background, "around", around)
    # The tones are short, and no detector takes them for speech.
    monkeypatch.setattr(backgrounds, "_SHORTEST", 5)
    monkeypatch.setattr(backgrounds, "speech_probs", lambda power, _: 1.0 * (np.arange(power.shape[1]) < 5))
    bare = manifest(tmp_path / "bare.csv", [replace(each, words=None) for each in tones])
    settings = speaking | {"source_model": whisper, "method.pseudo_labels_after": 0}
    speechada.adapt(text=text, untranscribed=bare, out=tmp_path / "run", settings=settings)
    assert leans and min(leans) > 0 and max(lengths) > 0
    assert not read_any_card(tmp_path / "run/model").ngrams


@pytest.mark.parametrize(("lines", "weight"), [(1, 0.5), (4000, 0.68), (9000, 0.85)])
def test_a_longer_text_is_trusted_more(lines, weight, whisper, tones, tmp_path):
    words = itertools.islice(itertools.product("badigo", repeat=6), lines)
    (text := tmp_path / "text.txt").write_text("\n".join(f"Ba {''.join(each)}." for each in words))
    settings = BRIEF | {"source_model": whisper, "language": "mdw", "model.head": "ctc"}
    target = manifest(tmp_path / "t.csv", tones)
    plan = speechada.adapt(target=target, text=text, out=tmp_path / "run", settings=settings, dry_run=True)
    assert next(iter(plan.values()))["decoding.text_weight"]["value"] == pytest.approx(weight, abs=0.011)


def test_with_no_voice_the_text_trains_the_language_model_of_either_head(whisper, tones, tmp_path):
    (text := tmp_path / "text.txt").write_text(
        "\n".join(f"{a} dobi {b}." for a in ("ba", "go") for b in ("ba", "di"))
    )
    settings = BRIEF | {"source_model": whisper, "language": "mdw"}
    speechada.adapt(
        target=manifest(tmp_path / "t.csv", tones), text=text, out=tmp_path / "run", settings=settings
    )
    ctc, decoder = (
        read_any_card(tmp_path / f"run/runs/{name}/seed_0/model") for name in ("fine_tune_ctc", "fine_tune")
    )
    assert tuple(ctc.tokens.index(each) + 1 for each in "dob") in ctc.ngram_counts()
    head = speechada.Recogniser.load(tmp_path / "run/runs/fine_tune/seed_0/model").model.head
    (bias,) = own_biases(decoder, head.BIAS)
    lean = bias.for_tokens(lambda label: [" dobi", " dibo"][label[-1]])
    assert lean((), 0) > lean((), 1) + 0.3
    assert not read_any_card(tmp_path / "run/runs/source_only/seed_0/model").ngrams


@pytest.mark.parametrize(
    ("content", "more", "said"),
    [
        (" \n", {}, "text.txt"),
        ("Это совсем другой алфавит, и его не прочесть.", {}, "script"),
        ("ba di go.", {"language": None}, "which language"),
        ("ba di go.", {"language": "mdw", "synthesis": {}}, "no voice"),
    ],
)
def test_a_bad_text_is_refused_before_any_speech(content, more, said, whisper, speaking, tmp_path):
    (tmp_path / "text.txt").write_text(content, encoding="utf-8")
    with pytest.raises(speechada.InputError, match=said):
        settings = speaking | {"source_model": whisper} | more
        speechada.adapt(text=tmp_path / "text.txt", out=tmp_path / "run", settings=settings)
    assert not (tmp_path / "run").exists()


def test_no_file_can_name_a_program_to_run(whisper, text, speaking, cli, tmp_path):
    settings, run = speaking | {"source_model": whisper}, tmp_path / "run"
    speechada.adapt(text=text, out=run, settings=settings)
    stored = run / "runs/multi_condition/seed_0/config.yaml"
    assert yaml.safe_load(stored.read_text())["synthesis"]["command"][0] == "cp"
    status, _, log = cli("retest", stored.parent)
    assert status == 2 and "runs a program" in log
    text.write_text("go ba di di.")
    with pytest.raises(speechada.InputError, match="text"):
        speechada.adapt(text=text, out=run, settings=settings)
