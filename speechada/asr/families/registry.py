"""The families, and which of them a model or a config belongs to."""

import os
from pathlib import Path
from typing import Any

from speechada.asr.card import Card, read_card
from speechada.asr.families.family import Family
from speechada.asr.families.hf_ctc.family import HfCtcFamily
from speechada.asr.families.pretrained.family import PretrainedFamily
from speechada.asr.families.pretrained.naming import is_pretrained
from speechada.asr.families.resnet_bigru.family import ResNetFamily
from speechada.training.hardware import Hardware

FAMILIES: dict[str, type[Family[Any]]] = {"model_family": ResNetFamily, "pretrained_family": HfCtcFamily}
"""By the name under which the files of the `model` config group find their schema."""

PRETRAINED = [family for family in FAMILIES.values() if issubclass(family, PretrainedFamily)]


def family_of(name: str) -> type[Family[Any]]:
    """Of a model folder, or a Hugging Face name or folder."""
    if is_pretrained(name):
        return HfCtcFamily
    card = read_any_card(Path(name))
    return next(family for family in FAMILIES.values() if isinstance(card, family.card_type))


def family_for(config: object) -> type[Family[Any]]:
    """Of a run's `model` keys."""
    return next(family for family in FAMILIES.values() if isinstance(config, family.config_type))


def open_model(path: str | os.PathLike[str], hardware: Hardware) -> Family[Any]:
    name = Path(path).expanduser().as_posix()
    return family_of(name)(name, None, hardware)


def read_any_card(folder: Path) -> Card:
    return read_card(folder, {family.card_type.kind: family.card_type for family in FAMILIES.values()})
