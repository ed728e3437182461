"""A Whisper folder with random weights, and a language of tones that it can learn in a few steps."""

import random

import numpy as np
import soundfile
import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from speechada.corpora.manifest import write_manifest
from speechada.corpora.utterance import Utterance

LANGUAGES = ["<|en|>", "<|de|>", "<|sw|>"]
SPECIAL = ["<|startoftranscript|>", *LANGUAGES, "<|translate|>", "<|transcribe|>", "<|startofprev|>"]
SPECIAL += ["<|nospeech|>", "<|notimestamps|>"]
TONES = {"ba": 300, "di": 1200, "go": 4000}


def write_whisper(folder, mels=80, multilingual=True, spread=0.1, room=24):
    vocab = {token: number for number, token in enumerate([*sorted(ByteLevel.alphabet()), "<|endoftext|>"])}
    tokenizer = transformers.WhisperTokenizer(vocab=vocab, merges=[])
    tokenizer.add_tokens(SPECIAL, special_tokens=True)
    tokenizer.add_tokens([f"<|{step / 50:.2f}|>" for step in range(1501)])
    number = tokenizer.convert_tokens_to_ids
    ids = dict.fromkeys(["bos_token_id", "eos_token_id", "pad_token_id"], number("<|endoftext|>"))
    ids["decoder_start_token_id"] = number("<|startoftranscript|>")
    sizes = {"vocab_size": len(tokenizer), "num_mel_bins": mels, "d_model": 32, "max_target_positions": room}
    for part in ("encoder", "decoder"):
        sizes |= {f"{part}_layers": 1, f"{part}_attention_heads": 2, f"{part}_ffn_dim": 48}
    torch.manual_seed(0)
    config = transformers.WhisperConfig(**sizes, **ids, init_std=spread, begin_suppress_tokens=None)
    model = transformers.WhisperForConditionalGeneration(config)
    # It starts at zero, as padding, and the end of a text could then never be the likeliest token.
    model.proj_out.weight.data[ids["eos_token_id"]].normal_(0, spread)
    tasks = {
        "lang_to_id": {token: number(token) for token in LANGUAGES},
        "task_to_id": {task: number(f"<|{task}|>") for task in ("translate", "transcribe")},
    }
    model.generation_config = transformers.GenerationConfig(
        **ids,
        **(tasks if multilingual else {}),
        is_multilingual=multilingual,
        max_length=room,
        no_timestamps_token_id=number("<|notimestamps|>"),
        suppress_tokens=number(["(", ")", *SPECIAL]),
        begin_suppress_tokens=[number("<|endoftext|>")],
    )
    for part in (model, tokenizer, transformers.WhisperFeatureExtractor(feature_size=mels)):
        part.save_pretrained(folder)
    return folder


def tone_corpus(folder, speakers=("ann", "bob", "cy", "di", "ed"), clips=6):
    """Each clip is one tone between two pauses, and its transcript is the tone's name."""
    folder.mkdir(parents=True, exist_ok=True)
    utterances = []
    for speaker in speakers:
        for number in range(clips):
            name, word = f"{speaker}{number}", list(TONES)[number % len(TONES)]
            draw = random.Random(name)
            time = np.arange(draw.randrange(4000, 6400)) / 16000
            samples = np.pad(0.3 * np.sin(2 * np.pi * TONES[word] * draw.uniform(0.97, 1.03) * time), 800)
            soundfile.write(folder / f"{name}.wav", samples, 16000)
            utterances.append(
                Utterance(name, folder / f"{name}.wav", speaker, len(samples) / 16000, words=word)
            )
    return utterances


def manifest(path, utterances):
    write_manifest(path, utterances)
    return path
