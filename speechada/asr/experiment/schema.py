"""The keys of a speech recipe, and how one is read with a pretrained model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from speechada.asr.model.decoding.settings import DecodingConfig
from speechada.asr.model.encoders.encoder import SpectrogramEncoder
from speechada.asr.model.encoders.resnet_bigru import ModelConfig
from speechada.asr.model.families.pretrained import PretrainedFamily
from speechada.asr.model.families.registry import family_for, family_of, pretrained_families
from speechada.asr.model.hub.languages import codes_of
from speechada.asr.model.hub.naming import is_hub_name, is_pretrained, refuse_other_formats
from speechada.asr.model.interpolation import InterpolationConfig
from speechada.audio.augment.channel import CHANNELS
from speechada.audio.augment.spec_augment import AugmentConfig
from speechada.audio.synthesis import SynthesisConfig, has_voice
from speechada.config.overrides import is_within, unquoted
from speechada.config.recipes import Recipe, read_recipe
from speechada.config.schema import RunConfig
from speechada.errors import InputError
from speechada.methods.adda import AddaConfig
from speechada.methods.self_training import SelfTrainingConfig
from speechada.parts.kinds import AcousticModel
from speechada.parts.registry import registered
from speechada.runs import upgrade
from speechada.scoring.phones import PHONE_MAPS
from speechada.text.fitting import keeping
from speechada.text.rule import KINDS, TextRule
from speechada.training.settings import at_least, between, one_of, path_field

_TIED_TO_A_MODEL = ("model", "method", "pretrain", "adapt", "augment", "checkpoint_every")


@dataclass
class OwnData:
    """For `corpus: own`. Held-out sets that are not given are split off by speaker."""

    source: str | None = path_field()
    source_dev: str | None = path_field()
    source_test: str | None = path_field()
    source_where: list[str] = field(default_factory=list)
    target: str | None = path_field()
    target_dev: str | None = path_field()
    target_test: str | None = path_field()
    target_where: list[str] = field(default_factory=list)
    untranscribed: str | None = path_field()
    """More of the target's speech. Any transcripts that it has are not used."""
    text: list[str] = field(default_factory=list)
    """Files of the domain's sentences or terms. They are spoken if the language has a voice."""
    tier: list[str] = field(default_factory=list)
    """The tiers that hold the transcripts in annotation files, as names or glob patterns."""
    shared_speakers: bool = False
    """Allows one speaker's name in a training set and a held-out set."""
    dev_from_recordings: bool = True
    """Where no transcribed speaker can be spared for dev, some of the recordings are held out."""
    keep_held_out: bool = True
    """Target clips stay in the parts that the source model's run, or an earlier `adapt`, had them in."""


@dataclass
class TextConfig:
    rule: str = one_of(*KINDS)
    keep: str | None = None
    """Punctuation and capitals that are letters of the orthography."""
    begun_with: str | None = one_of(*upgrade.TEXT_RULES)
    """Not for users to set: it comes from a stored run that needs the rule of its own release."""

    def as_rule(self) -> TextRule:
        return keeping(upgrade.TEXT_RULES[self.begun_with](self.rule), self.keep or "")


@dataclass
class SpeakingConfig(SynthesisConfig):
    minutes: float = between(0.01, 6000, 30.0)
    """Of speech. A longer text is sampled, and a shorter one is said several times."""
    general: float = between(0, 10, 0.8)
    """Everyday sentences against forgetting, as a share of the text's speech."""


@dataclass
class SyntheticSize:
    speakers: int = between(1, 1000, 12)
    utterances: int = between(1, 1000, 20)


@dataclass
class SpeechAddaConfig(AddaConfig):
    source_weight: float = at_least(0, 1.0)
    """Without the CTC loss, frames drift to whichever phones make the two domains alike."""
    sum_logits: bool = False


@dataclass
class SpeechConfig(RunConfig):
    CONFIGS: ClassVar[str] = "speechada.asr.configs"
    DEFAULT_GROUPS: ClassVar[dict[str, str]] = {"method": "acal", "model": "small"}
    GROUP_SCHEMAS: ClassVar[dict[str, dict[str, type]]] = {
        "model": {"model_family": ModelConfig},
        "method": {"adda_family": SpeechAddaConfig},
    }
    SOURCE_KEYS: ClassVar[tuple[str, ...]] = (
        *RunConfig.SOURCE_KEYS,
        *("corpus", "data", "synthetic", "units", "metric", "lexicon", "phone_set", "phone_map", "skip_bad"),
        *("language", "text", "trim_silence", "cut_long"),
    )
    FREE_KEYS = (*RunConfig.FREE_KEYS, "cache_folder", "merge_adapters", "skip_bad", "synthesis.command")
    PROGRAM_KEYS = ("synthesis.command",)

    source_model: str | None = path_field(unless=is_hub_name)
    teacher: str | None = path_field(unless=is_hub_name)
    """A model that transcribes the target's untranscribed training speech, before training."""
    corpus: str = one_of("own", "timit", "an4", "speechocean", "fsdd", "synthetic")
    data: OwnData = field(default_factory=OwnData)
    synthesis: SpeakingConfig = field(default_factory=SpeakingConfig)
    synthetic: SyntheticSize = field(default_factory=SyntheticSize)
    target_speakers: list[str] = field(default_factory=list)
    """AN4's training women; empty for the standard ones. Likewise `dev_speakers`."""
    dev_speakers: list[str] = field(default_factory=list)
    target_channel: str | None = one_of(None, *CHANNELS)
    """Sends all target audio through a simulated room or telephone line."""
    source_channel: str | None = one_of(None, *CHANNELS)
    """The same for the source's training audio. With the target's channel, it is the ceiling of a method."""
    skip_bad: bool = False
    language: str | None = None
    """Of the speech, for Whisper or MMS. With null it is the source model's, or is detected."""
    text: TextConfig = field(default_factory=TextConfig)
    trim_silence: bool = True
    """Takes digital silence out of the audio, in training and whenever the model is used."""
    cut_long: bool = True
    """Cuts recordings that are too long to train on into clips. With false they are refused."""
    units: str = one_of("auto", "phones", "characters")
    metric: str = one_of("auto", "PER", "CER", "WER")
    lexicon: str | None = path_field()
    phone_set: int | None = one_of(None, 61, 48, 39)
    phone_map: str | None = one_of(None, *PHONE_MAPS)
    cache_folder: str | None = path_field()
    """Where features are kept; null is `features` in the run's folder. Runs can share one."""
    merge_adapters: bool = True
    """Whether a pretrained model's `model` folder holds all its weights, or only its adapters."""
    normalise: str = one_of("utterance", "speaker")
    """This, `augment` and `decoding.warps` belong to the adapted model: the source model has none."""
    augment: AugmentConfig = field(default_factory=AugmentConfig)
    decoding: DecodingConfig = field(default_factory=DecodingConfig)
    interpolation: InterpolationConfig = field(default_factory=InterpolationConfig)

    @classmethod
    def suited(cls, recipe: Recipe, overrides: Mapping[str, Any]) -> list[Recipe]:
        """A recipe's schedules are for its own kind of model. With another, that family's stand in."""
        family = _pretrained_family(recipe.settings | dict(overrides))
        if family is None:
            return [recipe]
        if overrides.get("model", name := family.NAME) != name:
            raise InputError(
                f"source_model is a pretrained model, which goes with model={name}. Leave model= out."
            )
        defaults = read_recipe(family.defaults)._replace(origin=f"the {name} family", is_ours=True)
        defaults.settings["model"] = name
        if _pretrained_family(recipe.settings) is family:
            own = {key: value for key, value in recipe.settings.items() if key not in ("model", "model.name")}
            return [defaults, recipe._replace(settings=own)]
        kept = {key: value for key, value in recipe.settings.items() if not is_within(key, _TIED_TO_A_MODEL)}
        return [defaults, Recipe(recipe.origin, kept, is_ours=recipe.is_ours)]

    @classmethod
    def further_models(cls) -> dict[str, tuple[str, type]]:
        families = {name: ("model", family.config_type) for name, family in pretrained_families().items()}
        networks = {name: ("model.recogniser", kind) for name, kind in registered(AcousticModel).items()}
        return families | networks

    @classmethod
    def stand_ins(cls, model: str) -> Mapping[str, str]:
        family = pretrained_families().get(model)
        return family.methods if family else {}

    @property
    def pretrained(self) -> bool:
        return family_for(self.model).pretrained

    @property
    def gains_from_bf16(self) -> bool:
        return self.pretrained

    @property
    def needs_gpu(self) -> bool:
        return self.model.name == "paper"

    @property
    def is_ceiling(self) -> bool:
        return self.source_channel is not None and self.source_channel == self.target_channel

    def channel_of(self, split: str) -> str | None:
        if split.startswith("target"):
            return self.target_channel
        return self.source_channel if split == "source_train" else None

    @property
    def has_source(self) -> bool:
        return self.corpus != "own" or self.data.source is not None or self.speaks_text

    @property
    def language_code(self) -> str | None:
        return min(codes_of(self.language), key=len) if self.language else None

    @property
    def speaks_text(self) -> bool:
        return bool(self.data.text) and self.pretrained and has_voice(self.language_code, self.synthesis)

    @property
    def trains(self) -> bool:
        return bool(self.method.needs() or self.train_on)

    def settle(self) -> None:
        family = family_for(self.model)
        if issubclass(family, PretrainedFamily):
            self._settle_start(family)
        if self.data.text:
            self._settle_text()
        hears_spectrograms = issubclass(family.encoder_type, SpectrogramEncoder)
        if self.augment.warp != [1, 1] and not hears_spectrograms:
            raise InputError(
                "augment.warp needs spectrograms, and this model's lower layers are computed once. "
                "Use augment.source_warp, which gives each source utterance one warp."
            )
        if (self.augment.conditions or self.augment.backgrounds) and not hears_spectrograms:
            raise InputError(
                "Rooms and noise (augment.backgrounds, and augment.conditions as in multi_condition) need "
                "spectrograms, and this model's lower layers are computed once. "
                "Use augment.speechbrain, or vtlp."
            )
        head = family.trained_head(self.model, self.source_model)
        if not head.FRAME_LOGITS and self.method.NEEDS_POSITION_LOGITS:
            raise InputError(
                f"method={self.method.name} compares logits for each frame, and a decoder has none. "
                "Add model.head=ctc, or use another method."
            )
        if not self.has_source and (self.source_model or self.pretrained):
            self._settle_without_source()

    def _settle_start(self, family: type[PretrainedFamily[Any]]) -> None:
        """A pretrained model is the source model, unless it must first get a head of phones."""
        name = self.source_model or self.model.checkpoint
        if not name:
            raise InputError(f"model={self.model.name} has no model of its own. Name one with source_model=.")
        if not is_pretrained(name):
            raise InputError(f"{name} is neither a Hugging Face name nor a folder with config.json.")
        implied = self.units == "auto" and (self.lexicon or self.phone_set or self.phone_map)
        has_phones = (card := family.stored_card(name)) and card.units.kind == "phones"
        if (self.units == "phones" or implied) and not has_phones:
            self.source_model, self.model.checkpoint = None, name
        else:
            self.source_model = name

    def _settle_text(self) -> None:
        self.data.text = [str(Path(each).expanduser().resolve()) for each in self.data.text]
        if not self.language:
            raise InputError("Say which language the text is in, as in language=en. If it has no code: und.")
        if self.corpus == "own" and not (self.speaks_text or self.data.target or self.data.untranscribed):
            raise InputError(
                f"There is no voice to speak the text in language={self.language} for this model, and no "
                "recordings. Name a voice with synthesis.voices or synthesis.command, add --target, or use "
                "the text with no training: speechada transcribe --lm FILE."
            )

    def _settle_without_source(self) -> None:
        if isinstance(self.method, SelfTrainingConfig):
            self.method.source_weight = 0.0
        if "source" in self.method.needs() or {"source", "mapped"} & set(self.train_on):
            raise InputError(
                f"method={self.method.name} learns from a source corpus, and this run has none. "
                "Give one (--source, or data.source), or use method=self_training or fine_tune."
            )

    def shared_folders(self, folder: Path) -> dict[str, Path]:
        shared = {} if self.cache_folder else {"cache_folder": folder / "features"}
        if self.corpus == "synthetic" and not self.data_folder:
            shared["data_folder"] = folder / "corpus"
        return shared


def _pretrained_family(settings: Mapping[str, Any]) -> type[PretrainedFamily[Any]] | None:
    if source := unquoted(str(settings.get("source_model") or "")):
        refuse_other_formats(source)
        if is_pretrained(source):
            family = family_of(source)
            return family if issubclass(family, PretrainedFamily) else None
    families = pretrained_families()
    return families.get(settings.get("model", "")) or families.get(settings.get("model.name", ""))
