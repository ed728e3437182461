"""The settings of one stage of training, and the means to state a setting's range."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

from speechada.errors import InputError


def checked(default: Any, test: Callable[[Any], bool], wanted: str) -> Any:
    """A dataclass field whose value must pass `test` once the configuration is complete."""
    metadata = {"test": test, "wanted": wanted}
    if isinstance(default, list):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def at_least(low: float, default: Any) -> Any:
    """A field that takes finite numbers from `low` up."""
    return checked(default, lambda value: low <= value < math.inf, f"at least {low}")


def between(low: float, high: float, default: Any) -> Any:
    """A field that takes numbers from `low` to `high`, both included."""
    return checked(default, lambda value: low <= value <= high, f"between {low} and {high}")


def one_of(*choices: Any) -> Any:
    """A field that takes one of `choices`; the first is its default."""
    names = ", ".join("null" if choice is None else str(choice) for choice in choices)
    return checked(choices[0], lambda value: value in choices, f"one of {names}")


def path_field(default: str | None = None, unless: Callable[[str], bool] = lambda _: False) -> Any:
    """A path, `unless` it is a name. It is made absolute, so that a run means the same from any folder."""
    return field(default=default, metadata={"is_name": unless})


def check_fields(config: Any, prefix: str = "") -> None:
    """Test every field of a nested dataclass, and make its paths absolute."""
    for each in fields(config):
        value = getattr(config, each.name)
        if is_dataclass(value):
            check_fields(value, f"{prefix}{each.name}.")
        elif isinstance(value, dict):
            for name in filter(lambda name: is_dataclass(value[name]), value):
                check_fields(value[name], f"{prefix}{each.name}.{name}.")
        elif "is_name" in each.metadata and value is not None and not each.metadata["is_name"](value):
            setattr(config, each.name, str(Path(value).expanduser().resolve()))
        elif "test" in each.metadata and not each.metadata["test"](value):
            raise InputError(f"{prefix}{each.name} is {value}, but must be {each.metadata['wanted']}.")


@dataclass
class Schedule:
    steps: int = at_least(0, 1000)
    batch_size: int = between(1, 65536, 8)
    """Source items in one update, over all processes and accumulated passes."""
    target_batch_size: int = between(1, 65536, 4)
    labelled_repeats: int = between(1, 100, 1)
    """Where a domain has both, a labelled item is drawn this many times as often as an unlabelled one."""
    optimizer: str = one_of("adamw", "muon")
    """Of the task models. Generators and discriminators always have Adam."""
    lr: float = at_least(0, 1e-3)
    momentum: float = between(0, 0.999, 0.9)
    """AdamW's first beta."""
    weight_decay: float = at_least(0, 0.01)
    warmup: float = between(0, 1, 0.05)
    """The share of the steps over which every learning rate rises to its peak."""
    final_lr: float = between(0, 1, 0.02)
    """The share of its peak to which every rate then falls, along a cosine."""
    clip: float = at_least(0, 5.0)
    """The largest gradient norm of each optimiser; 0 turns clipping off."""
    averaging: float = between(0, 0.99999, 0.0)
    """The decay of a moving average of the model's weights, which becomes the result; 0 turns it off."""
    validations: int = at_least(1, 10)

    def lr_scale(self, step: int) -> float:
        """The share of the peak rate for the update that follows `step` finished ones."""
        rising = math.ceil(self.warmup * self.steps)
        if step < rising:
            return (step + 1) / rising
        fallen = (step - rising) / max(1, self.steps - rising)
        return self.final_lr + (1 - self.final_lr) * (1 + math.cos(math.pi * fallen)) / 2

    def validates_after(self, step: int) -> bool:
        """Evenly spread, with one after the last step."""
        return step * self.validations // self.steps > (step - 1) * self.validations // self.steps
