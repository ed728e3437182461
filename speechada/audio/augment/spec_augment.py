"""Random changes to a batch of spectrograms. The caller supplies the random numbers, in [0, 1)."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from speechada.training.compute.devices import to_device
from speechada.training.padding import valid_mask
from speechada.training.settings import between, checked


def range_within(least: float, most: float, default: list[float]) -> Any:
    def test(pair: list[float]) -> bool:
        return len(pair) == 2 and least <= pair[0] <= pair[1] <= most

    return checked(default, test, f"[low, high] with {least} <= low <= high <= {most}")


def factor_range() -> Any:
    return range_within(0.5, 2, [1.0, 1.0])


@dataclass
class AugmentConfig:
    source_warp: list[float] = factor_range()
    """VTLP: the frequencies of each source utterance are scaled by a factor from this range."""
    conditions: float = between(0, 1, 0.0)
    """The chance that a source utterance is given a random echo, noise and band limit, or some of them."""
    echo_seconds: list[float] = range_within(0.02, 2, [0.15, 0.9])
    """The echo's time to fall by 60 dB."""
    snr: list[float] = range_within(-20, 80, [5.0, 35.0])
    """In dB."""
    cutoff: list[float] = range_within(500, 8000, [3000.0, 7000.0])
    """In Hz: the top of the band."""
    backgrounds: float = between(0, 1, 0.0)
    """The chance that a training utterance is laid over the pauses of one of the target's recordings."""
    warp: list[float] = factor_range()
    """A further warp of all that a recogniser trains on, source, target or mapped."""
    speed: list[float] = factor_range()
    """The speaking rate is scaled by a factor from this range; the frequencies stay."""
    freq_masks: int = between(0, 32, 0)
    freq_mask_share: float = between(0, 1, 0.15)
    """SpecAugment: the widest mask, as a share of the bins."""
    time_masks: int = between(0, 32, 0)
    time_mask_share: float = between(0, 1, 0.05)
    speechbrain: list[str] = field(default_factory=list)
    """Steps of `speechbrain.augment`, each as `Name(key=value, ...)`."""
    speechbrain_share: float = between(0, 1, 0.5)
    """The chance that a step is applied, each time that a clip is drawn."""


def factors_within(limits: list[float], draws: Tensor) -> Tensor:
    low, high = limits
    return low * (high / low) ** draws


def stretch(spectrograms: Tensor, lengths: Tensor, new_lengths: Tensor) -> Tensor:
    """Resample each item of `[batch, freq, time]` to its new length."""
    size, device = int(new_lengths.max()), spectrograms.device
    last = to_device(lengths - 1, device)[:, None]
    pace = last / to_device((new_lengths - 1).clamp(min=1), device)[:, None]
    positions = torch.minimum(torch.arange(size, device=device) * pace, last)
    before = positions.long()
    after = torch.minimum(before + 1, last)
    bins = spectrograms.shape[1]
    ends = (spectrograms.gather(2, index[:, None].expand(-1, bins, -1)) for index in (before, after))
    stretched = torch.lerp(next(ends), next(ends), (positions - before)[:, None])
    return stretched * valid_mask(new_lengths, size, device)[:, None]


def mask(spectrograms: Tensor, lengths: Tensor, config: AugmentConfig, draws: Tensor) -> Tensor:
    """SpecAugment's masks, set to the mean, which is zero. `draws` is `[batch, 2 * masks]`."""
    _, bins, frames = spectrograms.shape
    by_freq, by_time = draws.unflatten(1, (-1, 2)).split([config.freq_masks, config.time_masks], dim=1)
    keep_bins = _outside_spans(by_freq, config.freq_mask_share, torch.full_like(lengths, bins), bins)
    keep_frames = _outside_spans(by_time, config.time_mask_share, lengths, frames)
    device = spectrograms.device
    keep_bins, keep_frames = (to_device(keep, device) for keep in (keep_bins, keep_frames))
    return spectrograms * (keep_bins[:, :, None] * keep_frames[:, None])


def crop(spectrograms: Tensor, lengths: Tensor, frames: int, draws: Tensor) -> Tensor:
    """`frames` frames from a random place in each item. A shorter item repeats, so padding never shows."""
    starts = (draws[:, 0] * (lengths - frames + 1).clamp(min=1)).long()
    index = (starts[:, None] + torch.arange(frames)) % lengths[:, None]
    index = to_device(index, spectrograms.device)
    return spectrograms.gather(2, index[:, None].expand(-1, spectrograms.shape[1], -1))


def _outside_spans(draws: Tensor, share: float, extents: Tensor, size: int) -> Tensor:
    """`[batch, size]`: zero inside each of the spans that `draws`, `[batch, spans, 2]`, picks."""
    widths = (draws[..., 0] * share * extents[:, None]).round()
    starts = (draws[..., 1] * (extents[:, None] - widths + 1)).floor()
    offsets = torch.arange(size) - starts[..., None]
    return 1 - ((offsets >= 0) & (offsets < widths[..., None])).any(1).float()
