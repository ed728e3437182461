"""A trained model, for use."""

import logging
import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from speechada.asr.card import Card
from speechada.asr.families.family import Family
from speechada.asr.families.registry import open_model
from speechada.asr.normalising import Normaliser
from speechada.audio.levels import conditioned, level_fault
from speechada.audio.pieces import pieces
from speechada.audio.reading import audio_info
from speechada.corpora.bandwidth import warn_narrow
from speechada.corpora.utterance import Utterance
from speechada.training.hardware import Hardware, pick_device

logger = logging.getLogger(__name__)

_HELD_VALUES = 4_000_000
_MOST_NAMED = 10


class Recogniser:
    def __init__(self, family: Family[Any], card: Card, network: nn.Module) -> None:
        self.card = card
        self.network = network
        self.family = family

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        *,
        device: str = "auto",
        beam: int | None = None,
        language: str | None = None,
    ) -> "Recogniser":
        """Open a model folder, or a Hugging Face name or folder.

        `beam` replaces its beam width, and `language` the language that Whisper or MMS is told.
        """
        family = open_model(folder, Hardware(pick_device(device)))
        if language:
            family.set_language(language, [])
        card = family.card
        if beam is not None:
            card.decoding = card.decoding.with_beam(beam)
        return cls(family, card, family.load(card).to(family.hardware.device))

    def transcribe(self, path: str | os.PathLike[str]) -> str:
        """The text of an audio file of any length. Phones are separated by spaces."""
        utterance = Utterance("", Path(path), "", audio_info(Path(path)).duration)
        return self.card.units.text(next(self.symbols([utterance])))

    def symbols(self, utterances: Sequence[Utterance]) -> Iterator[list[str]]:
        """What the model writes for each utterance, in order and in bounded memory."""
        warn_narrow(utterances, self.card.bandwidth)
        between = [" "] if self.card.units.kind == "characters" else []
        for _, heard in groupby(self._decode_pieces(utterances), key=lambda pair: pair[0]):
            yield [symbol for _, piece in heard for symbol in (*between, *piece)][len(between) :]

    def decode(self, inputs: Sequence[Tensor], lengths: Sequence[int]) -> list[list[str]]:
        """What the model writes for each of the normalised features, `[width, time]`."""
        found = self.family.decode(self.card, self.network, inputs, lengths)
        return [self.family.symbols(self.card, each.tokens) for each in found]

    def _decode_pieces(self, utterances: Sequence[Utterance]) -> Iterator[tuple[int, list[str]]]:
        speech = (
            (each.speaker, piece)
            for each in utterances
            for piece in self._features(each, [])
            if piece is not None
        )
        normalise = Normaliser(self.card.normalise, speech, self.card.input_moments)
        held: list[tuple[int, Tensor | None]] = []
        values = named = 0
        for number, utterance in enumerate(utterances):
            peaks: list[float] = []
            for piece in self._features(utterance, peaks):
                held.append((number, None if piece is None else normalise(utterance.speaker, piece)))
                values += 0 if piece is None else piece.numel()
                if values >= _HELD_VALUES:
                    yield from self._decode(held)
                    held, values = [], 0
            if (fault := level_fault(max(peaks))) and (named := named + 1) <= _MOST_NAMED:
                rest = "; `speechada check` lists any more" * (named == _MOST_NAMED)
                logger.warning("%s %s%s", utterance.audio, fault, rest)
        yield from self._decode(held)

    def _features(self, utterance: Utterance, peaks: list[float]) -> Iterator[Tensor | None]:
        """Of each piece; None for one that is all digital silence. Its largest sample goes into `peaks`."""
        for samples in pieces(utterance, self.card.trim_silence):
            peaks.append(float(np.abs(samples).max(initial=0)))
            sound = conditioned(samples) if self.card.trim_silence else samples
            yield self.family.features(sound, self.card.decoding.warps) if len(sound) else None

    def _decode(self, held: list[tuple[int, Tensor | None]]) -> Iterator[tuple[int, list[str]]]:
        heard = [piece for _, piece in held if piece is not None]
        written = iter(self.decode(heard, [piece.shape[-1] for piece in heard]))
        return ((number, [] if piece is None else next(written)) for number, piece in held)
