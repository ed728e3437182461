"""Text that nobody said: for a clip in which nobody speaks, or a sentence that is written twice.

Some models, such as large-v3-turbo, never give the sign for no speech, so the speech detector is asked too.
It may miss a whisper or a strained voice. The surer the text is, the less the detector needs to have heard.
"""

from collections.abc import Callable, Sequence
from statistics import median

import numpy as np

from speechada.asr.model.decoding.hypothesis import Hypothesis
from speechada.audio.analysis.vad import BLOCK_SECONDS, Speech
from speechada.audio.io.reading import SAMPLE_RATE
from speechada.training.batch import Label

_SURE, _DOUBTFUL = 0.8, 0.5
"""Confidences of a text."""
_SOME_SPEECH, _CLEAR_SPEECH = 0.5, 0.9
"""The detector's highest probability in a clip. Speech under noise of twice its level still passes both."""
_FEWEST_REPEATED = 4
"""Tokens. The times of fewer are too rough to judge by."""


def without_unsaid_repeat(found: Hypothesis, frames_of: Callable[[Label], Sequence[int]]) -> Hypothesis:
    """If it ends in a phrase twice, and there is speech for only one. `frames_of` aligns each token.

    An alignment must give every token a frame, and gives most of a copy that was not said no more than that.
    """
    label = found.tokens
    for size in range(len(label) // 2, _FEWEST_REPEATED - 1, -1):
        if label[-size:] == label[-2 * size : -size]:
            frames = frames_of(label)
            is_said = min(median(frames[-size:]), median(frames[-2 * size : -size])) > 1
            return found if is_said else found._replace(tokens=label[:-size])
    return found


def is_hallucinated(found: Hypothesis, audio: Callable[[], np.ndarray]) -> bool:
    if not found.tokens or found.confidence >= _SURE:
        return False
    samples, block = audio(), round(BLOCK_SECONDS * SAMPLE_RATE)
    if len(samples) < SAMPLE_RATE:  # Too little for the detector to judge by.
        return False
    speech = Speech.detect(samples[start : start + block] for start in range(0, len(samples), block))
    return bool(speech.probs.max() < (_CLEAR_SPEECH if found.confidence < _DOUBTFUL else _SOME_SPEECH))
