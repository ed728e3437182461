"""An experiment on a pretrained recogniser."""

import hashlib
import json
import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from speechada.asr.card import BaseCard
from speechada.asr.ctc_experiment import CtcExperiment
from speechada.asr.features import FrontEnd
from speechada.asr.normalising import Normaliser, pooled_moments
from speechada.asr.pretrained.backbone import Backbone
from speechada.asr.pretrained.folder import PretrainedCard, card_of, load_network, save_model
from speechada.asr.pretrained.task import PretrainedTask
from speechada.asr.schema import SpeechConfig
from speechada.asr.split import Split
from speechada.audio.augment import AugmentConfig, factors_within
from speechada.corpora.utterance import Utterance
from speechada.errors import InputError
from speechada.experiment.experiment import Role
from speechada.files import write_json
from speechada.training.batch import Label
from speechada.training.task import Task
from speechada.training.trainer import Workplace, seed_torch


class PretrainedExperiment(CtcExperiment):
    time_stride = 1

    def __init__(self, config: SpeechConfig, workplace: Workplace) -> None:
        if config.augment.warp != [1, 1]:
            raise InputError(
                "augment.warp needs spectrograms, and a pretrained model's lower layers are computed once. "
                "Use augment.source_warp, which gives each source utterance one warp."
            )
        with workplace.processes.first_goes_first():
            self.backbone = Backbone(
                config.source_model or config.model.checkpoint, config.model, workplace.hardware
            )
        super().__init__(config, workplace, card_of(self.backbone) if config.source_model else None)
        adapted = cast(PretrainedCard, self.cards["adapted"])
        if adapted.normalise == "speaker" and not adapted.moments:
            features = self.splits["source_train"].features
            adapted.moments = pooled_moments(features[item] for item in range(len(features.lengths)))
        if adapted.beyond_transformers or getattr(config.method, "sum_logits", False):
            self.notes.append(
                "transformers leaves out this model's warp search, speaker normalisation or summed logits."
            )

    def task(self, role: Role) -> Task:
        tokens = self.cards[role].tokens
        if role == "source":
            return PretrainedTask(self.backbone, tokens, AugmentConfig(), [])
        labels = [*self.training_set("source", role).labels, *self.training_set("target", role).labels]
        return PretrainedTask(self.backbone, tokens, self.config.augment, list(filter(None, labels)))

    def load_source(self, folder: Path) -> nn.Module:
        seed_torch(f"{self.config.seed}/adapters")
        return load_network(self.backbone, cast(PretrainedCard, self.cards["source"]))

    def save(self, model: nn.Module, mappings: Mapping[str, nn.Module], folder: Path, role: Role) -> None:
        """The generators map hidden frames, which nobody can hear, so they are not kept."""
        save_model(folder, self.backbone, cast(PretrainedCard, self.cards[role]), model, self.lexicon)

    def illustrate(
        self, models: Mapping[Role, nn.Module], mappings: Mapping[str, nn.Module], folder: Path
    ) -> None:
        return

    def _new_card(self) -> BaseCard:
        return PretrainedCard(frozen_share=self.config.model.frozen_share)

    def _source_digest(self) -> str:
        return self.backbone.digest

    def _front_end(self, split: str, warps: Sequence[float] = ()) -> FrontEnd:
        limits = self.config.augment.source_warp if split == "source_train" else [1.0, 1.0]

        def compute(utterance: Utterance, samples: np.ndarray) -> Tensor:
            draw = torch.tensor(random.Random(f"warp/{utterance.id}").random())
            return self.backbone.hidden(samples, warps or [float(factors_within(limits, draw))]).half()

        key = [
            self.backbone.front_digest,
            self.workplace.hardware.precision,
            list(warps),
            list(map(float, limits)),
        ]
        return FrontEnd(key, compute, by_id=limits != [1, 1])

    def _normaliser(self, split: Split, card: BaseCard) -> Normaliser:
        return split.normaliser(card.normalise, cast(PretrainedCard, card).moments)

    def _decode(self, model: nn.Module, split: str, items: Sequence[int], role: Role) -> list[Label]:
        card = self.cards[role]
        # Every run of a comparison starts by decoding with the same untouched model, which takes minutes.
        key = [self.backbone.digest, self.splits[split].features.key, asdict(card), list(items)]
        path = self.cache / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]}.labels.json"
        trains = self.config.method.needs() or self.config.train_on
        unchanged = role == "source" or (not trains and card == self.cards["source"])
        untouched = unchanged and bool(self.config.source_model) and not card.summed
        if untouched:
            with suppress(FileNotFoundError, json.JSONDecodeError):
                return [tuple(label) for label in json.loads(path.read_text(encoding="utf-8"))]
        data = self.splits[split]
        if card.decoding.warps:
            data = Split(
                data.utterances, data.transcripts, self._features(split, data.utterances, card.decoding.warps)
            )
        with self.workplace.hardware.autocast():
            labels = self._decode_split(model, data, items, card, None)
        if untouched:
            write_json(path, labels)
        return labels
