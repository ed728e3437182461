"""wav2vec2 and its relatives, as a Family."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from speechada.asr.decoding.hypothesis import Hypothesis
from speechada.asr.families.hf_ctc.backbone import Backbone
from speechada.asr.families.hf_ctc.hub import export
from speechada.asr.families.hf_ctc.network import AdaptedLayers
from speechada.asr.families.hf_ctc.settings import HfCtcConfig
from speechada.asr.families.hf_ctc.task import HfCtcTask
from speechada.asr.families.pretrained.family import PretrainedCard, PretrainedFamily
from speechada.asr.features import FrontEnd
from speechada.asr.units import Units
from speechada.audio.augment import AugmentConfig, factors_within
from speechada.corpora.utterance import Utterance
from speechada.methods.logit_discriminator import unwrapped
from speechada.training.batch import Label
from speechada.training.hardware import Hardware
from speechada.training.task import Task


@dataclass
class HfCtcCard(PretrainedCard):
    kind: str = "hugging_face"
    frozen_share: float = HfCtcConfig.frozen_share


class HfCtcFamily(PretrainedFamily[HfCtcCard]):
    card_type = HfCtcCard
    config_type = HfCtcConfig
    group = "wav2vec2"
    defaults = Path(__file__).with_name("defaults.yaml")
    time_stride = 1

    def __init__(self, name: str | None, config: HfCtcConfig | None, hardware: Hardware) -> None:
        super().__init__(name, config, hardware)
        stored = self.stored_card(name) if name else None
        config = config or HfCtcConfig(frozen_share=(stored or HfCtcCard()).frozen_share, rank=1)
        self.backbone = Backbone(name or config.checkpoint, config, hardware)
        checkpoint = self.backbone.checkpoint
        units = Units("phones", "PER") if checkpoint.writes_phones else Units("characters", "WER", folds=True)
        tokens = checkpoint.tokens if name else []
        self.card = replace(stored or HfCtcCard(units=units), tokens=tokens, frozen_share=config.frozen_share)

    @property
    def digest(self) -> str:
        return self.backbone.digest

    def features(self, samples: np.ndarray, warps: Sequence[float] = ()) -> Tensor:
        return self.backbone.hidden(samples, warps)

    def front_end(self, warps: Sequence[float], limits: Sequence[float]) -> FrontEnd:
        def compute(utterance: Utterance, samples: np.ndarray) -> Tensor:
            draw = torch.tensor(random.Random(f"warp/{utterance.id}").random())
            return self.features(samples, warps or [float(factors_within(list(limits), draw))]).half()

        key = [self.backbone.front_digest, self.hardware.precision, list(warps), list(map(float, limits))]
        return FrontEnd(key, compute, by_id=list(limits) != [1, 1])

    def task(self, card: HfCtcCard, augment: AugmentConfig, transcripts: Sequence[Label]) -> Task:
        return HfCtcTask(self.backbone, card.tokens, augment, transcripts)

    def load(self, card: HfCtcCard) -> nn.Module:
        return self._with_summed(self.backbone.new_model(card.tokens), card)

    def write(self, folder: Path, card: HfCtcCard, network: nn.Module) -> None:
        weights = self.backbone.merged(cast(AdaptedLayers, unwrapped(network)[0]))
        export(self.backbone.checkpoint.name, weights, card.tokens, card.units.kind == "phones", folder)
        self._write_summed(folder, network)

    def _search(
        self, card: HfCtcCard, network: nn.Module, inputs: Tensor, lengths: Tensor
    ) -> list[Hypothesis]:
        with self.hardware.autocast():
            return super()._search(card, network, inputs, lengths)
