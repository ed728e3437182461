"""Our Whisper training step beside transformers' `Seq2SeqTrainer` with peft, on the same batches."""

import random
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import peft
import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel
from torch.nn.functional import pad

from benchmarks.contenders import Step
from speechada.asr.experiment.schema import SpeechConfig
from speechada.asr.model.encoders.log_mel import FRAMES, PER_SECOND
from speechada.asr.model.families.family import Model, Opening
from speechada.asr.model.families.whisper import WhisperFamily
from speechada.asr.model.task import SpeechTask
from speechada.audio.io.reading import SAMPLE_RATE
from speechada.config.recipes import find_recipe
from speechada.config.resolve import load_config
from speechada.training.batch import Dataset
from speechada.training.compute.hardware import Hardware
from speechada.training.method import Start
from speechada.training.records.run_folder import RunFolder
from speechada.training.sampling import Sampler
from speechada.training.trainer import Trainer, Validation, Workplace

SIZES = {"tiny": (384, 4), "base": (512, 6), "small": (768, 12)}
"""The width and the number of layers."""
_VOCABULARY = 51865
_SECONDS, _SPREAD, _TOKENS_PER_SECOND = 3.3, 0.3, 2.5
"""As in speechocean762's children."""
_CLIPS = 64
_MAPS = ["q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2"]


def whisper_steps(size: str, batch: int, hardware: Hardware, folder: Path) -> dict[str, Step]:
    """A step takes as long with random weights as with trained ones, so nothing is downloaded."""
    _write_model(folder, *SIZES[size])
    settings = {"source_model": folder, "method": "fine_tune", "model.int8": False}  # As exact as the rival.
    config: Any = load_config(find_recipe("demo"), settings)
    family = WhisperFamily(str(folder), Opening(hardware, config.model))
    family.set_language("en", [])
    data = _noise(family)
    sampler = Sampler({"target": (data, range(_CLIPS), batch)}, "benchmark")
    return {
        "whisper": training_step(config, family.model(), sampler, data),
        "transformers_peft": _theirs(config, family, sampler, data),
    }


def training_step(config: SpeechConfig, ours: Model, sampler: Sampler, data: Dataset) -> Step:
    """With the augmentation and the averaging that `adapt` uses."""
    model, task = ours.load(), SpeechTask(ours.head, config.augment)
    method = config.method.build(Start(task, replace(config.adapt, steps=10_000), model, model))
    place = Workplace(RunFolder(Path("unused"), writes=False), ours.family.hardware)
    trainer = Trainer("adapt", method.train(), sampler, Validation(lambda _: {}), place)

    def step() -> float:
        items = sampler.items(trainer.state.step)["target"]
        trainer.fit_batch()
        return sum(data.lengths[item] for item in items) / PER_SECOND

    return step


def _theirs(config: SpeechConfig, family: WhisperFamily, sampler: Sampler, data: Dataset) -> Step:
    """The body of the trainer's loop. Its model demands features that are padded to 30 s."""
    hardware, rank = family.hardware, config.model.rank
    model = transformers.WhisperForConditionalGeneration.from_pretrained(family.origin)
    model = peft.get_peft_model(model, peft.LoraConfig(r=rank, lora_alpha=rank, target_modules=_MAPS))
    arguments = transformers.Seq2SeqTrainingArguments(
        family.origin,
        use_cpu=hardware.device.type == "cpu",
        bf16=hardware.precision == "bf16",
        learning_rate=config.adapt.lr,
        report_to=[],
    )
    trainer = transformers.Seq2SeqTrainer(model, arguments)
    trainer.create_optimizer()
    trainer.current_gradient_accumulation_steps = 1
    model, optimizer = trainer.accelerator.prepare(model, trainer.optimizer)
    vocabulary, numbers = family.vocabulary, iter(range(10_000))

    def step() -> float:
        items = sampler.items(next(numbers))["target"]
        rows = [[*vocabulary.prompt("en")[1:], *(data.labels[item] or ()), vocabulary.end] for item in items]
        inputs = {
            "input_features": torch.stack(
                [pad(data.inputs[i], (0, FRAMES - data.lengths[i])) for i in items]
            ),
            "labels": torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, -100),
        }
        trainer.training_step(model, inputs)
        trainer.accelerator.clip_grad_norm_(model.parameters(), arguments.max_grad_norm)
        optimizer.step()
        model.zero_grad()
        return sum(data.lengths[item] for item in items) / PER_SECOND

    return step


def clip_seconds(draw: random.Random) -> list[float]:
    return [draw.gammavariate(_SPREAD**-2, _SECONDS * _SPREAD**2) for _ in range(_CLIPS)]


def _noise(family: WhisperFamily) -> Dataset:
    draw, noise = random.Random(0), np.random.default_rng(0)
    seconds = clip_seconds(draw)
    mels = [
        family.encoder.features(noise.random(round(each * SAMPLE_RATE), np.float32) - 0.5).float()
        for each in seconds
    ]
    labels = [tuple(draw.choices(range(256), k=round(_TOKENS_PER_SECOND * each))) for each in seconds]
    return Dataset([str(number) for number in range(_CLIPS)], mels, [each.shape[-1] for each in mels], labels)


def _write_model(folder: Path, width: int, layers: int) -> None:
    vocab = {token: number for number, token in enumerate([*sorted(ByteLevel.alphabet()), "<|endoftext|>"])}
    tokenizer = transformers.WhisperTokenizer(vocab=vocab, merges=[])
    special = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
    tokenizer.add_tokens(special, special_tokens=True)
    sizes = {"vocab_size": _VOCABULARY, "d_model": width}
    for part in ("encoder", "decoder"):
        sizes |= {
            f"{part}_layers": layers,
            f"{part}_attention_heads": width // 64,
            f"{part}_ffn_dim": 4 * width,
        }
    model = transformers.WhisperForConditionalGeneration(transformers.WhisperConfig(**sizes))
    for each in (model, tokenizer, transformers.WhisperFeatureExtractor()):
        each.save_pretrained(folder)
