"""Two people on two channels. A voice is noise that rises and falls as syllables do."""

import numpy as np
import soundfile

RATE = 8000
ANN = [(0.5, 2.5, "good morning"), (5.0, 7.0, "so it is")]
BOB = [(2.0, 4.5, "and to you"), (8.0, 9.5, "yes indeed")]


def voice(turns, seed, seconds=10):
    random = np.random.default_rng(seed)
    times = np.arange(seconds * RATE) / RATE
    level = 10 ** (0.6 * np.sin(2 * np.pi * random.uniform(3, 5) * times + seed) - 1.5)
    is_on = np.any([(start <= times) & (times < end) for start, end, *_ in turns], axis=0)
    return random.normal(size=len(times)) * level * is_on


def record(path, *channels):
    path.parent.mkdir(parents=True, exist_ok=True)
    hiss = np.random.default_rng(9).normal(0, 1e-4, (len(channels[0]), len(channels)))
    soundfile.write(path, np.stack(channels, axis=1) + hiss, RATE)
    return path


def call(path, bleed=0.0, ann=ANN, bob=BOB):
    """Bob is on the left, and his microphone has less gain."""
    ann, bob = voice(ann, 1), voice(bob, 2)
    return record(path, 0.2 * (bob + bleed * np.roll(ann, 40)), ann + bleed * np.roll(bob, 40))
