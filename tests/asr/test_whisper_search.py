"""What Whisper writes, against transformers, and what is done where a decoder loses speech or invents it."""

import json

import numpy as np
import pytest
import soundfile
import torch
import transformers

import speechada
from speechada.asr.model.decoding.hypothesis import Hypothesis, Request, TokenSpan
from speechada.asr.model.heads.attention import search
from speechada.asr.model.heads.attention.coverage import halves, loud_frames, missed_seconds, missed_speech
from speechada.asr.model.heads.attention.hallucination import without_unsaid_repeat
from speechada.asr.model.heads.attention.languages import all_codes, whisper_code
from tests.tiny_whisper import write_whisper

RATE = 16000


def chirps(seconds, seed=0):
    draw, time = np.random.default_rng(seed), np.arange(round(seconds * RATE)) / RATE
    tone = np.sin(2 * np.pi * draw.uniform(200, 900) * time * (1 + time)) * np.sin(9 * time) ** 4
    return (0.3 * tone + draw.normal(0, 0.003, len(time))).astype(np.float32)


CLIPS = [chirps(seconds, seed) for seed, seconds in enumerate((0.6, 0.9, 0.75))]


def edited(folder, **settings):
    path = folder / "generation_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))
    return folder


def stranger(folder, words=()):
    """A random model that writes no timestamps, and ends its sentences sooner or later."""
    write_whisper(folder, spread=0.3, room=64)
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
    tokenizer = transformers.WhisperTokenizer.from_pretrained(folder)
    end, size = model.config.eos_token_id, len(tokenizer)
    if words:
        tokenizer.add_tokens(list(words))
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    never = list(range(end + 1, size))
    return edited(folder, suppress_tokens=never, sequence_bias=[[[end], 2.0]], max_length=10, language="de")


def generated(folder, clip, **settings):
    processor = transformers.WhisperProcessor.from_pretrained(folder)
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
    mels = processor(clip, sampling_rate=RATE, return_tensors="pt").input_features
    tokens = model.generate(mels, force_unique_generate_call=True, **settings)[0, 4:].tolist()
    return tuple(token for token in tokens if token != model.config.eos_token_id)


def decoded(recogniser, clips, request=Request()):
    mels = [recogniser.model.encoder.features(clip).float() for clip in clips]
    lengths = [each.shape[1] for each in mels]
    return recogniser.model.decode(recogniser.network, mels, lengths, request)


@pytest.mark.parametrize(
    "settings",
    [
        {"num_beams": 4},
        {"num_beams": 3, "length_penalty": 0.3, "language": "swahili", "task": "translate"},
        {"num_beams": 2, "early_stopping": True, "repetition_penalty": 1.8, "min_new_tokens": 4},
        {"num_beams": 2, "no_repeat_ngram_size": 1, "max_new_tokens": 5},
        {"num_beams": 2, "language": None, "forced_decoder_ids": [[1, 260], [2, 261]]},
    ],
)
def test_an_untouched_model_writes_what_generate_does_under_its_own_settings(settings, tmp_path):
    folder = edited(stranger(tmp_path), **settings)
    ours = [each.tokens for each in decoded(speechada.Recogniser.load(folder), CLIPS)]
    assert ours == [generated(folder, clip) for clip in CLIPS] and all(ours)


def test_a_greedy_search_is_penalised_as_in_transformers(tmp_path):
    folder = edited(stranger(tmp_path), repetition_penalty=1.8)
    ours = [each.tokens for each in decoded(speechada.Recogniser.load(folder, beam=1), CLIPS)]
    assert ours == [generated(folder, clip) for clip in CLIPS]


def test_a_word_that_someone_added_is_written(tmp_path):
    folder = stranger(tmp_path, ["Rotorua"])
    word = transformers.WhisperTokenizer.from_pretrained(folder).convert_tokens_to_ids("Rotorua")
    edited(folder, sequence_bias=[[[word], 50.0]], max_length=1)
    recogniser = speechada.Recogniser.load(folder, beam=1)
    assert decoded(recogniser, CLIPS[:1])[0].tokens == generated(folder, CLIPS[0]) == (word,)
    assert recogniser.transcribe(CLIPS[0], sample_rate=RATE) == "Rotorua"


@pytest.mark.parametrize(
    ("language", "code"),
    [
        *[("eng", "en"), ("deu", "de"), ("ger", "de"), ("cmn", "zh"), ("zh-Hant", "zh"), ("nb", "no")],
        *[("nob", "no"), ("nno", "nn"), ("Farsi", "fa"), ("pes", "fa"), ("Māori", "mi"), ("Deutsch", "de")],
        *[("jv", "jw"), ("fil", "tl"), ("tgl", "tl"), ("iw", "he"), ("yue", "yue"), ("swh", "sw")],
        *[("en_GB", "en"), ("Lao", "lo"), ("mdw", None), ("und", None), ("Wolof", None), ("zu", None)],
    ],
)
def test_a_language_is_known_by_any_of_its_codes_and_names(language, code):
    assert whisper_code(language, all_codes()) == code


def test_sound_that_no_token_attends_to_is_missed_and_a_pause_is_not():
    loud = np.repeat([True, False, True], [100, 300, 150])
    attention = torch.eye(275)[[5, 25, 45, 210, 240, 265]]
    assert missed_seconds(loud, attention, end_prob=1.0) == 0
    assert missed_seconds(loud, attention[:3], end_prob=1.0) == pytest.approx(1.6)
    assert halves(loud) == [slice(0, 139), slice(360, 550)] and not halves(loud[:100])


def test_a_model_that_stops_after_one_utterance_is_given_each_of_six(monkeypatch, tmp_path):
    draw = np.random.default_rng(0)
    pauses = [0.9, 0.5, 1.4, 0.7, 1.1, 0.3]
    levels = [(level, seconds) for pause in pauses for level, seconds in ((0.2, 2.5), (0.001, pause))]
    samples = np.concatenate([draw.normal(0, level, round(seconds * RATE)) for level, seconds in levels])

    def first_utterance(job, clips, short_window):
        found = []
        for loud in map(loud_frames, clips):
            start = int(loud.argmax())
            place = TokenSpan(start / len(loud), (start + 250) / len(loud), 1.0)
            found.append(search._Decoded(Hypothesis((7,), 0.9, (place,)), loud[start + 260 :].sum() / 100))
        return found

    monkeypatch.setattr(search._Job, "_decode", first_utterance)
    recogniser = speechada.Recogniser.load(write_whisper(tmp_path))
    recogniser.card.short_window = True
    (found,) = decoded(recogniser, [samples.astype(np.float32)], Request(timed=True))
    starts = [place.start * len(samples) / RATE for place in found.spans]
    assert found.tokens == (7,) * 6
    assert starts == pytest.approx(np.cumsum([0, *(2.5 + pause for pause in pauses[:-1])]), abs=0.05)


@pytest.mark.parametrize(
    ("label", "frames", "kept"),
    [
        ("xabcdabcd", [9, 9, 9, 9, 9, 1, 1, 1, 40], "xabcd"),
        ("abcdabcd", [1, 1, 2, 1, 9, 9, 9, 9], "abcd"),
        ("abcdabcd", [9, 5, 9, 1, 6, 9, 7, 1], "abcdabcd"),
        ("abcdabce", None, "abcdabce"),
    ],
)
def test_a_sentence_stands_twice_only_if_there_is_speech_for_both(label, frames, kept):
    assert without_unsaid_repeat(Hypothesis(tuple(label), 0.9), lambda _: frames).tokens == tuple(kept)


def clattering():
    draw = np.random.default_rng(0)
    clatter = draw.normal(0, 0.002, 6 * RATE)
    for start in draw.integers(0, 5 * RATE, 9):
        clatter[start : start + 4000] += draw.normal(0, 0.3, 4000) * np.exp(-np.arange(4000) / 900)
    return clatter.astype(np.float32)


def seconds_missed(samples, folder):
    """Of sound and of speech, by a transcript of one token at the clip's start."""
    log_mel = speechada.Recogniser.load(write_whisper(folder)).model.encoder.spectrum
    mels = log_mel(samples).float()
    attention = torch.eye(1, mels.shape[1] // 2)
    return missed_seconds(loud_frames(mels), attention, 1.0), missed_speech(mels, log_mel, attention, 1.0)


def test_clatter_that_no_token_attends_to_is_no_cause_for_a_second_try(tmp_path):
    sound, speech = seconds_missed(clattering(), tmp_path)
    assert sound > 1 and speech == 0


def test_a_sentence_that_no_token_attends_to_is(real_corpus, tmp_path):
    samples, _ = soundfile.read(real_corpus("timit-sample") / "dr3-falk0/sx186.wav", dtype="float32")
    sound, speech = seconds_missed(samples, tmp_path)
    assert speech > 0.9 * sound > 1


def test_clatter_gives_no_text_though_the_model_never_says_that_nobody_speaks(tmp_path):
    clatter = clattering()
    recogniser = speechada.Recogniser.load(stranger(tmp_path))
    assert decoded(recogniser, [clatter])[0].tokens
    assert recogniser.transcribe(clatter, sample_rate=RATE) == ""


def test_a_real_kitchen_gives_no_text_and_speech_in_it_does(real_corpus, tmp_path):
    kitchen, rate = soundfile.read(real_corpus("coffee") / "data/noise/kitchen.wav", frames=30 * RATE)
    speech, _ = soundfile.read(real_corpus("timit-sample") / "dr3-falk0/sx186.wav")
    recogniser = speechada.Recogniser.load(stranger(tmp_path))
    assert recogniser.transcribe(list(kitchen.reshape(5, -1)), sample_rate=rate) == [""] * 5
    noise = kitchen[: len(speech)] * speech.std() / kitchen.std()
    assert recogniser.transcribe(speech + noise, sample_rate=rate)
