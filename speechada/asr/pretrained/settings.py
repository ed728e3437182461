"""The `model` keys of a pretrained recogniser, and the recipe settings that suit one."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speechada.asr.pretrained.naming import DEFAULT, is_hub_name, is_pretrained
from speechada.errors import InputError
from speechada.experiment.overrides import flatten, unquoted
from speechada.experiment.recipes import Recipe, read_recipe
from speechada.training.settings import between, path_field

NAME = "wav2vec2"
_DEFAULTS = Path(__file__).with_name("defaults.yaml")
_TIED_TO_A_MODEL = ("model", "method", "pretrain", "adapt", "augment", "checkpoint_every")


@dataclass
class PretrainedConfig:
    name: str = ""
    checkpoint: str = path_field(DEFAULT, unless=is_hub_name)
    """What a run starts from when it has no `source_model`."""
    frozen_share: float = between(0, 1, 0.25)
    """Of the transformer's layers. Their output is cached, and is what the generators map."""
    rank: int = between(1, 1024, 32)
    """Of the adapter on each linear map of the other layers."""
    mapping_width: int = between(1, 4096, 64)
    text_weight: float = between(0, 2, 0.5)
    """How far pseudo-labels lean to the training transcripts' n-grams. With 0 they are greedy guesses."""


def suited_recipe(recipe: Recipe, overrides: Mapping[str, Any]) -> Recipe:
    """A recipe's schedules are for its own kind of model. With a pretrained one, ours stand in for them."""
    if not _asks_for_pretrained(recipe.settings | dict(overrides)):
        return recipe
    if overrides.get("model", NAME) != NAME:
        raise InputError(
            f"source_model is a pretrained model, which goes with model={NAME}. Leave model= out."
        )
    ours = read_recipe(_DEFAULTS)
    if not _asks_for_pretrained(recipe.settings):
        kept = {
            key: value for key, value in recipe.settings.items() if key.split(".")[0] not in _TIED_TO_A_MODEL
        }
        return Recipe(ours.settings | kept, ours.per_method)
    own = {key: value for key, value in recipe.settings.items() if key not in ("model", "model.name")}
    settings = {key: value for key, value in ours.settings.items() if f"{key}.name" not in own} | own
    per_method = {
        name: {key: value for key, value in flatten(entry) if key not in own}
        for name, entry in ours.per_method.items()
    }
    for name, entry in recipe.per_method.items():
        per_method[name] = per_method.get(name, {}) | dict(flatten(entry))
    return Recipe(settings, per_method)


def _asks_for_pretrained(settings: Mapping[str, Any]) -> bool:
    source = settings.get("source_model")
    return NAME in (settings.get("model"), settings.get("model.name")) or (
        bool(source) and is_pretrained(unquoted(str(source)))
    )
