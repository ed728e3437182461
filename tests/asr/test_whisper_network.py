"""Our forward pass, search and folders against transformers', on tiny Whisper models with random weights."""

import json
import re

import numpy as np
import pytest
import soundfile
import torch
import transformers

import speechada
from speechada.asr.model.encoders.log_mel import is_steady
from speechada.asr.model.families.family import Model, Opening
from speechada.asr.model.families.whisper import WhisperFamily
from speechada.asr.model.folder import save_model
from speechada.asr.model.heads.attention import decoder
from speechada.asr.model.heads.attention.rehearsal import rehearsed
from speechada.asr.model.int8 import has_int8
from speechada.asr.model.settings import WhisperConfig
from speechada.asr.model.task import SpeechTask
from speechada.audio.augment.spec_augment import AugmentConfig
from speechada.audio.io.reading import read_audio
from speechada.training.batch import Dataset
from speechada.training.compute.hardware import Hardware
from speechada.training.padding import join_padded
from tests import tiny
from tests.tiny_whisper import write_whisper

CPU = Hardware(torch.device("cpu"))
FORMS = {"80 mels": {}, "128 mels": {"mels": 128}, "English": {"multilingual": False}}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {name: write_whisper(tmp_path_factory.mktemp("whisper"), **form) for name, form in FORMS.items()}


@pytest.fixture
def clips(tiny_splits):
    return [read_audio(tiny_splits["source_train"][0].audio)[:size] for size in (9001, 15000)]


@pytest.fixture
def whole_window(monkeypatch):
    monkeypatch.setattr(decoder, "SAMPLED", 1500)


def opened(folder, trained=False):
    family = WhisperFamily(str(folder), Opening(CPU, WhisperConfig(rank=2)))
    family.set_language("en", [])
    network = family.model().load()
    for parameter in network.parameters() if trained else ():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return family, network


def batched(family, clips):
    mels = [family.encoder.features(clip).float() for clip in clips]
    return join_padded([each[None] for each in mels]), torch.tensor([each.shape[-1] for each in mels])


def theirs(folder, clip):
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(folder)
    mels = extractor(clip, sampling_rate=16000, return_tensors="pt").input_features
    return transformers.WhisperForConditionalGeneration.from_pretrained(folder), mels


@pytest.mark.parametrize("form", FORMS)
def test_with_every_position_kept_the_loss_is_that_of_the_merged_model_in_transformers(
    form, folders, clips, whole_window, tmp_path
):
    family, network = opened(folders[form], trained=True)
    save_model(tmp_path / "model", family.model(), network, {}, None)
    labels = [family.vocabulary.encode(text) for text in (" hi", " a longer one")]
    ours = SpeechTask(family.model().head, AugmentConfig()).loss(
        network, network(*batched(family, clips)), labels
    )

    model, mels = theirs(tmp_path / "model", clips[0])
    prompt = "<|startoftranscript|>" + "<|en|><|transcribe|>" * (form != "English") + "<|notimestamps|>"
    tokenizer = transformers.WhisperTokenizer.from_pretrained(tmp_path / "model")
    tokens = torch.tensor(tokenizer.encode(prompt + " hi<|endoftext|>", add_special_tokens=False))
    logits = model(mels, decoder_input_ids=tokens[None, :-1]).logits[0]
    errors = torch.nn.functional.cross_entropy(logits, tokens[1:], reduction="none")
    assert ours[0].item() == pytest.approx(errors[[0, -4, -3, -2, -1]].mean().item(), abs=2e-3)


@pytest.mark.parametrize("form", FORMS)
def test_greedy_search_writes_what_generate_does_from_the_folders_own_settings(
    form, folders, clips, tmp_path
):
    family, network = opened(folders[form], trained=True)
    family.card.decoding.beam = 1
    save_model(tmp_path / "model", family.model(), network, {}, None)
    mels, lengths = batched(family, clips)
    ours = family.model().decode(network, list(mels), lengths.tolist())[1].tokens
    model, mels = theirs(tmp_path / "model", clips[1])
    banned = family.vocabulary.banned([])
    assert ours and list(ours) == model.generate(mels, suppress_tokens=banned)[0, : len(ours)].tolist()


def test_a_few_weighted_positions_stand_for_the_padding_whatever_else_is_in_the_batch(folders, clips):
    family, network = opened(folders["80 mels"])
    mels, lengths = batched(family, clips)
    together, alone = network(mels, lengths), network(mels[:1, :, : lengths[0]], lengths[:1])
    size = alone.features.shape[1]
    assert size < 80
    torch.testing.assert_close(together.features[0, :size], alone.features[0], atol=1e-4, rtol=0)
    model, padded = theirs(folders["80 mels"], clips[0])
    speech = slice(0, int(alone.lengths))
    whole = model.model.encoder(padded).last_hidden_state[0, speech]
    assert (alone.features[0, speech] - whole).norm() < 0.05 * whole.norm()
    weights = network.encoder.layout(torch.tensor([1, 700, 1480, 1500]), 24)[1].exp()
    assert weights.sum(-1).flatten().tolist() == pytest.approx([1500] * 4)


def test_no_linear_map_of_the_encoder_works_on_a_batchs_padding(folders, clips):
    family, network = opened(folders["80 mels"])
    rows = []
    network.encoder.layers[0].fc1.register_forward_pre_hook(lambda _, inputs: rows.append(len(inputs[0])))
    for batch in ([clips[0]], [clips[1]], clips):
        network(*batched(family, batch))
    assert rows[0] < rows[1] and rows[2] == rows[0] + rows[1]


@pytest.mark.skipif(not has_int8(CPU), reason="needs an x86 CPU")
def test_training_in_8_bits_follows_the_exact_gradient(folders, clips):
    family, network = opened(folders["80 mels"], trained=True)
    labels = [family.vocabulary.encode(text) for text in (" hi", " a longer one")]

    def gradient(training):
        network.train(training).zero_grad()
        family.model().head.loss(network, network(*batched(family, clips)), labels).sum().backward()
        return torch.cat([each.grad.flatten() for each in network.parameters()])

    assert 0.98 < torch.cosine_similarity(gradient(False), gradient(True), 0) < 1 - 1e-6


def test_a_search_hears_the_padding_more_exactly_than_training_does(folders, clips):
    family, network = opened(folders["80 mels"])
    mels, lengths = batched(family, clips)
    prompts = torch.tensor([family.vocabulary.prompt("en")] * 2)
    in_search = network.decoder(prompts, network.encode(mels, lengths, short_window=True))
    in_training = network.decoder(prompts, network.cache(network(mels, lengths)))
    exact = network.decoder(prompts, network.encode(mels, lengths, short_window=False))
    assert (in_search - exact).norm() < (in_training - exact).norm() / 2


def test_the_whole_window_is_that_of_transformers_to_its_last_position(folders, clips):
    family, network = opened(folders["80 mels"])
    model, mels = theirs(folders["80 mels"], clips[0])
    ours = network.encoder(*batched(family, clips), 1500).features[:1]
    torch.testing.assert_close(ours, model.model.encoder(mels).last_hidden_state, atol=0.02, rtol=0)


def test_a_clip_of_thirty_seconds_fills_the_window(folders, clips):
    family, network = opened(folders["80 mels"])
    clip = np.resize(clips[1], 30 * 16000)
    model, mels = theirs(folders["80 mels"], clip)
    ours = network(*batched(family, [clip])).features
    torch.testing.assert_close(
        ours[:, :-2], model.model.encoder(mels).last_hidden_state[:, :-2], atol=0.02, rtol=0
    )


def test_a_bins_centre_is_where_its_filter_peaks(folders):
    family, _ = opened(folders["80 mels"])
    peaks = 40.0 * family.checkpoint.extractor.mel_filters.argmax(0)
    assert np.abs(family.encoder.spectrum.centres.numpy() - peaks).max() <= 25


@pytest.mark.parametrize("sound", ["silence", "white", "brown", "hum"])
def test_ten_seconds_without_speech_give_no_text(sound, folders, clips, tmp_path):
    white = np.random.default_rng(0).normal(0, 0.05, 160_000)
    brown = np.convolve(white, np.ones(40) / 10, "same")
    hum = 0.2 * np.sin(np.arange(160_000) * 2 * np.pi * 50 / 16000) + white / 50
    samples = {"silence": 0 * white, "white": white, "brown": brown, "hum": hum}[sound]
    recogniser = speechada.Recogniser.load(folders["80 mels"])
    soundfile.write(tmp_path / "a.wav", samples, 16000)
    assert recogniser.transcribe(tmp_path / "a.wav") == ""
    samples[80_000:95_000] += clips[1]
    assert not is_steady(recogniser.model.encoder.features(samples.astype(np.float32)))


def test_a_folder_of_adapters_opens_as_the_merged_one_until_its_base_changes(clips, tmp_path):
    family, network = opened(write_whisper(tmp_path / "base"), trained=True)
    save_model(tmp_path / "small", Model(family, family.in_adapters(family.card)), network, {}, None)
    assert {path.name for path in (tmp_path / "small").iterdir()} == {"adapters.safetensors", "model.json"}
    inputs = batched(family, clips)
    again = speechada.Recogniser.load(tmp_path / "small").network
    torch.testing.assert_close(again(*inputs).features, network(*inputs).features, atol=1e-3, rtol=0)
    write_whisper(tmp_path / "base", spread=0.2)
    with pytest.raises(speechada.InputError, match="has changed since"):
        speechada.Recogniser.load(tmp_path / "small")
    card = tmp_path / "small/model.json"
    for base in ("gone", "small"):
        card.write_text(json.dumps(json.loads(card.read_text()) | {"base": str(tmp_path / base)}))
        with pytest.raises(speechada.InputError, match="no longer there"):
            speechada.Recogniser.load(tmp_path / "small")


def test_rehearsal_joins_clips_with_their_true_times_and_adds_some_without_speech(folders):
    family, _ = opened(folders["80 mels"])
    vocabulary, lengths = family.vocabulary, [100, 250, 640]
    labels = [vocabulary.encode(text) for text in "abc"]
    inputs = [torch.full((80, length), length / 1000) for length in lengths]
    data = rehearsed(
        Dataset(list("abc"), inputs, lengths, labels),
        dict(enumerate(labels)),
        2,
        vocabulary,
        family.encoder.spectrum,
    )
    assert [each.shape[-1] for each in data.inputs] == data.lengths and len(data.ids) == 9
    task = SpeechTask(family.model().head, AugmentConfig(speed=[2, 2]))
    faster = task.vary(tiny.batch(data), "target")
    tokenizer = family.checkpoint.tokenizer
    for name, mels, label, fast in list(zip(data.ids, data.inputs, data.labels, faster.labels, strict=True))[
        3:
    ]:
        if name.startswith("noise"):
            assert is_steady(mels) and tokenizer.convert_ids_to_tokens(label) == ["<|nospeech|>"]
            continue
        segments = re.findall(r"<\|(.+?)\|>(.)<\|(.+?)\|>", "".join(tokenizer.convert_ids_to_tokens(label)))
        assert sorted(text for _, text, _ in segments) == list("abc")
        for start, text, end in segments:
            heard = mels[0, round(100 * float(start)) : round(100 * float(end))]
            assert torch.equal(heard, inputs["abc".index(text)][0])
        assert tokenizer.convert_ids_to_tokens(fast[-1]) == "<|4.94|>"


def test_a_transcript_that_spells_a_special_token_stays_text(folders):
    vocabulary = opened(folders["80 mels"])[0].vocabulary
    assert max(vocabulary.encode("a<|endoftext|><|1.00|>")) < vocabulary.end
