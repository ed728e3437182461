"""The target's pauses as a background for the source's speech."""

import math
import random

import numpy as np
import pytest
import soundfile
import torch

import speechada
from speechada.asr.model.task import SpeechTask
from speechada.audio.analysis.vad import Speech, speech_probs
from speechada.audio.augment.backgrounds import Background, background_of
from speechada.audio.augment.spec_augment import AugmentConfig
from speechada.training.batch import Batch
from tests.tiny_whisper import write_whisper


def recording(*parts):
    """Each part is its frames, its power and its probability of speech."""
    frames, power, probs = zip(*parts, strict=True)
    return torch.tensor(np.log(np.repeat(power, frames))).float().expand(4, -1), np.repeat(probs, frames)


def test_a_background_has_no_speech_and_knows_how_loud_the_speech_was():
    found = background_of(*recording((70, 2, 0.1), (100, 22, 0.9), (30, 9, 0.6), (90, 2, 0.0)))
    assert found.log_power.exp().unique().tolist() == pytest.approx([2])
    assert found.log_power.shape == (4, 50 + 70)
    assert (math.exp(found.speech_level), found.before, found.after) == pytest.approx((20, 70, 120))


@pytest.mark.parametrize("parts", [[(300, 2, 0.1)], [(30, 2, 0.1), (200, 9, 0.9), (30, 2, 0.1)]])
def test_a_recording_without_speech_or_without_pauses_lends_nothing(parts):
    assert background_of(*recording(*parts)) is None


@pytest.mark.parametrize("room", [0, 40, math.inf])
def test_speech_is_added_in_power_near_the_recordings_own_level(room):
    background = Background(torch.full((4, 60), math.log(2)), math.log(20), 500, 500)
    levels, sizes = [], []
    for seed in range(60):
        heard, start = background.around(torch.full((4, 100), -7.0), random.Random(seed), room)
        speech = heard[0].exp() - 2
        assert (speech > 1e-3).nonzero()[:, 0].tolist() == list(range(start, start + 100))
        levels.append(10 * math.log10(speech.max() / 20))
        sizes.append(len(speech) - 100)
    assert (min(levels), max(levels)) == pytest.approx((-6, 6), abs=0.5)
    assert 0.7 * min(room, 300) <= max(sizes) <= min(room, 300)


def test_timestamps_move_with_the_speech_and_the_target_gets_no_further_pauses(tmp_path):
    head = speechada.Recogniser.load(write_whisper(tmp_path)).model.head
    zero, bins = head.vocabulary.first_time, len(head.encoder.spectrum.centres)
    background = Background(torch.full((bins, 60), -20.0), 0.0, 100, 0)
    task = SpeechTask(head, AugmentConfig(backgrounds=1), backgrounds=[background])
    label, streams = (zero, 7, zero + 50), (random.Random(1),)
    batch = Batch(("a",), torch.ones(1, bins, 100), torch.tensor([100]), (label,), torch.ones(1), streams)
    heard = task.vary(batch, "source")
    start = int((heard.inputs[0, 0] > -1).nonzero()[0])
    assert start > 10 and heard.lengths.tolist() == [start + 100]
    assert heard.labels == ((zero + start // 2, 7, zero + 50 + start // 2),)
    own = task.vary(batch, "target")
    assert own.labels == (label,) and own.lengths.tolist() == [100] and not own.inputs.equal(batch.inputs)


def test_the_detector_finds_in_a_spectrogram_what_it_finds_in_the_audio(real_corpus, tmp_path):
    kitchen, _ = soundfile.read(real_corpus("coffee") / "data/noise/kitchen.wav", 128_000, dtype="float32")
    speech, _ = soundfile.read(real_corpus("timit-sample") / "dr3-falk0/sx186.wav", dtype="float32")
    kitchen[32_000 : 32_000 + len(speech)] += 2 * speech * kitchen.std() / speech.std()
    spectrum = speechada.Recogniser.load(write_whisper(tmp_path)).model.encoder.spectrum
    found = speech_probs(spectrum(kitchen).float() / spectrum.scale, spectrum.centres)[:800] > 0.5
    wanted = Speech.detect([kitchen]).probs[np.arange(800) * 160 // 512] > 0.5
    assert 0.2 < wanted.mean() < 0.6 and (found == wanted).mean() > 0.9
