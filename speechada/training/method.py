"""The Method contract: networks, their optimisers, and the losses of one update."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
from torch import Tensor, nn

from speechada.training.batch import Batch
from speechada.training.muon import Muon
from speechada.training.settings import Schedule, one_of
from speechada.training.task import Domain, Task

Needs = Literal["inputs", "labels"]


@dataclass(frozen=True)
class Start:
    """What every Method starts from. It copies the models that it trains."""

    task: Task
    schedule: Schedule
    model: nn.Module
    """The first weights of the target model."""
    source_model: nn.Module


@dataclass
class MethodConfig:
    """A method's settings, which are the `method.*` keys. Choose a registered subclass with `method=NAME`."""

    IS_BASELINE: ClassVar[bool] = True
    """A comparison measures each row against the best of its baselines."""
    NEEDS_POSITION_LOGITS: ClassVar[bool] = False
    """Whether it reads a task model's logits without a label, which a model with a decoder does not give."""

    name: str = ""
    start: str = one_of("source", "target", "random")
    """The target model starts as the source model, as one pretrained on the target, or at random."""

    def build(self, start: Start) -> "Method":
        """The method, with its networks newly made."""
        raise NotImplementedError

    def needs(self) -> dict[Domain, Needs]:
        """The domains that the method draws batches from, and whether their items must have labels."""
        return {"source": "labels", "target": "inputs"}


class Method(nn.Module, ABC):
    """One way to turn a source model into a target model.

    The Trainer backpropagates the sum of `compute_objectives` once and then steps every optimiser.
    Adversaries therefore move at the same time, and each loss must reach only the weights that it is
    meant to train: detach what it should not, or call a network through `frozen`.
    """

    LOSS_NAMES: ClassVar[Mapping[str, str]] = {}
    """What TensorBoard calls some of the losses, in the notation of the method's paper."""

    def __init__(self, start: Start) -> None:
        super().__init__()
        self.task = start.task
        self.schedule = start.schedule
        self.model = deepcopy(start.model)
        self.averaged = deepcopy(start.model).requires_grad_(False) if start.schedule.averaging else None

    @abstractmethod
    def compute_objectives(self, batches: dict[str, Batch], step: int) -> dict[str, Tensor]:
        """The named, weighted losses of one update.

        `batches` has the domains that the config `needs`. `step` counts the finished updates.
        """

    def init_optimizers(self) -> dict[str, torch.optim.Optimizer]:
        """Optimisers at their peak rates. The Trainer applies the schedule, and clips each on its own."""
        return {"model": self.task_optimizer(self.model)}

    def idle_optimizers(self, step: int) -> set[str]:
        """Those that sit this update out. No loss of the update may reach their weights."""
        return set()

    def share_of_peak_rate(self, optimizer: str, step: int) -> float:
        """The share of its peak rate that an optimiser has in this update."""
        return self.schedule.lr_scale(step)

    def result(self) -> nn.Module:
        """The task model that is validated and handed back."""
        return self.model if self.averaged is None else self.averaged

    def mappings(self) -> dict[str, nn.Module]:
        """The generators to keep beside the result, as `source_to_target` and `target_to_source`."""
        return {}

    def describe(self) -> dict[str, str]:
        """What is trained, for the first lines of a run's log."""
        counts = {name: parameter_count(network) for name, network in self.named_children()}
        trained = [f"{name} ({count:,} parameters)" for name, count in counts.items() if count]
        generators = sorted({generator_name(each) for each in self.mappings().values()})
        return {"networks": ", ".join(trained), "generators": " and ".join(generators) or "none"}

    def on_fit_start(self, coming: Iterator[dict[str, Batch]]) -> None:
        """Called in eval mode before the first update, with each step's batches, whole, to read ahead in."""

    def on_fit_batch_end(self, step: int) -> None:
        """Called after the optimisers have made update number `step`, counted from 1."""
        if self.averaged is not None:
            # A short memory at first, or the average would cling to the starting weights.
            rate = max(1 - self.schedule.averaging, 9 / (8 + step))
            with torch.no_grad():
                torch._foreach_lerp_(list(self.averaged.parameters()), list(self.model.parameters()), rate)
                for kept, current in zip(self.averaged.buffers(), self.model.buffers(), strict=True):
                    kept.copy_(current)

    def task_optimizer(self, model: nn.Module, scale: float = 1.0) -> torch.optim.Optimizer:
        """The optimiser of a task model, at `scale` times the schedule's rate."""
        rate, decay = self.schedule.lr * scale, self.schedule.weight_decay
        if self.schedule.optimizer == "muon":
            return Muon(model, rate, decay)
        betas = self.schedule.momentum, 0.999
        return torch.optim.AdamW(model.parameters(), rate, betas, weight_decay=decay, fused=True)


class CoupledMethod(Method):
    """A method with a loss that is no sum over items, so that each share of a step must know the others.

    When a step has several shares, the Trainer first surveys them all, with the random numbers that
    they will have again.
    """

    @abstractmethod
    def survey(self, batches: dict[str, Batch]) -> list[Tensor]:
        """What the other shares need to know of this one. It is called without gradients."""

    @abstractmethod
    def compute_objectives(
        self, batches: dict[str, Batch], step: int, others: Sequence[list[Tensor]] = ()
    ) -> dict[str, Tensor]:
        """`others` holds the survey of every other share."""


def parameter_count(*networks: nn.Module) -> int:
    """Of the weights that are trained. One that two networks share counts once."""
    return sum(each.numel() for each in nn.ModuleList(networks).parameters() if each.requires_grad)


def generator_name(generator: nn.Module) -> str:
    """Its kind, and what that means if it has a `summary`."""
    summary = getattr(generator, "summary", None)
    return f"{generator.kind}, {summary}" if summary else str(generator.kind)
