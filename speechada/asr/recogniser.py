"""A trained model, for use."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from speechada.asr.card import Card
from speechada.asr.families.family import Family
from speechada.asr.families.registry import open_model
from speechada.asr.normalising import Normaliser
from speechada.audio.pieces import pieces
from speechada.audio.reading import audio_info
from speechada.corpora.utterance import Utterance
from speechada.training.hardware import Hardware, pick_device

_HELD_VALUES = 4_000_000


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

        `beam` replaces its beam width, and `language` the language that a Whisper model is told.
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
        between = [" "] if self.card.units.kind == "characters" else []
        for _, heard in groupby(self._decode_pieces(utterances), key=lambda pair: pair[0]):
            yield [symbol for _, piece in heard for symbol in (*between, *piece)][len(between) :]

    def decode(self, inputs: Sequence[Tensor], lengths: Sequence[int]) -> list[list[str]]:
        """What the model writes for each of the normalised features, `[width, time]`."""
        found = self.family.decode(self.card, self.network, inputs, lengths)
        return [self.family.symbols(self.card, each.tokens) for each in found]

    def _decode_pieces(self, utterances: Sequence[Utterance]) -> Iterator[tuple[int, list[str]]]:
        speech = ((utterances[number].speaker, piece) for number, piece in self._features(utterances))
        normalise = Normaliser(self.card.normalise, speech, self.card.input_moments)
        held: list[tuple[int, Tensor]] = []
        values = 0
        for number, piece in self._features(utterances):
            held.append((number, normalise(utterances[number].speaker, piece)))
            values += piece.numel()
            if values >= _HELD_VALUES:
                yield from self._decode(held)
                held, values = [], 0
        yield from self._decode(held)

    def _features(self, utterances: Sequence[Utterance]) -> Iterator[tuple[int, Tensor]]:
        for number, utterance in enumerate(utterances):
            for samples in pieces(utterance):
                yield number, self.family.features(samples, self.card.decoding.warps)

    def _decode(self, held: list[tuple[int, Tensor]]) -> Iterator[tuple[int, list[str]]]:
        written = self.decode([piece for _, piece in held], [piece.shape[-1] for _, piece in held])
        return zip((number for number, _ in held), written, strict=True)
