"""The sizes of the paper's networks, and their Task."""

from dataclasses import dataclass, field

from torch import nn

from speechada.asr.tasks.ctc import CtcTask
from speechada.asr.tasks.spectrograms import SpectrogramTask
from speechada.audio.augment import AugmentConfig
from speechada.audio.spectrogram import SpectrogramConfig
from speechada.models.discriminator import DiscriminatorConfig
from speechada.models.resnet_bigru import RecogniserConfig, ResNetBiGRU
from speechada.models.unet import GeneratorConfig


@dataclass
class ModelConfig:
    name: str = ""
    spectrogram: SpectrogramConfig = field(default_factory=SpectrogramConfig)
    recogniser: RecogniserConfig = field(default_factory=RecogniserConfig)
    generator: GeneratorConfig = field(default_factory=GeneratorConfig)
    discriminator: DiscriminatorConfig = field(default_factory=DiscriminatorConfig)


class ResNetTask(CtcTask, SpectrogramTask):
    def __init__(self, model: ModelConfig, classes: int, augment: AugmentConfig) -> None:
        self.model, self.classes, self.augment = model, classes, augment
        self.generator, self.discriminator = model.generator, model.discriminator
        self.time_stride = model.recogniser.time_stride
        self.feature_width = model.recogniser.dense_size or 2 * model.recogniser.gru_size
        self.centres = model.spectrogram.centres()

    def new_model(self) -> nn.Module:
        return ResNetBiGRU(self.model.recogniser, self.model.spectrogram.bins, self.classes)
