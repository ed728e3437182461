"""A pretrained model's folder: what transformers reads, and beside it what only speechada reads."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from torch import nn

from speechada.asr.card import FILE, BaseCard, read_card_as, write_card
from speechada.asr.model_folder import save_lexicon
from speechada.asr.pretrained.adapters import AdaptedLayers
from speechada.asr.pretrained.backbone import Backbone
from speechada.asr.pretrained.hub import export
from speechada.asr.pretrained.settings import PretrainedConfig
from speechada.asr.units import Units
from speechada.corpora.lexicon import Lexicon
from speechada.files import atomic
from speechada.methods.logit_discriminator import Summed, unwrapped, wrapped
from speechada.training.settings import one_of
from speechada.training.weights import load_weights, save_weights

_SUMMED = "summed.safetensors"


@dataclass
class PretrainedCard(BaseCard):
    kind: str = one_of("hugging_face")
    frozen_share: float = PretrainedConfig.frozen_share
    moments: list[list[float]] = field(default_factory=list)
    """With `normalise: speaker`, the mean and the spread that each speaker's hidden frames are given."""

    @property
    def beyond_transformers(self) -> bool:
        return bool(self.summed or self.decoding.warps or self.normalise == "speaker")


def stored_card(name: str) -> PretrainedCard | None:
    return read_card_as(PretrainedCard, Path(name)) if Path(name, FILE).is_file() else None


def card_of(backbone: Backbone) -> PretrainedCard:
    """The one in its folder or, for a stranger's model, one made from its tokenizer."""
    checkpoint = backbone.checkpoint
    units = Units("phones", "PER") if checkpoint.writes_phones else Units("characters", "WER", folds=True)
    card = stored_card(checkpoint.name) or PretrainedCard(units=units)
    return replace(card, tokens=checkpoint.tokens, frozen_share=backbone.config.frozen_share)


def load_network(backbone: Backbone, card: PretrainedCard) -> nn.Module:
    network = wrapped(backbone.new_model(card.tokens), card.summed)
    if card.summed:
        load_weights(_discriminators(network), Path(backbone.checkpoint.name, _SUMMED))
    return network.eval()


def save_model(
    folder: Path, backbone: Backbone, card: PretrainedCard, network: nn.Module, lexicon: Lexicon | None
) -> None:
    encoder, summed = unwrapped(network)
    with atomic(folder) as scratch:
        weights = backbone.merged(cast(AdaptedLayers, encoder))
        export(backbone.checkpoint.name, weights, card.tokens, card.units.kind == "phones", scratch)
        write_card(replace(card, summed=summed), scratch)
        save_lexicon(scratch, lexicon)
        if summed:
            save_weights(_discriminators(network), scratch / _SUMMED)


def _discriminators(network: nn.Module) -> nn.ModuleList:
    if not isinstance(network, Summed):
        return nn.ModuleList()
    return _discriminators(network.encoder).append(network.discriminator)
