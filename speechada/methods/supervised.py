"""Plain supervised training on either domain or both: pretraining and most baselines."""

from copy import deepcopy
from dataclasses import dataclass

from torch import Tensor, nn

from speechada.methods.passes import mapped, task_losses
from speechada.training.batch import Batch
from speechada.training.method import Method, MethodConfig, Needs, Start
from speechada.training.settings import at_least
from speechada.training.task import Domain


@dataclass
class SupervisedConfig(MethodConfig):
    """Training on labelled items alone. By default they are the source's, as in pretraining."""

    source_weight: float = at_least(0, 1.0)
    target_weight: float = at_least(0, 0.0)

    def build(self, start: Start) -> Method:
        return Supervised(self, start)

    def needs(self) -> dict[Domain, Needs]:
        weights: dict[Domain, float] = {"source": self.source_weight, "target": self.target_weight}
        return {domain: "labels" for domain, weight in weights.items() if weight}


class Supervised(Method):
    """Each domain brings a batch to every update, so a small target is oversampled."""

    def __init__(self, config: SupervisedConfig, start: Start) -> None:
        super().__init__(start)
        self.config = config

    def compute_objectives(self, batches: dict[str, Batch], step: int) -> dict[str, Tensor]:
        return task_losses(self.task, self.model, self.terms(batches))

    def terms(self, batches: dict[str, Batch]) -> dict[str, tuple[float, Batch]]:
        terms = {}
        if "source" in batches:
            terms["source"] = self.config.source_weight, self.task.vary(batches["source"], "source")
        if "target" in batches:
            terms["target"] = self.config.target_weight, self.task.vary(batches["target"], "target")
        return terms


class SupervisedWithMapped(Supervised):
    """Adds the source as a frozen generator maps it: the training sets of the ACAL paper's Table 3."""

    def __init__(self, config: SupervisedConfig, start: Start, generator: nn.Module) -> None:
        super().__init__(config, start)
        self.generator = deepcopy(generator).requires_grad_(False)

    def terms(self, batches: dict[str, Batch]) -> dict[str, tuple[float, Batch]]:
        terms = super().terms(batches)
        return {**terms, "mapped_source": (1.0, mapped(self.generator, terms["source"][1]))}
