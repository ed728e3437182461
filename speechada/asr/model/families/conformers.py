"""Granite Speech and Parakeet: conformers that write subwords, under CTC or a transducer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, cast

import langcodes
import numpy as np
from torch import nn

from speechada.asr.model.encoders.conformer.encoder import ConformerEncoder
from speechada.asr.model.encoders.conformer.granite import GraniteEncoder
from speechada.asr.model.encoders.conformer.parakeet import ParakeetEncoder
from speechada.asr.model.families.family import Model, Offer
from speechada.asr.model.families.pretrained import PretrainedFamily
from speechada.asr.model.graphs.log_mel import LogMelGraph
from speechada.asr.model.graphs.transducer import TransducerGraphs
from speechada.asr.model.heads.head import Head
from speechada.asr.model.heads.transducer.head import Predictor, TransducerHead
from speechada.asr.model.hub.conformer import ConformerCheckpoint
from speechada.asr.model.hub.languages import codes_of
from speechada.asr.model.hub.naming import is_hub_name
from speechada.asr.model.lora import light_copy
from speechada.asr.model.sentence_pieces import SentencePieces
from speechada.asr.model.settings import ConformerCard, SubwordsConfig
from speechada.asr.model.tokenizers import Subwords, Tokenizer
from speechada.asr.units import Units
from speechada.errors import InputError
from speechada.files import write_text
from speechada.training.settings import path_field

GRANITE = "ibm-granite/granite-speech-5.0-470m-turboctc@b8e0718e5b6d70b2e079add8a07c7689c95b89f1"
"""Its `main` has changed before, from English alone to seven languages."""


class ConformerFamily(PretrainedFamily[ConformerCard]):
    card_type = ConformerCard
    checkpoint_type = ConformerCheckpoint
    defaults = Path(__file__).with_suffix(".yaml")
    languages: ClassVar[Sequence[str]]

    encoder: ConformerEncoder

    @classmethod
    def trained_head(cls, config: SubwordsConfig, name: str | None) -> type[Head]:
        if name is None:
            raise InputError(f"model={cls.NAME} writes subwords, and not phones. Use Whisper or wav2vec2.")
        return cls.head_type

    @classmethod
    def exports(cls, card: ConformerCard) -> tuple[str, ...]:
        return "transformers", "onnx", "peft"

    def first_card(self) -> ConformerCard:
        return ConformerCard(self.kind(), units=Units("characters", "WER", folds=True, numbers="en"))

    def tokenizer(self, card: ConformerCard) -> Tokenizer:
        cased = self.vocabulary.cased
        return Subwords(
            card, self.vocabulary, cased and self.config.style == "auto" and not card.foreign, "", cased
        )

    def set_language(self, language: str | None, sample: Sequence[np.ndarray]) -> list[ConformerCard]:
        """The model is told none. The language decides how its text is scored."""
        code = next((each for each in codes_of(language or "") if each in self.languages), None)
        if language and not code and not sample and not self.card.foreign:
            raise InputError(
                f"{self.origin} knows only {', '.join(self.languages)}, and not the language {language!r}. "
                "Leave it out, or adapt the model first."
            )
        if language:
            units = replace(self.card.units, metric="CER" if code in (None, "ja") else "WER", numbers=code)
            self.card = replace(self.card, language=code, foreign=not code, units=units)
        return []

    def knows_language(self, language: str | None) -> bool | None:
        return not self.card.foreign if language else None

    def offer(self) -> Offer:
        return Offer({"language": "und", "metric": "CER"})

    def notes(self, card: ConformerCard) -> list[str]:
        warning = (
            "The model does not know this language. Whisper with a new head learns one from less speech."
        )
        return [warning, *super().notes(card)] if card.foreign else super().notes(card)

    def graph(self, card: ConformerCard, network: nn.Module) -> nn.Module:
        plain = self.encoder.plain(self.merged(card, network))
        return LogMelGraph(plain, self.encoder.spectrum, card.decoding.warps)

    def transformers_model(self, checkpoint: ConformerCheckpoint) -> nn.Module:
        return checkpoint.model

    def save_processor(self, checkpoint: ConformerCheckpoint, folder: Path) -> None:
        for name, text in checkpoint.files.items():
            write_text(folder / name, text)

    @cached_property
    def vocabulary(self) -> SentencePieces:
        files, config = self.checkpoint.files, self.checkpoint.model.config
        return SentencePieces(files["tokenizer.json"], config.vocab_size, self.checkpoint.blank)


@dataclass
class GraniteConfig(SubwordsConfig):
    checkpoint: str = path_field(GRANITE, unless=is_hub_name)


class GraniteFamily(ConformerFamily):
    NAME = "granite"
    model_types = ("granite_speech5_ctc",)
    config_type = GraniteConfig
    encoder_type = GraniteEncoder
    languages = ("en", "fr", "de", "es", "pt", "it", "ja")
    transformers_needs = ("torchaudio",)


@dataclass
class ParakeetConfig(SubwordsConfig):
    checkpoint: str = path_field("nvidia/parakeet-ctc-0.6b", unless=is_hub_name)


class ParakeetFamily(ConformerFamily):
    NAME = "parakeet"
    model_types = ("parakeet_ctc",)
    config_type = ParakeetConfig
    encoder_type = ParakeetEncoder
    languages = ("en",)


@dataclass
class ParakeetTdtConfig(SubwordsConfig):
    checkpoint: str = path_field("nvidia/parakeet-tdt-0.6b-v3", unless=is_hub_name)


class ParakeetTdtFamily(ConformerFamily):
    NAME = "parakeet_tdt"
    model_types = ("parakeet_tdt",)
    config_type = ParakeetTdtConfig
    encoder_type = ParakeetEncoder
    head_type = TransducerHead
    languages = tuple("bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk".split())  # noqa: SIM905

    def head(self, card: ConformerCard, tokenizer: Tokenizer) -> Head:
        """Left to itself, the model writes some accents of English in Cyrillic."""
        script = card.language and langcodes.Language.get(card.language).maximize().script
        banned = self.vocabulary.outside(script) if script else []
        return TransducerHead(card, self.encoder, tokenizer, self._predictor, banned)

    def graph(self, card: ConformerCard, network: nn.Module) -> nn.Module:
        merged, head = self.merged(card, network), cast(TransducerHead, Model(self, card).head)
        encoder = LogMelGraph(self.encoder.plain(merged), self.encoder.spectrum, ())
        return TransducerGraphs(encoder, merged.model, head.bans, card.trim_silence)

    @cached_property
    def _predictor(self) -> Predictor:
        decoder = self.checkpoint.network["decoder"]
        placed = light_copy(decoder, decoder.parameters()).to(self.hardware.device)
        return Predictor(placed, self.checkpoint.model.config)
