"""A trained model, for use."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import cast

from torch import Tensor, nn

from speechada.asr.card import BaseCard, Card, read_card
from speechada.asr.decoding import decode
from speechada.asr.model_folder import load_network
from speechada.asr.normalising import Normaliser
from speechada.asr.pretrained import folder as pretrained
from speechada.asr.pretrained.backbone import Backbone
from speechada.asr.pretrained.naming import is_pretrained
from speechada.asr.pretrained.settings import PretrainedConfig
from speechada.audio.pieces import pieces
from speechada.audio.reading import audio_info
from speechada.audio.spectrogram import log_spectrogram
from speechada.corpora.utterance import Utterance
from speechada.training.hardware import Hardware, pick_device

_HELD_VALUES = 4_000_000


class Recogniser:
    def __init__(self, card: BaseCard, network: nn.Module, backbone: Backbone | None = None) -> None:
        self.card = card
        self.network = network
        self._backbone = backbone

    @classmethod
    def load(
        cls, folder: str | os.PathLike[str], *, device: str = "auto", beam: int | None = None
    ) -> "Recogniser":
        """Open a model folder, or a Hugging Face name or folder. `beam` replaces its beam width."""
        hardware = Hardware(pick_device(device))
        if is_pretrained(folder):
            name = Path(folder).expanduser().as_posix()
            share = (pretrained.stored_card(name) or pretrained.PretrainedCard()).frozen_share
            backbone = Backbone(name, PretrainedConfig(frozen_share=share, rank=1), hardware)
            given = pretrained.card_of(backbone)
            loaded = cls(given, pretrained.load_network(backbone, given), backbone)
        else:
            card = read_card(Path(folder))
            loaded = cls(card, load_network(Path(folder), card))
        if beam is not None:
            loaded.card.decoding = loaded.card.decoding.with_beam(beam)
        loaded.network.to(hardware.device)
        return loaded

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
        speech = ((utterances[number].speaker, piece) for number, piece in self._features(utterances))
        normalise = Normaliser(self.card.normalise, speech, getattr(self.card, "moments", None))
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
                if self._backbone:
                    yield number, self._backbone.hidden(samples, self.card.decoding.warps)
                else:
                    yield number, log_spectrogram(samples, cast(Card, self.card).model.spectrogram)

    def _decode(self, held: list[tuple[int, Tensor]]) -> Iterator[tuple[int, list[str]]]:
        card, inputs = self.card, [piece for _, piece in held]
        lengths = [piece.shape[-1] for piece in inputs]
        centres = card.model.spectrogram.centres() if isinstance(card, Card) else None
        labels = decode(self.network, inputs, lengths, card.decoding, centres)
        for (number, _), label in zip(held, labels, strict=True):
            yield number, [card.tokens[token - 1] for token in label]
