"""Small corpora of noise, for tests in which the audio hardly matters."""

import csv

import numpy as np
import soundfile


def noise(seed, seconds=1.5):
    samples = np.random.default_rng(seed).normal(0, 0.1, (round(10 * seconds), 1600))
    return (
        (samples * np.random.default_rng(seed).uniform(0.05, 1, (len(samples), 1))).ravel().astype(np.float32)
    )


def manifest(folder, texts, name="corpus", seed=0):
    path = folder / f"{name}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["id", "path", "speaker", "text"])
        for number, text in enumerate(texts):
            soundfile.write(folder / f"{name}{number}.wav", noise(seed + number), 16000)
            rows.writerow([f"{name}{number}", f"{name}{number}.wav", f"{name}_{number % 2}", text])
    return path
