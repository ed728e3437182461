"""A trained model, for use."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from torch import Tensor, nn

from speechada.asr.card import Card, read_card
from speechada.asr.decoding import decode
from speechada.asr.model_folder import load_network
from speechada.asr.normalising import Normaliser
from speechada.audio.pieces import pieces
from speechada.audio.reading import audio_info
from speechada.audio.spectrogram import log_spectrogram
from speechada.corpora.utterance import Utterance
from speechada.training.hardware import pick_device

_HELD_FRAMES = 60_000


class Recogniser:
    def __init__(self, card: Card, network: nn.Module) -> None:
        self.card = card
        self.network = network

    @classmethod
    def load(
        cls, folder: str | os.PathLike[str], *, device: str = "auto", beam: int | None = None
    ) -> "Recogniser":
        """Open a model folder. `beam` replaces the beam width that it was saved with."""
        card = read_card(Path(folder))
        if beam is not None:
            card.decoding = card.decoding.with_beam(beam)
        return cls(card, load_network(Path(folder), card).to(pick_device(device)))

    def transcribe(self, path: str | os.PathLike[str]) -> str:
        """The text of an audio file of any length. Phones are separated by spaces."""
        utterance = Utterance("", Path(path), "", audio_info(Path(path)).duration)
        return self.card.units.text(next(self.symbols([utterance])))

    def symbols(self, utterances: Sequence[Utterance]) -> Iterator[list[str]]:
        """What the model writes for each utterance, in order and in bounded memory."""
        between = [" "] if self.card.units.kind == "characters" else []
        for _, heard in groupby(self._decode_pieces(utterances), key=lambda pair: pair[0]):
            yield [symbol for _, piece in heard for symbol in (*between, *piece)][len(between) :]

    def _decode_pieces(self, utterances: Sequence[Utterance]) -> Iterator[tuple[int, list[str]]]:
        speech = ((utterances[number].speaker, piece) for number, piece in self._spectrograms(utterances))
        normalise = Normaliser(self.card.normalise, speech)
        held: list[tuple[int, Tensor]] = []
        frames = 0
        for number, piece in self._spectrograms(utterances):
            held.append((number, normalise(utterances[number].speaker, piece)))
            frames += piece.shape[-1]
            if frames >= _HELD_FRAMES:
                yield from self._decode(held)
                held, frames = [], 0
        yield from self._decode(held)

    def _spectrograms(self, utterances: Sequence[Utterance]) -> Iterator[tuple[int, Tensor]]:
        for number, utterance in enumerate(utterances):
            for samples in pieces(utterance):
                yield number, log_spectrogram(samples, self.card.model.spectrogram)

    def _decode(self, held: list[tuple[int, Tensor]]) -> Iterator[tuple[int, list[str]]]:
        card, inputs = self.card, [piece for _, piece in held]
        lengths = [piece.shape[-1] for piece in inputs]
        labels = decode(self.network, inputs, lengths, card.decoding, card.model.spectrogram.centres())
        for (number, _), label in zip(held, labels, strict=True):
            yield number, [card.tokens[token - 1] for token in label]
