"""CTC speech recognition as a Task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor, nn

from speechada.asr.ctc import ctc_loss, greedy, telling_frames
from speechada.audio.augment import AugmentConfig, crop, factors_within, mask, stretch
from speechada.audio.spectrogram import SpectrogramConfig
from speechada.audio.warp import warp
from speechada.corpora.checks import frames_needed
from speechada.models.discriminator import BandDiscriminators, DiscriminatorConfig
from speechada.models.generator import Generator
from speechada.models.resnet_bigru import RecogniserConfig, ResNetBiGRU
from speechada.models.unet import GeneratorConfig
from speechada.training.batch import Batch, Label
from speechada.training.task import Domain, Outputs, Task


@dataclass
class ModelConfig:
    name: str = ""
    spectrogram: SpectrogramConfig = field(default_factory=SpectrogramConfig)
    recogniser: RecogniserConfig = field(default_factory=RecogniserConfig)
    generator: GeneratorConfig = field(default_factory=GeneratorConfig)
    discriminator: DiscriminatorConfig = field(default_factory=DiscriminatorConfig)


class CtcTask(Task):
    """All that holds for any inputs of the form `[batch, width, time]`."""

    def __init__(self, classes: int, augment: AugmentConfig, time_stride: int) -> None:
        self.classes = classes
        self.augment = augment
        self.time_stride = time_stride

    def loss(self, outputs: Outputs, labels: Sequence[Label]) -> Tensor:
        return ctc_loss(outputs, labels)

    def pseudo_labels(self, outputs: Outputs) -> tuple[list[Label], Tensor]:
        """The confidence is the guess's probability per symbol. Silence is never a confident guess."""
        guesses = self._guesses(outputs)
        spoken = torch.tensor([bool(guess) for guess in guesses])
        return guesses, (-ctc_loss(outputs, guesses)).exp().cpu() * spoken

    def examples(self, outputs: Outputs, batch: Batch) -> Tensor:
        return telling_frames(outputs, batch.uniform())

    def vary(self, batch: Batch, domain: Domain) -> Batch:
        if domain == "source":
            batch = self._warped(batch, self.augment.source_warp)
        if self.augment.speed != [1, 1]:
            lengths = (
                (batch.lengths / factors_within(self.augment.speed, batch.uniform()[:, 0])).round().long()
            )
            # Faster speech must still have a frame for each of its symbols.
            needed = torch.tensor([frames_needed(label or ()) for label in batch.labels])
            lengths = lengths.clamp(min=needed.clamp(min=1) * self.time_stride)
            batch = replace(batch, inputs=stretch(batch.inputs, batch.lengths, lengths), lengths=lengths)
        return batch

    def corrupt(self, batch: Batch) -> Batch:
        batch = self._warped(batch, self.augment.warp)
        masks = self.augment.freq_masks + self.augment.time_masks
        if not masks:
            return batch
        return batch.holding(mask(batch.inputs, batch.lengths, self.augment, batch.uniform(2 * masks)))

    def _guesses(self, outputs: Outputs) -> list[Label]:
        return greedy(outputs)

    def _warped(self, batch: Batch, limits: list[float]) -> Batch:
        """Only a spectrogram has frequencies to scale."""
        return batch


class SpeechTask(CtcTask):
    """Inputs are normalised log spectrograms, `[batch, freq, time]`."""

    def __init__(self, model: ModelConfig, classes: int, augment: AugmentConfig) -> None:
        super().__init__(classes, augment, model.recogniser.time_stride)
        self.model = model
        self.feature_width = model.recogniser.dense_size or 2 * model.recogniser.gru_size
        self.centres = model.spectrogram.centres()

    def new_model(self) -> nn.Module:
        return ResNetBiGRU(self.model.recogniser, self.model.spectrogram.bins, self.classes)

    def new_generators(self, kind: str) -> tuple[nn.Module, nn.Module]:
        there, back = (Generator(self.model.generator, self.centres, kind) for _ in range(2))
        if kind == "warped":
            back.undo_warp_of(there)
        return there, back

    def search_generator(self, generator: nn.Module, merit: Callable[[], float]) -> None:
        if isinstance(generator, Generator) and generator.kind == "warped":
            generator.search_warp(merit)

    def new_discriminator(self, bands: int) -> nn.Module:
        return BandDiscriminators(self.model.discriminator, self.model.spectrogram.bins, bands)

    def discriminator_view(self, batch: Batch) -> Tensor:
        return crop(batch.inputs, batch.lengths, self.model.discriminator.frames, batch.uniform())

    def _warped(self, batch: Batch, limits: list[float]) -> Batch:
        if limits == [1, 1]:
            return batch
        return batch.holding(warp(batch.inputs, factors_within(limits, batch.uniform()), self.centres))
