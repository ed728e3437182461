"""Whisper's decoder as a head."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from speechada.asr.model.card import Card
from speechada.asr.model.decoding.bias import Weights
from speechada.asr.model.decoding.hypothesis import Hypothesis, Request
from speechada.asr.model.encoders.whisper import WhisperEncoder
from speechada.asr.model.encoders.whisper_layers import STRIDE
from speechada.asr.model.heads.attention.decoder import EncoderDecoder, FrozenDecoder
from speechada.asr.model.heads.attention.hallucination import is_hallucinated
from speechada.asr.model.heads.attention.rehearsal import longest_joined, rehearsed
from speechada.asr.model.heads.attention.search import Search
from speechada.asr.model.heads.attention.vocabulary import WhisperVocabulary
from speechada.asr.model.heads.head import Costs, Head, PseudoLabeller
from speechada.asr.model.settings import WhisperCard
from speechada.asr.model.tokenizers import Subwords, Transcriber
from speechada.asr.split import Split
from speechada.audio.features.warp import warp
from speechada.corpora.utterance import Utterance
from speechada.training.batch import Batch, Dataset, Label
from speechada.training.compute.devices import to_device
from speechada.training.task import Outputs


class AttentionHead(Head):
    """A label is text, or text between timestamps, or the one token that stands for no speech."""

    COSTS = Costs(1.55, 0.8, 1.05, first_labels=64, whole_window=True)
    BIAS = Weights(0.2, 0.2, 0.6)
    """A decoder is a language model already, and needs less of another."""

    card: WhisperCard
    encoder: WhisperEncoder
    tokenizer: Subwords

    def __init__(
        self,
        card: Card,
        encoder: WhisperEncoder,
        tokenizer: Subwords,
        decoder: FrozenDecoder,
        rehearsal: float,
    ) -> None:
        super().__init__(card, encoder, tokenizer)
        self.vocabulary = cast(WhisperVocabulary, tokenizer.vocabulary)
        self._decoder, self._rehearsal = decoder, rehearsal

    def new_network(self) -> EncoderDecoder:
        return EncoderDecoder(self.encoder.new_layers(), self._decoder.adaptable(self.encoder.rank))

    def loss(self, network: Any, outputs: Outputs, labels: Sequence[Label]) -> Tensor:
        device = outputs.logits.device
        rows, taught = zip(*map(self._sequence, labels), strict=True)
        size = max(map(len, rows)) - 1
        tokens = torch.tensor([[*row[:-1], *[self.vocabulary.end] * (size + 1 - len(row))] for row in rows])
        places = [(item, place, rows[item][place + 1]) for item, each in enumerate(taught) for place in each]
        items, positions, wanted = to_device(torch.tensor(places).T, device)
        states = network.decoder(to_device(tokens, device), network.cache(outputs))
        # Logits for the whole vocabulary are costly, so only the places that are taught get them.
        errors = nn.functional.cross_entropy(
            network.decoder.logits(states[items, positions]), wanted, reduction="none"
        )
        counts = to_device(torch.tensor([len(each) for each in taught]), device)
        return errors.new_zeros(len(rows)).index_add(0, items, errors) / counts

    def pseudo_labeller(self, transcripts: Sequence[Label]) -> PseudoLabeller:
        def labelled(network: Any, batch: Batch) -> tuple[list[Label], Tensor]:
            bias = self.own_bias()
            beam = self.card.decoding.beam if bias else 1
            found = self._search(network, batch.inputs, batch.lengths, beam, Request(bias=bias))
            return [each.tokens for each in found], torch.tensor([each.confidence for each in found])

        return labelled

    def search(self, network: Any, inputs: Tensor, lengths: Tensor, request: Request) -> list[Hypothesis]:
        decoding, centres = self.card.decoding, self.encoder.spectrum.centres
        views = [warp(inputs, torch.tensor([[factor]]), centres) for factor in decoding.warps] or [inputs]
        found = [self._search(network, view, lengths, decoding.beam, request) for view in views]
        return [max(each, key=lambda hypothesis: hypothesis.confidence) for each in zip(*found, strict=True)]

    def misfit(self, utterance: Utterance, label: Label, frames: int) -> str | None:
        if len(label) <= (room := self.vocabulary.room):
            return None
        return f"has {len(label)} tokens of text, and the decoder takes {room}: cut it, or use model.head=ctc"

    def beyond_weights(self) -> dict[str, object]:
        return {"guards against loops and against text for silence": True}

    def pipeline_options(self, is_long: bool) -> dict[str, Any]:
        return {"return_timestamps": is_long, "generate_kwargs": {"num_beams": self.card.decoding.beam}}

    def retimed(self, label: Label, ratio: float, delay: int = 0) -> Label:
        zero = self.vocabulary.first_time or 0
        return tuple(
            zero + int((token - zero) * ratio) + delay // STRIDE if self.vocabulary.is_time(token) else token
            for token in label
        )

    def taught(self, splits: Sequence[Split]) -> Card:
        card = self.card
        used = {token for split in splits for label in self.tokenizer.labels(split) for token in label or ()}
        unsuppressed = sorted({*card.unsuppressed, *used & self.vocabulary.suppressed})
        weight = card.decoding.text_weight if card.has_letter_ngrams else 0.0
        decoding = replace(card.decoding, text_weight=weight, word_weight=0.0)
        return replace(card, unsuppressed=unsuppressed, decoding=decoding, short_window=True)

    def training_data(self, split: Split, data: Dataset, transcribe: Transcriber) -> Dataset:
        """With examples that rehearse timestamps and silence. Without transcripts, the model makes some."""
        data, share = super().training_data(split, data, transcribe), self._rehearsal
        known = {item: label for item, label in enumerate(data.labels) if label}
        if share and not known:
            count = len(data.ids)
            items = sorted(random.Random("guessed").sample(range(count), min(self.COSTS.first_labels, count)))
            texts = zip(items, transcribe(items), strict=True)
            known = {item: self.tokenizer.label(text) for item, text in texts if text}
            share *= count / len(items) / 2
        return rehearsed(data, known, share, self.vocabulary, self.encoder.spectrum)

    def longest_example(self, seconds: float) -> float:
        return longest_joined(seconds) if self._rehearsal else seconds

    def rough(self) -> Card:
        return replace(self.card, short_window=True)

    def is_hallucinated(self, found: Hypothesis, audio: Callable[[], np.ndarray]) -> bool:
        return is_hallucinated(found, audio)

    @cached_property
    def _search(self) -> Search:
        return Search(self.vocabulary, self.card, self.encoder.spectrum)

    def _sequence(self, label: Label) -> tuple[Label, list[int]]:
        """All that the decoder reads and writes, and the places whose next token is taught.

        The first place is one of them. There the model names the language, or says that nobody speaks.
        """
        vocabulary = self.vocabulary
        if not label or label == (vocabulary.no_speech,):
            return (vocabulary.start, vocabulary.no_speech or vocabulary.end), [0]
        timed = vocabulary.is_time(label[0])
        prompt = vocabulary.prompt(self.card.language, timed)
        row = (*prompt, *label, vocabulary.end)
        return row, sorted(set(chain([0], range(len(prompt) - 1 + timed, len(row) - 1))))
