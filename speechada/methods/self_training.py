"""Self-training: learn from the model's own confident guesses for the target."""

from dataclasses import dataclass

from torch import Tensor

from speechada.methods.passes import pseudo_labelled, task_losses
from speechada.training.batch import Batch
from speechada.training.method import Method, MethodConfig, Start
from speechada.training.settings import at_least, between


@dataclass
class SelfTrainingConfig(MethodConfig):
    source_weight: float = at_least(0, 1.0)
    target_weight: float = at_least(0, 1.0)
    confidence: float = between(0, 1, 0.0)
    """Guesses below it are not learned from."""

    def build(self, start: Start) -> Method:
        return SelfTraining(self, start)


class SelfTraining(Method):
    """The teacher is the averaged model, if there is one, and hears the target with no augmentation."""

    def __init__(self, config: SelfTrainingConfig, start: Start) -> None:
        super().__init__(start)
        self.config = config

    def compute_objectives(self, batches: dict[str, Batch], step: int) -> dict[str, Tensor]:
        target = pseudo_labelled(self.task, batches["target"], self.result(), self.config.confidence)
        terms = {
            "source": (self.config.source_weight, self.task.vary(batches["source"], "source")),
            "target": (self.config.target_weight, self.task.vary(target, "target")),
        }
        return task_losses(self.task, self.model, terms)
