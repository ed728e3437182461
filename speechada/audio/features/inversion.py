"""From a changed log spectrogram back to audio, by filtering its recording or by Griffin-Lim."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from speechada.audio.features.spectrogram import (
    HOP,
    SpectrogramConfig,
    frame_count,
    interpolation,
    log_spectrogram,
    stft,
)
from speechada.extras import require

ITERATIONS = 6
MAX_GAIN_DB = 40.0
"""No point of the short-time spectrum is raised or lowered by more, so silence never becomes noise."""
PEAK = 0.99
_ROUGH_WINDOW, _ROUGH_ROUNDS = 400, 3


def apply_change(
    samples: np.ndarray, change: Tensor, config: SpectrogramConfig, iterations: int = ITERATIONS
) -> np.ndarray:
    """Audio `[time]` whose log spectrogram is about that of `samples` plus `change`, `[freq, time]`.

    It has the length of `samples` and their power, or less where that would clip.
    """
    # The spectrogram never sees a constant offset, so its gains must not meet one.
    original = samples - samples.mean()
    # One frame more, or the last samples would lie under only the tip of a window, and come back as a click.
    current = np.pad(original, (0, HOP))
    wanted = log_spectrogram(current, config).float() + torch.cat([change, change[:, -1:]], dim=1)
    recorded, limit = _power(stft(current, config)), 10 ** (MAX_GAIN_DB / 10)
    lowest, highest = recorded / limit, recorded * limit
    window = torch.hann_window(config.window)
    # Frames overlap and so do mel bands, which undoes a part of each gain. The next round makes up for it.
    for _ in range(iterations):
        spectrum = stft(current, config)
        missing = wanted - log_spectrogram(current, config)
        power = _power(spectrum)
        changed = power * (_spread(config.window, config.mels) @ missing if config.mels else missing).exp()
        # A log spectrogram is relative to its loudest bin, and says nothing of the level.
        changed *= recorded.sum() / changed.sum()
        spectrum *= (changed.clamp(lowest, highest) / power).sqrt()
        current = torch.istft(spectrum, config.window, HOP, window=window, length=len(current)).numpy()
    current = current[: len(samples)]
    return below_peak(current * (original.std() / max(current.std(), 1e-30)))


def griffin_lim(power: Tensor, filters: Tensor | None, window: int, like: np.ndarray) -> np.ndarray:
    """Audio from `power`, `[freq, time]`, alone. It takes nothing from `like` but its length and level.

    `filters`, `[freq, linear bins]`, is the mel filter bank that `power` came through, if there was one.
    """
    librosa = require("librosa", "librosa", "Griffin-Lim")
    if filters is not None:
        power = (torch.linalg.pinv(filters) @ power).clamp(min=0)
    frames = torch.arange(frame_count(len(like) + window)).clamp(max=power.shape[1] - 1)
    made = librosa.griffinlim(power[:, frames].sqrt().numpy(), hop_length=HOP, n_fft=window, random_state=0)
    made = made[: len(like)]
    return below_peak(made * (like.std() / max(made.std(), 1e-30)))


def rough_audio(log_power: Tensor, centres: Tensor) -> np.ndarray:
    """Audio from `[freq, time]` in nepers, quickly. It is fit for a speech detector, and not for an ear."""
    linear, size = SpectrogramConfig(_ROUGH_WINDOW, 0), log_power.shape[1] * HOP - 1
    spread = torch.tensor(interpolation(linear.centres(), centres)).float()
    magnitudes = (spread @ (log_power - log_power.max()).float().cpu() / 2).exp()
    phases = 2 * torch.pi * torch.rand(magnitudes.shape, generator=torch.Generator().manual_seed(0))
    for _ in range(_ROUGH_ROUNDS):
        spectrum = torch.polar(magnitudes, phases)
        made = torch.istft(spectrum, linear.window, HOP, window=torch.hann_window(linear.window), length=size)
        phases = stft(made.numpy(), linear).angle()
    return made.numpy()


def below_peak(samples: np.ndarray) -> np.ndarray:
    return samples * (PEAK / max(PEAK, float(np.abs(samples).max())))


def _power(spectrum: Tensor) -> Tensor:
    """Never zero, so that digital silence can be divided by."""
    return spectrum.real.square() + spectrum.imag.square() + 1e-20


@cache
def _spread(window: int, mels: int) -> Tensor:
    """Interpolation from the bands' centres to the linear bins, `[linear bins, mels]`."""
    bins, centres = SpectrogramConfig(window, 0).centres(), SpectrogramConfig(window, mels).centres()
    return torch.tensor(interpolation(bins, centres)).float()
