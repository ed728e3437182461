"""Speech as a Task: a head gives the loss, and an encoder the networks that map and judge its inputs."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from speechada.asr.model.encoders.encoder import SpectrogramEncoder
from speechada.asr.model.heads.head import Head
from speechada.asr.model.lora import int8
from speechada.audio.augment.backgrounds import Background
from speechada.audio.augment.conditions import (
    HEARING_DRAWS,
    RANDOM_DRAWS,
    heard_under,
    random_conditions,
    time_mean,
    with_mean,
)
from speechada.audio.augment.spec_augment import AugmentConfig, crop, factors_within, mask, stretch
from speechada.audio.features.spectrogram import HOP
from speechada.audio.features.warp import warp
from speechada.audio.io.reading import SAMPLE_RATE
from speechada.models.generator import Generator
from speechada.training.batch import Batch, Label
from speechada.training.compute.devices import to_device
from speechada.training.padding import join_padded
from speechada.training.task import Domain, Outputs, Task

_PERTURBING_WARP = [0.9, 1.1]


class SpeechTask(Task):
    """Inputs are `[batch, width, time]`. Only a spectrogram has frequencies to warp and power to add to."""

    def __init__(
        self,
        head: Head,
        augment: AugmentConfig,
        transcripts: Sequence[Label] = (),
        backgrounds: Sequence[Background] = (),
    ) -> None:
        """`transcripts` are those that the run may learn from, and `backgrounds` are the target's."""
        self._backgrounds = backgrounds
        self.head, self.encoder, self.augment = head, head.encoder, augment
        self.classes, self.feature_width = head.tokenizer.classes, head.encoder.width
        self.spectrum = head.encoder.spectrum if isinstance(head.encoder, SpectrogramEncoder) else None
        self._most_frames = head.encoder.LONGEST_SECONDS * SAMPLE_RATE / HOP
        self._pseudo_label = head.pseudo_labeller(transcripts)

    def loss(self, model: nn.Module, outputs: Outputs, labels: Sequence[Label]) -> Tensor:
        return self.head.loss(model, outputs, labels)

    def pseudo_label(self, model: nn.Module, batch: Batch) -> tuple[list[Label], Tensor]:
        with int8(self.encoder.int8):
            return self._pseudo_label(model, batch)

    def examples(self, outputs: Outputs, batch: Batch) -> Tensor:
        return self.head.examples(outputs, batch)

    def new_model(self) -> nn.Module:
        return self.head.new_network()

    def new_generators(self, kind: str) -> tuple[nn.Module, nn.Module]:
        return self.encoder.new_generators(kind, self.head.card.spectrum_shift)

    def search_generator(self, generator: nn.Module, merit: Callable[[], float]) -> None:
        if isinstance(generator, Generator) and generator.warps:
            generator.search_warp(merit)

    def new_discriminator(self, bands: int) -> nn.Module:
        return self.encoder.new_discriminator(bands)

    def discriminator_view(self, batch: Batch) -> Tensor:
        return crop(batch.inputs, batch.lengths, self.encoder.judged_frames, batch.uniform())

    def vary(self, batch: Batch, domain: Domain) -> Batch:
        if domain == "target":
            return self._over_backgrounds(self._at_random_speeds(batch), most_frames=0)
        batch = self._warped(batch, self.augment.source_warp)
        batch = self._over_backgrounds(self._at_random_speeds(batch), self._most_frames)
        return self._in_random_conditions(batch)

    def perturb(self, batch: Batch) -> Batch:
        if not self.spectrum:
            return self.corrupt(batch)
        return self._warped(batch, self.augment.warp if self.augment.warp != [1, 1] else _PERTURBING_WARP)

    def corrupt(self, batch: Batch) -> Batch:
        batch = self._warped(batch, self.augment.warp)
        masks = self.augment.freq_masks + self.augment.time_masks
        if not masks:
            return batch
        return batch.holding(mask(batch.inputs, batch.lengths, self.augment, batch.uniform(2 * masks)))

    def _warped(self, batch: Batch, limits: list[float]) -> Batch:
        if not self.spectrum or limits == [1, 1]:
            return batch
        factors = factors_within(limits, batch.uniform())
        return batch.holding(warp(batch.inputs, factors, self.spectrum.centres))

    def _at_random_speeds(self, batch: Batch) -> Batch:
        if self.augment.speed == [1, 1]:
            return batch
        lengths = (batch.lengths / factors_within(self.augment.speed, batch.uniform()[:, 0])).round()
        fewest = torch.tensor([self.head.fewest_frames(label or ()) for label in batch.labels])
        lengths = lengths.maximum(fewest).clamp(max=self._most_frames).long()
        ratios = zip(batch.labels, (lengths / batch.lengths).tolist(), strict=True)
        labels = tuple(label and self.head.retimed(label, ratio) for label, ratio in ratios)
        inputs = stretch(batch.inputs, batch.lengths, lengths)
        return replace(batch, inputs=inputs, lengths=lengths, labels=labels)

    def _over_backgrounds(self, batch: Batch, most_frames: float) -> Batch:
        """An item gets pauses at its ends, as far as it then has no more than `most_frames`."""
        if not self.spectrum or not self._backgrounds or not batch:
            return batch
        scale, items, labels = self.spectrum.scale, [], []
        for x, length, label, stream in zip(
            batch.inputs, batch.lengths.tolist(), batch.labels, batch.streams, strict=True
        ):
            x, delay = x[:, :length], 0
            if stream.random() < self.augment.backgrounds:
                room = max(0, most_frames - length)
                heard, delay = stream.choice(self._backgrounds).around(x / scale, stream, room)
                x = scale * (heard - heard.mean(1, keepdim=True) if self.spectrum.removes_mean else heard)
            items.append(x[None])
            labels.append(label and self.head.retimed(label, 1, delay))
        lengths = torch.tensor([each.shape[-1] for each in items])
        return replace(batch, inputs=join_padded(items), lengths=lengths, labels=tuple(labels))

    def _in_random_conditions(self, batch: Batch) -> Batch:
        if not self.spectrum or not self.augment.conditions:
            return batch
        x, lengths, centres, scale = batch.inputs, batch.lengths, self.spectrum.centres, self.spectrum.scale
        conditions = random_conditions(batch.uniform(RANDOM_DRAWS), centres, self.augment)
        heard = scale * heard_under(x / scale, lengths, conditions, centres, batch.uniform(HEARING_DRAWS))
        if self.spectrum.removes_mean:
            heard = with_mean(heard, lengths, time_mean(x, lengths))
        chosen = to_device(batch.uniform() < self.augment.conditions, x.device)
        return batch.holding(heard.where(chosen[..., None], x))
