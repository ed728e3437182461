"""The model that `adapt` starts from when none is named, and a teacher's pupil."""

import json
from dataclasses import replace
from itertools import cycle

import pytest
import torch

import speechada
from speechada.asr.experiment.preparation import Preparation
from speechada.asr.model.families.conformers import GRANITE
from speechada.text.lm.word_frequencies import is_fragment
from speechada.training.trainer import Trainer
from speechada.workflows.adapt import start, starting_model
from tests.tiny_conformers import write_conformer
from tests.tiny_whisper import manifest, tone_corpus, write_whisper

BRIEF = {"adapt.steps": 2, "adapt.validations": 1, "model.rank": 2, "device": "cpu"}


@pytest.mark.parametrize(
    ("language", "device", "gigabytes", "minutes", "overrides", "wanted", "said"),
    [
        ("en", "cpu", 16, 40, {}, "granite", "knows English"),
        ("Deutsch", "cpu", 16, 40, {}, "granite", "0.9 GB"),
        ("pt-BR", "cuda", 8, 1, {}, "granite", "knows Portuguese"),
        ("en", "cpu", 8, 40, {}, "whisper-base", "needs 11 GB of memory, and there are 8"),
        ("en", "cpu", 16, 3, {}, "whisper-base", "needs minutes=6"),
        ("pl", "cpu", 16, 40, {}, "parakeet-tdt", "knows Polish"),
        ("sw", "cpu", 16, 40, {}, "whisper-base", "needs minutes=60"),
        ("sw", "cpu", 16, 75, {}, "whisper-small", "any language"),
        ("sw", "cuda", 24, 40, {}, "turbo", "1.6 GB"),
        ("en", "cpu", 16, 40, {"lexicon": "words.dic"}, "whisper-base", "phones"),
        ("en", "cuda", 80, 90, {"teacher": "run/model"}, "whisper-base", "on a phone"),
    ],
)
def test_the_best_that_knows_the_language_and_fits(
    language, device, gigabytes, minutes, overrides, wanted, said, monkeypatch
):
    monkeypatch.setattr(starting_model, "memory_of", lambda _: gigabytes * 1e9)
    choice = starting_model.choose(overrides, language, torch.device(device), minutes)
    assert wanted in choice.option.name and said in str(choice)


@pytest.fixture
def tones(tmp_path, monkeypatch):
    """A folder is taken before the Hub's model of its name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(starting_model, "memory_of", lambda _: 16e9)
    write_whisper(tmp_path / "openai/whisper-base")
    write_conformer(tmp_path / GRANITE, "granite")
    return tone_corpus(tmp_path / "tones", ["ann", "bob", "cy", "di"], 2)


@pytest.mark.slow
@pytest.mark.parametrize(("unfamiliar", "wanted"), [(False, GRANITE), (True, "openai/whisper-base")])
def test_a_detected_language_counts_only_if_the_transcripts_bear_it_out(
    unfamiliar, wanted, tones, monkeypatch, tmp_path
):
    monkeypatch.setattr(start, "detected_language", lambda _: "fr")
    monkeypatch.setattr(start, "is_unfamiliar", lambda _: unfamiliar)
    speechada.adapt(target=manifest(tmp_path / "t.csv", tones), out="run", settings=BRIEF)
    plan = json.loads((tmp_path / "run/plan.json").read_text())
    assert plan["start"] == wanted
    assert (plan["rows"]["source_only"].get("language") == "fr") != unfamiliar


@pytest.mark.slow
def test_a_pupil_on_another_machine_is_tested_on_its_teachers_held_out_clips(tones, monkeypatch, tmp_path):
    def held_out(run):
        predictions = json.loads((tmp_path / run / "test/predictions.json").read_text())
        return {each["id"] for each in predictions["splits"]["target_test"]}

    newcomers = tone_corpus(tmp_path, ["al", "ike", "jo", "kim"], 2)
    bare = [replace(each, words=None) for each in tone_corpus(tmp_path, ["lee"], 2)]
    settings = BRIEF | {"language": "en", "source_model": "openai/whisper-base"}
    speechada.adapt(target=manifest(tmp_path / "first.csv", tones), out="large", settings=settings)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "elsewhere"))
    target, more = manifest(tmp_path / "t.csv", [*tones, *newcomers]), manifest(tmp_path / "u.csv", bare)
    settings |= {"teacher": "large/model"}
    results = speechada.adapt(target=target, untranscribed=more, out="small", settings=settings)
    assert held_out("large") <= held_out("small") and not results["left_out"]


def watch_teaching(monkeypatch, texts):
    """The clips that the teacher is given, which it labels with `texts`, and what the pupil is taught."""
    taught, trained = [], {}

    def decode(preparation, model, network, name, split, items, real=Preparation.decode):
        if model.card.kind != "granite":
            return real(preparation, model, network, name, split, items)
        taught.extend(split.utterances[item].id for item in items)
        return [list(text) for _, text in zip(items, cycle(texts))]

    def fit(trainer, real=Trainer.fit):
        data, tokenizer = trainer.sampler.streams["target"].data, trainer.method.task.head.tokenizer
        texts = (each and "".join(tokenizer.symbols(each)) for each in data.labels)
        trained.update(zip(data.ids, texts, strict=True))
        return real(trainer)

    monkeypatch.setattr(Preparation, "decode", decode)
    monkeypatch.setattr(Trainer, "fit", fit)
    return taught, trained


@pytest.mark.slow
def test_a_pupil_learns_one_style_and_no_fragments_of_words(tones, monkeypatch, tmp_path):
    _, trained = watch_teaching(monkeypatch, ["Go, go.", "Go hk go.", "I go."])
    known, bare = tones[:4], [replace(each, words=None) for each in tone_corpus(tmp_path, ["lee"], 3)]
    target, more = manifest(tmp_path / "t.csv", known), manifest(tmp_path / "u.csv", bare)
    settings = BRIEF | {"teacher": GRANITE, "language": "en", "model.rehearsal": 0}
    speechada.adapt(target=target, untranscribed=more, out="run", settings=settings)
    assert [trained.pop(each.id) for each in bare] == ["Go, go.", None, "I go."]
    assert trained and all(text[0].isupper() and text[-1] in ".?!" for text in trained.values())


@pytest.mark.parametrize(
    ("word", "language", "wanted"),
    [
        *[(word, "en", True) for word in ("jme", "hk", "f")],
        *[(word, "en", False) for word in ("a", "hen", "Metoprolol", "42")],
        *[("да", "ru", False), ("щ", "ru", True), ("곰", "ko", False), ("wa", "mdw", False)],
    ],
)
def test_a_fragment_is_a_few_letters_that_are_no_word(word, language, wanted):
    assert is_fragment(word, language) == wanted


@pytest.mark.slow
def test_a_teacher_labels_only_untranscribed_training_speech_and_only_once(tones, monkeypatch, tmp_path):
    taught, trained = watch_teaching(monkeypatch, ["go go go on"])
    known, bare = tones[:6], [replace(each, words=None) for each in tones[6:]]
    settings = BRIEF | {
        "teacher": GRANITE,
        "language": "en",
        "model.style": "transcripts",
        "model.rehearsal": 0,
    }
    target, more = manifest(tmp_path / "t.csv", known), manifest(tmp_path / "u.csv", bare)
    results = speechada.adapt(target=target, untranscribed=more, out="run", settings=settings)
    assert taught == [each.id for each in bare]
    assert {trained.pop(each.id) for each in bare} == {"go go go on"}
    assert trained == {each.id: each.words for each in known if each.id in trained} and trained
    assert results["labels_used"]["target_train"] == len(trained)
    assert "whisper-base" in results["model"]
    with pytest.raises(speechada.InputError, match="--untranscribed"):
        speechada.adapt(target=target, out="other", settings=settings)
