"""What the target's recordings hold where nobody speaks, as a background for the source's speech.

A kitchen or a classroom is no steady noise. Its clatter and voices are easier to borrow than to model.
"""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from speechada.audio.analysis.vad import speech_probs
from speechada.audio.augment.conditions import NEPERS

_SPEECH, _DOUBT = 0.8, 0.5
"""The detector's probabilities above which a frame is speech, and below which it may be a pause."""
_GUARD = 20
"""Frames beside speech that are no pause, since they may hold a word's quiet end."""
_SHORTEST, _LONGEST = 50, 1000
"""Frames of pause that are of use in one recording."""
_MOST_BEFORE, _MOST_AFTER = 100, 200
"""Frames. Each costs training as much as a frame of speech."""
_LEAST_SNR_DB, _SNR_SPREAD_DB = -3, 6


@dataclass(frozen=True)
class Background:
    """Of one recording."""

    log_power: Tensor
    """Its pauses one after the other, `[freq, time]`, in nepers."""
    speech_level: float
    """The log of its speech's mean power, without the noise's."""
    before: int
    """The frames before its first word."""
    after: int

    def around(self, speech: Tensor, stream: random.Random, room: float) -> tuple[Tensor, int]:
        """`speech`, `[freq, time]` in nepers, as if this recording held it, and the frame where it starts.

        It is about as loud as the recording's own speech, and gets at most `room` frames of pause.
        """
        before = int(stream.random() * min(self.before, _MOST_BEFORE, room))
        after = int(stream.random() * min(self.after, _MOST_AFTER, room - before))
        level = self.speech_level + NEPERS * _SNR_SPREAD_DB * stream.uniform(-1, 1)
        placed = pad(speech + (level - _level(speech)), (before, after), value=-torch.inf)
        size = self.log_power.shape[1]
        frames = (stream.randrange(size) + torch.arange(placed.shape[1])) % size
        return torch.logaddexp(placed, self.log_power[:, frames].to(placed)), before


def backgrounds_of(recordings: Iterable[tuple[Tensor, Tensor]], centres: Tensor) -> Sequence[Background]:
    """Each recording is a log spectrogram in nepers, as it was computed and as a model hears it."""
    found = (background_of(heard, speech_probs(computed, centres)) for computed, heard in recordings)
    return [each for each in found if each]


def background_of(log_power: Tensor, probs: np.ndarray) -> Background | None:
    """None if the recording has no speech, or too little pause. `probs` is of speech, for each frame."""
    spoken = np.flatnonzero(probs > _SPEECH)
    paused = np.convolve(probs > _DOUBT, np.ones(2 * _GUARD + 1))[_GUARD:-_GUARD] == 0
    if not len(spoken) or paused.sum() < _SHORTEST:
        return None
    pauses = log_power[:, paused]
    noise, both = _level(pauses), _level(log_power[:, spoken])
    snr = torch.expm1(both - noise).clamp(min=10 ** (_LEAST_SNR_DB / 10))
    before, after = int(spoken[0]), len(probs) - 1 - int(spoken[-1])
    return Background(pauses[:, :_LONGEST].clone(), float(noise + snr.log()), before, after)


def _level(log_power: Tensor) -> Tensor:
    return log_power.logsumexp((0, 1)) - np.log(log_power.numel())
