"""Mean removal per utterance, or mean and variance normalisation per speaker (CMVN)."""

from collections.abc import Iterable

import torch
from torch import Tensor

from speechada.audio.spectrogram import centred


class Normaliser:
    def __init__(self, mode: str, speech: Iterable[tuple[str, Tensor]]) -> None:
        """`speech` is each speaker's spectrograms. It is read only when `mode` is `speaker`."""
        self.by_speaker = mode == "speaker"
        self._moments: dict[str, Tensor] = {}
        for speaker, spectrogram in speech if self.by_speaker else ():
            values = spectrogram.double()
            moments = torch.stack([torch.ones_like(values), values, values.square()]).sum(-1, keepdim=True)
            self._moments[speaker] = self._moments.get(speaker, 0) + moments

    def __call__(self, speaker: str, spectrogram: Tensor) -> Tensor:
        if not self.by_speaker:
            return centred(spectrogram)
        count, total, squares = self._moments[speaker]
        mean = total / count
        spread = (squares / count - mean.square()).clamp(min=1e-2).sqrt()
        return (spectrogram.float() - mean.float()) / spread.float()
