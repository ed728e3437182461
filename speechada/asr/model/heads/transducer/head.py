"""A transducer as a head. Its network's `logits` are the encoder's side of the joint."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from speechada.asr.model.card import Card
from speechada.asr.model.decoding.bias import Weights
from speechada.asr.model.decoding.hypothesis import Hypothesis, Request, TokenSpan
from speechada.asr.model.encoders.encoder import SpectrogramEncoder
from speechada.asr.model.heads.head import Costs, Head, PseudoLabeller
from speechada.asr.model.heads.transducer.lattice import best_way, total
from speechada.asr.model.heads.transducer.search import search
from speechada.asr.model.tokenizers import Tokenizer
from speechada.audio.features.warp import warp
from speechada.corpora.utterance import Utterance
from speechada.training.batch import Batch, Label
from speechada.training.compute.devices import to_device
from speechada.training.task import Outputs

_BIASED_BEAM = 4
_JOINT_VALUES = 2**24
"""Of the joint's logits at a time. A clip of 30 s has twenty times as many, and none are kept."""


class Predictor:
    """The frozen prediction network, which reads the tokens so far. The blank, its last row, starts them."""

    def __init__(self, decoder: Any, config: Any) -> None:
        self._decoder, self._size = decoder, config.vocab_size
        self.durations: list[int] = list(config.durations)
        self.most_in_a_frame: int = config.max_symbols_per_step

    @torch.no_grad()
    def __call__(self, classes: Sequence[int], state: Any = None) -> tuple[Tensor, Any]:
        """`[classes, width]`, and the state after the last."""
        device = self._decoder.embedding.weight.device
        rows = to_device((torch.tensor(classes) - 1) % self._size, device)
        with torch.autocast(device.type, enabled=False):
            outputs, state = self._decoder.lstm(self._decoder.embedding(rows)[None], state)
            return self._decoder.decoder_projector(outputs[0]), state


class TransducerHead(Head):
    COSTS = Costs(1.4, 0.75, 0.75)
    BIAS = Weights(0.3, 0.3, 0.8)

    encoder: SpectrogramEncoder

    def __init__(
        self,
        card: Card,
        encoder: SpectrogramEncoder,
        tokenizer: Tokenizer,
        predictor: Predictor,
        banned: list[int],
    ) -> None:
        """A search never writes the classes that are `banned`."""
        super().__init__(card, encoder, tokenizer)
        self.predictor, self.bans = predictor, torch.zeros(tokenizer.classes)
        self.bans[banned] = -torch.inf

    def new_network(self) -> nn.Module:
        return self.encoder.with_output([])

    def loss(self, network: nn.Module, outputs: Outputs, labels: Sequence[Label]) -> Tensor:
        items = zip(outputs.logits, outputs.lengths.tolist(), labels, strict=True)
        return torch.stack(
            [
                -total(*self._arcs(network, frames[:length], label), self.predictor.durations)
                / max(1, len(label))
                for frames, length, label in items
            ]
        )

    def pseudo_labeller(self, transcripts: Sequence[Label]) -> PseudoLabeller:
        def labelled(network: nn.Module, batch: Batch) -> tuple[list[Label], Tensor]:
            bias = self.own_bias()
            beam = _BIASED_BEAM if bias else 1
            found = self._search(network, batch.inputs, batch.lengths, beam, Request(bias=bias))
            return [each.tokens for each in found], torch.tensor([each.confidence for each in found])

        return labelled

    def search(
        self, network: nn.Module, inputs: Tensor, lengths: Tensor, request: Request
    ) -> list[Hypothesis]:
        decoding, centres = self.card.decoding, self.encoder.spectrum.centres
        beam = max(decoding.beam, _BIASED_BEAM) if request.bias else decoding.beam
        views = [warp(inputs, torch.tensor([[factor]]), centres) for factor in decoding.warps] or [inputs]
        found = [self._search(network, view, lengths, beam, request) for view in views]
        return [max(each, key=lambda hypothesis: hypothesis.confidence) for each in zip(*found, strict=True)]

    def misfit(self, utterance: Utterance, label: Label, frames: int) -> str | None:
        if len(label) <= self.predictor.most_in_a_frame * self.encoder.output_frames(frames):
            return None
        return f"is too short for its transcript: {utterance.duration:.2f} s cannot hold {len(label)} tokens"

    def beyond_weights(self) -> dict[str, object]:
        return {"beam search": self.card.decoding.beam > 1, "ban on other scripts": bool(self.bans.any())}

    def _joint(self, network: Any, frames: Tensor, predicted: Tensor) -> tuple[Tensor, Tensor]:
        """The log probabilities of the classes, with the blank first, and of the durations."""
        logits = network.joint.head(network.joint.activation(frames + predicted)).float()
        size = self.tokenizer.classes
        return logits[..., :size].roll(1, -1).log_softmax(-1), logits[..., size:].log_softmax(-1)

    def _arcs(self, network: nn.Module, frames: Tensor, label: Label) -> tuple[Tensor, Tensor]:
        """For the lattice: those of the blank, and those of the label's next token."""
        predicted = self.predictor([0, *label])[0]
        wanted = to_device(torch.tensor([[0, token] for token in (*label, 0)]), frames.device)

        def arcs_of(part: Tensor) -> Tensor:
            classes, durations = self._joint(network, part[:, None], predicted)
            return classes.gather(2, wanted.expand(len(part), -1, -1))[..., None] + durations[:, :, None]

        parts = frames.split(max(1, _JOINT_VALUES // (len(predicted) * self.tokenizer.classes)))
        arcs = (
            [checkpoint(arcs_of, part, use_reentrant=False) for part in parts]
            if len(parts) > 1
            else [arcs_of(frames)]
        )
        blank, token = torch.cat(arcs).unbind(2)
        return blank, token

    @torch.no_grad()
    def _search(
        self, network: nn.Module, inputs: Tensor, lengths: Tensor, beam: int, request: Request
    ) -> list[Hypothesis]:
        outputs, found = network(inputs, lengths), []
        for padded, length in zip(outputs.logits, outputs.lengths.tolist(), strict=True):
            frames = padded[:length]
            label, confidence = (
                (request.given, 0.0)
                if request.given is not None
                else self._best(network, frames, beam, request)
            )
            spans = self._spans(network, frames, label) if request.timed and label else ()
            found.append(Hypothesis(label, confidence if label else 0.0, spans))
        return found

    def _best(self, network: nn.Module, frames: Tensor, beam: int, request: Request) -> tuple[Label, float]:
        predictor, bans = self.predictor, to_device(self.bans, frames.device)

        @cache
        def after(label: Label) -> tuple[Tensor, Any]:
            return predictor(label[-1:], after(label[:-1])[1]) if label else predictor([0])

        def step(frame: int, labels: Sequence[Label]) -> tuple[Tensor, Tensor]:
            classes, durations = self._joint(
                network, frames[frame], torch.cat([after(each)[0] for each in labels])
            )
            return classes + bans, durations

        return search(step, len(frames), predictor.durations, predictor.most_in_a_frame, beam, request.bias)

    def _spans(self, network: nn.Module, frames: Tensor, label: Label) -> tuple[TokenSpan, ...]:
        blank, token = (arcs.cpu() for arcs in self._arcs(network, frames, label))
        count, probs = len(frames), token.exp().sum(2)
        return tuple(
            TokenSpan(frame / count, min(1, (frame + max(1, duration)) / count), float(probs[frame, place]))
            for place, (frame, duration) in enumerate(best_way(blank, token, self.predictor.durations))
        )
