"""The `model` keys and the cards of pretrained models."""

from dataclasses import dataclass, field

from speechada.asr.model.card import PretrainedCard
from speechada.asr.model.hub.naming import is_hub_name
from speechada.models.discriminator import DiscriminatorConfig
from speechada.models.unet import GeneratorConfig
from speechada.training.settings import between, checked, one_of, path_field


def _generator() -> GeneratorConfig:
    return GeneratorConfig([2, 4], [[16, 3, 3, 2, 1], [16, 3, 3, 2, 2]])


def _discriminator() -> DiscriminatorConfig:
    return DiscriminatorConfig([2, 4], [[16, 4, 4, 2, 2], [32, 4, 4, 2, 2]], 64)


@dataclass
class PretrainedConfig:
    name: str = ""
    checkpoint: str | None = path_field(unless=is_hub_name)
    """What a run starts from when it has no `source_model`."""
    rank: int = between(1, 1024, 32)
    """Of the adapter on each linear map."""


@dataclass
class LogMelConfig(PretrainedConfig):
    """For a pretrained model that hears spectrograms."""

    generator: GeneratorConfig = field(default_factory=_generator)
    discriminator: DiscriminatorConfig = field(default_factory=_discriminator)


@dataclass
class LogMelCard(PretrainedCard):
    generator: GeneratorConfig = field(default_factory=_generator)


@dataclass
class SubwordsConfig(LogMelConfig):
    """For one that also writes subwords."""

    style: str = one_of("auto", "transcripts")
    """`auto` gives the model's own capitals and punctuation to transcripts that have none."""
    int8: bool = True
    """On a CPU, training and pseudo-labels use the frozen weights in 8 bits. Scoring does not."""


@dataclass
class ConformerCard(LogMelCard):
    language: str | None = None
    """Of the speech, if the user named it. The model is told none."""
    foreign: bool = False
    """The model was not trained on that language."""

    @property
    def known_language(self) -> str | None:
        return self.language


@dataclass
class Wav2vec2Config(PretrainedConfig):
    checkpoint: str = path_field("facebook/wav2vec2-base-960h", unless=is_hub_name)
    frozen_share: float = between(0, 1, 0.25)
    """Of the transformer's layers. Their output is cached, and is what the generators map."""
    mapping_width: int = between(1, 4096, 64)
    text_weight: float = between(0, 2, 0.5)
    """How far pseudo-labels lean to the training transcripts' n-grams. With 0 they are greedy."""


@dataclass
class Wav2vec2Card(PretrainedCard):
    kind: str = "hugging_face"
    frozen_share: float = Wav2vec2Config.frozen_share


@dataclass
class WhisperConfig(SubwordsConfig):
    checkpoint: str = path_field("openai/whisper-base", unless=is_hub_name)
    head: str = one_of("auto", "decoder", "ctc")
    """`ctc` puts a new head of the transcripts' symbols in the decoder's place. `auto` keeps the model's."""
    rehearsal: float = between(0, 1, 0.1)
    """Added examples of timestamps and of no speech, as a share of the transcribed clips."""


@dataclass
class WhisperCard(LogMelCard):
    kind: str = "whisper"
    head: str = one_of("decoder", "ctc")
    language: str | None = None
    """The code in the decoder's prompt. With None, each clip's language is detected."""
    foreign: bool = False
    """The speech is in a language that Whisper does not know, and `language` only stands in for it."""
    unsuppressed: list[int] = checked([], lambda ids: all(type(each) is int for each in ids), "token numbers")
    """Tokens that Whisper is usually kept from writing, such as brackets, and that the transcripts have."""
    short_window: bool = True
    """Whether the decoder was trained with sampled padding, and so may be searched with it."""

    @property
    def known_language(self) -> str | None:
        return None if self.foreign else self.language
