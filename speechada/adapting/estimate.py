"""How long some runs will take, from timing the recogniser on this device."""

import time
from collections.abc import Sequence
from statistics import mean

import numpy as np
import torch

from speechada.asr.families.registry import family_for
from speechada.asr.schema import SpeechConfig
from speechada.audio.reading import SAMPLE_RATE
from speechada.corpora.utterance import Utterance
from speechada.training.hardware import Hardware

_BATCH = 8
_REST_OF_A_STEP = 1.4
"""Padding, augmentation, the loss and the optimiser, over the bare passes."""


def seconds_per_utterance(config: SpeechConfig, utterances: Sequence[Utterance], hardware: Hardware) -> float:
    """Roughly what one utterance of the mean length adds to a training step."""
    samples = np.zeros(round(mean(each.duration for each in utterances) * SAMPLE_RATE), np.float32)
    family = family_for(config.model)(config.source_model, config.model, hardware)
    network, features = family.task(family.card, config.augment, []).new_model(), family.features(samples)
    network.to(hardware.device)
    frames = features.shape[-1]
    inputs = torch.ones(_BATCH, *features.shape, device=hardware.device)
    times = []
    for _ in range(3):
        started = time.perf_counter()
        with hardware.autocast():
            loss = network(inputs, torch.full((_BATCH,), frames)).logits.sum()
        loss.backward()
        loss.item()  # Waits for a GPU.
        times.append(time.perf_counter() - started)
    return _REST_OF_A_STEP * min(times) / _BATCH


def in_words(seconds: float) -> str:
    if seconds < 90:
        return "a minute"
    return f"{seconds / 60:.0f} minutes" if seconds < 2 * 3600 else f"{seconds / 3600:.1f} hours"
