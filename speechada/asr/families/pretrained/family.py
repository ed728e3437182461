"""What every pretrained family does alike."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, TypeVar

from torch import nn

from speechada.asr.card import FILE, Card, read_card
from speechada.asr.families.family import Family
from speechada.methods.logit_discriminator import Summed, wrapped
from speechada.training.weights import load_weights, save_weights

_SUMMED = "summed.safetensors"


@dataclass
class PretrainedCard(Card):
    moments: list[list[float]] = field(default_factory=list)
    """With `normalise: speaker`, the mean and the spread that each speaker's features are given."""

    @property
    def input_moments(self) -> list[list[float]]:
        return self.moments

    @property
    def beyond_transformers(self) -> bool:
        return bool(self.summed or self.decoding.warps or self.normalise == "speaker")


P = TypeVar("P", bound=PretrainedCard)


class PretrainedFamily(Family[P]):
    pretrained = True
    group: ClassVar[str]
    """Its name in the `model` config group."""
    defaults: ClassVar[Path]
    """The settings that stand in for those of a recipe that was written for another family."""

    @classmethod
    def stored_card(cls, name: str) -> P | None:
        """A stranger's model has none."""
        if not Path(name, FILE).is_file():
            return None
        return read_card(Path(name), {cls.card_type.kind: cls.card_type})  # type: ignore[return-value]

    def _with_summed(self, encoder: nn.Module, card: P) -> nn.Module:
        network = wrapped(encoder, card.summed)
        if card.summed:
            load_weights(_discriminators(network), Path(str(self.name), _SUMMED))
        return network.eval()

    def _write_summed(self, folder: Path, network: nn.Module) -> None:
        if discriminators := _discriminators(network):
            save_weights(discriminators, folder / _SUMMED)


def _discriminators(network: nn.Module) -> nn.ModuleList:
    if not isinstance(network, Summed):
        return nn.ModuleList()
    return _discriminators(network.encoder).append(network.discriminator)
