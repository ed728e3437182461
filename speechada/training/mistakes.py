"""Slips in a method or a loss that PyTorch would report obscurely, or that would train nothing in silence."""

import logging
from collections.abc import Collection, Iterable, Mapping

from torch import Tensor, nn
from torch.optim import Optimizer

from speechada.errors import InputError

logger = logging.getLogger(__name__)


class Mistakes:
    def __init__(self, method: nn.Module, optimizers: Iterable[Optimizer], extras: Collection[str]) -> None:
        self._name = type(method).__name__
        owned = {
            id(weight) for each in optimizers for group in each.param_groups for weight in group["params"]
        }
        self._unowned = {
            name: weight
            for name, weight in method.named_parameters()
            if weight.requires_grad and id(weight) not in owned
        }
        self._untried = {f"parts/{name}" for name in extras}

    def check_objectives(self, losses: object) -> None:
        if not isinstance(losses, dict):
            raise InputError(
                f'{self._name}.compute_objectives must return named losses, such as {{"ctc": loss}}, '
                f"and gave a {type(losses).__name__}."
            )

    def check_losses(self, losses: Mapping[str, object]) -> None:
        for name, loss in losses.items():
            if not isinstance(loss, Tensor) or loss.ndim:
                given = (
                    f"has the shape {list(loss.shape)}" if isinstance(loss, Tensor) else f"is {loss!r:.40}"
                )
                raise InputError(f"The loss {name} must be a scalar tensor, but {given}. Use batch.mean.")
            if name in self._untried and not loss.requires_grad:
                logger.warning("The loss %s has no gradient, so it trains nothing.", name)
            self._untried.discard(name)

    def check_gradients(self) -> None:
        if reached := [name for name, weight in self._unowned.items() if weight.grad is not None]:
            networks = ", ".join(dict.fromkeys(name.split(".")[0] for name in reached))
            logger.warning(
                "A loss reaches %s, but %s.init_optimizers leaves it out, so it is not trained.",
                networks,
                self._name,
            )
            self._unowned = {}
