"""Whisper: a log-mel encoder with its decoder and subwords, or with a CTC head and an alphabet."""

import hashlib
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import nn

from speechada.asr.model.decoding.settings import DecodingConfig
from speechada.asr.model.encoders.whisper import WhisperEncoder
from speechada.asr.model.families.family import Offer, Opening
from speechada.asr.model.families.pretrained import PretrainedFamily
from speechada.asr.model.graphs.whisper import WhisperGraph
from speechada.asr.model.heads.attention.decoder import FrozenDecoder
from speechada.asr.model.heads.attention.head import AttentionHead
from speechada.asr.model.heads.attention.languages import UNSPACED, all_codes, whisper_code
from speechada.asr.model.heads.attention.search import language_probs
from speechada.asr.model.heads.attention.vocabulary import WhisperVocabulary
from speechada.asr.model.heads.ctc import CtcHead
from speechada.asr.model.heads.head import Head
from speechada.asr.model.hub.checkpoint import save_pretrained
from speechada.asr.model.hub.whisper import WhisperCheckpoint
from speechada.asr.model.settings import WhisperCard, WhisperConfig
from speechada.asr.model.tokenizers import Alphabet, Subwords, Tokenizer
from speechada.asr.units import Units
from speechada.errors import InputError

_BEAM = 4
_LIKELY_PROMPTS = 5


class WhisperFamily(PretrainedFamily[WhisperCard]):
    NAME = "whisper"
    model_types = ("whisper",)
    card_type = WhisperCard
    config_type = WhisperConfig
    checkpoint_type = WhisperCheckpoint
    encoder_type = WhisperEncoder
    defaults = Path(__file__).with_suffix(".yaml")

    encoder: WhisperEncoder

    def __init__(self, name: str | None, opening: Opening) -> None:
        super().__init__(name, opening)
        if name and not self._stored and self.checkpoint.tokenizer:
            generation = self.vocabulary.generation
            self.card.decoding = self.card.decoding.with_beam(generation.beam or _BEAM)
            self._choose_prompt(generation.language, [])

    @classmethod
    def trained_head(cls, config: WhisperConfig, name: str | None) -> type[Head]:
        card = cls.stored_card(name) if name else None
        has_ctc = name is None or bool(card and card.head == "ctc")
        if has_ctc and config.head == "decoder":
            raise InputError("model.head=decoder cannot be had: the model has a CTC head, or writes phones.")
        return CtcHead if has_ctc or config.head == "ctc" else AttentionHead

    @classmethod
    def exports(cls, card: WhisperCard) -> tuple[str, ...]:
        return ("onnx",) if card.head == "ctc" else ("transformers", "faster-whisper", "whisper.cpp", "peft")

    def first_card(self) -> WhisperCard:
        units = Units("characters", "WER", folds=True, numbers="en")
        head = "decoder" if self.name else "ctc"
        return WhisperCard(head=head, units=units, decoding=DecodingConfig(_BEAM), short_window=False)

    def tokenizer(self, card: WhisperCard) -> Tokenizer:
        if card.head == "ctc":
            return Alphabet(card)
        lead = "" if card.language in UNSPACED and not card.foreign else " "
        return Subwords(card, self.vocabulary, self.config.style == "auto" and not card.foreign, lead)

    def head(self, card: WhisperCard, tokenizer: Any) -> Head:
        if card.head == "ctc":
            return CtcHead(card, self.encoder, tokenizer)
        return AttentionHead(card, self.encoder, tokenizer, self._decoder, self.config.rehearsal)

    def for_training(self, card: WhisperCard) -> WhisperCard:
        return replace(card, head="ctc") if self.config.head == "ctc" else card

    def extend(self, network: Any, source: WhisperCard, adapted: WhisperCard) -> nn.Module:
        if source.head == adapted.head:
            return super().extend(network, source, adapted)
        new = self.encoder.under_output(deepcopy(network.encoder), len(adapted.tokens) + 1)
        return new.to(self.hardware.device)

    def graph(self, card: WhisperCard, network: nn.Module) -> nn.Module:
        return WhisperGraph(self.merged(card, network), self.encoder.spectrum, card.decoding.warps)

    def transformers_model(self, checkpoint: WhisperCheckpoint) -> nn.Module:
        return checkpoint.model

    def save_processor(self, checkpoint: WhisperCheckpoint, folder: Path) -> None:
        """With the generation config, which holds the prompt."""
        generation = checkpoint.model.generation_config
        save_pretrained([checkpoint.extractor, checkpoint.tokenizer, generation], folder)

    def offer(self) -> Offer:
        if self.card.head == "ctc":
            return Offer()
        unknown = {"language": "und", "metric": "CER", "model.style": "transcripts"}
        return Offer(unknown, {"model.head": "ctc"} if self.config.head == "auto" else None)

    def notes(self, card: WhisperCard) -> list[str]:
        if card.head == "ctc":
            return ["Whisper's encoder has a CTC head here, so the model exports to ONNX alone."]
        lead = "Whisper does not know this language, and" if card.foreign else "Whisper"
        return [f"{lead} is told that the language is {card.language}.", *super().notes(card)]

    def knows_language(self, language: str | None) -> bool | None:
        if self.card.foreign:
            return False
        return True if language and self.card.language == "en" else None

    def set_language(self, language: str | None, sample: Sequence[np.ndarray]) -> list[WhisperCard]:
        begun = self.opening.begun if isinstance(self.opening.begun, WhisperCard) else None
        if begun and not begun.foreign:
            language = language or begun.language
        likely = self._choose_prompt(language, sample)
        if likely and begun:
            self.card = replace(self.card, language=begun.language)
            return []
        return [replace(self.card, language=code) for code in likely]

    @cached_property
    def vocabulary(self) -> WhisperVocabulary:
        return self.checkpoint.vocabulary()

    @cached_property
    def _decoder(self) -> FrozenDecoder:
        return FrozenDecoder(self.checkpoint.network["decoder"], self.hardware, self.config.int8)

    def _choose_prompt(self, language: str | None, sample: Sequence[np.ndarray]) -> list[str]:
        """Returns, for a language that Whisper does not know, those that it sounds like."""
        if self.card.head == "ctc" or (language is None and self.card.language):
            return []
        code = language and whisper_code(language, list(self.vocabulary.languages) or ["en"])
        foreign = bool(language) and not code
        if foreign and self.card.foreign:
            return []
        if foreign and not sample:
            raise InputError(
                f"{self.origin} does not know the language {language!r}. "
                "Leave it out, or adapt the model first."
            )
        if foreign and not self.vocabulary.languages and whisper_code(str(language), all_codes()):
            raise InputError(
                f"{self.origin} knows only English. For language={language}, use a multilingual model."
            )
        likely = []
        if not code and sample:
            ranked = self._ranked_languages(sample) if self.vocabulary.languages else ["en"]
            # A model that was tuned to one prompt may suit it best, whatever the speech sounds like.
            likely = list(dict.fromkeys(filter(None, [self.card.language, *ranked[:_LIKELY_PROMPTS]])))
            code = likely[0]
        if code:
            metric = "CER" if foreign or code in UNSPACED else "WER"
            units = replace(self.card.units, metric=metric, numbers=None if foreign else code)
            self.card = replace(self.card, language=code, foreign=foreign, units=units)
        return likely if foreign else []

    @torch.no_grad()
    def _ranked_languages(self, sample: Sequence[np.ndarray]) -> list[str]:
        """Each candidate of one `adapt` asks again, so the answer is kept beside the weights."""
        key = self.digest, hashlib.sha256(b"".join(each.tobytes() for each in sample)).digest()
        if key not in self.opening.loaded:
            network = cast(AttentionHead, self.model().head).new_network().to(self.hardware.device).eval()
            probs = torch.zeros(len(self.vocabulary.languages))
            for samples in sample:
                mels = self.encoder.features(samples)[None].float().to(self.hardware.device)
                with self.hardware.autocast():
                    cache = network.encode(mels, torch.tensor([mels.shape[-1]]), self.card.short_window)
                    probs += language_probs(self.vocabulary, network, cache)[0].cpu()
            codes = list(self.vocabulary.languages)
            self.opening.loaded[key] = [codes[place] for place in probs.argsort(descending=True).tolist()]
        return self.opening.loaded[key]
