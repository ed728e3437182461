"""Whether a transcript accounts for all the speech in its clip, and where a clip can be cut in two."""

import numpy as np
from torch import Tensor

from speechada.asr.model.encoders.log_mel import PER_SECOND, LogMel
from speechada.asr.model.encoders.whisper_layers import STRIDE
from speechada.audio.analysis.vad import speech_probs

_LONGEST_TOKEN = 0.9
"""Seconds of sound. A longer stretch that no token attends to holds words that were not written."""
_ATTENDED = 0.5
"""Of a token's peak of attention."""
_SURE_END = 0.6
_SPEECH = 0.5
_SHORTEST_PAUSE = 0.2
_MARGIN = 0.4
"""Seconds of a pause that stay with the speech on each side."""


def loud_frames(mels: Tensor) -> np.ndarray:
    """A mask `[time]` of the frames of `[mels, time]` that are nearer the clip's peaks than its floor."""
    level = mels.float().mean(0).cpu().numpy()
    return np.asarray(level > np.quantile(level, [0.05, 0.98]).mean())


def missed_speech(mels: Tensor, log_mel: LogMel, attention: Tensor, end_prob: float) -> float:
    """In seconds. A decoder that is given clatter to account for invents words, so only speech counts."""
    loud = loud_frames(mels)
    if not missed_seconds(loud, attention, end_prob):  # The detector takes a while.
        return 0.0
    spoken = speech_probs(mels / log_mel.scale, log_mel.centres) > _SPEECH
    return missed_seconds(loud & spoken, attention, end_prob)


def missed_seconds(loud: np.ndarray, attention: Tensor, end_prob: float) -> float:
    """The sound in the long stretches that no token attends to. `attention` is `[tokens, positions]`.

    A model that stops early is seldom sure of the end. Its attention is then vague, and only the peaks count.
    """
    least = attention.amax(1, keepdim=True) * (_ATTENDED if end_prob > _SURE_END else 1)
    attended = STRIDE * np.flatnonzero((attention >= least).any(0).cpu().numpy())
    passed = np.concatenate([[0], np.cumsum(loud)]) / PER_SECOND
    gaps = np.diff(passed[[0, *attended, len(loud)]])
    return float(gaps[gaps > _LONGEST_TOKEN].sum())


def halves(loud: np.ndarray) -> list[slice]:
    """The frames on each side of the longest pause, or nothing if there is no pause."""
    sound = np.flatnonzero(loud)
    pauses = np.diff(sound)
    if not len(pauses) or pauses.max() < _SHORTEST_PAUSE * PER_SECOND:
        return []
    longest = int(pauses.argmax())
    margin = min(round(_MARGIN * PER_SECOND), int(pauses[longest]) // 2)
    return [slice(0, int(sound[longest]) + margin), slice(int(sound[longest + 1]) - margin, len(loud))]
