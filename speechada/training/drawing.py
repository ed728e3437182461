"""The contract of a generator that has learned a distribution of mappings, and draws one for each item."""

from abc import ABC, abstractmethod

from torch import nn

from speechada.training.batch import Batch


class Drawing(nn.Module, ABC):
    """Called like any generator, it applies its typical mapping. Its draws come from the items' streams."""

    def measure(self, target: Batch) -> None:
        """Take from a sample of the target what needs no training."""

    @abstractmethod
    def draw(self, batch: Batch) -> Batch:
        """Each item under a mapping of its own, differentiable in the distribution."""

    @abstractmethod
    def lesson(self, batch: Batch, broad_share: float) -> Batch:
        """The same for a task model to learn from, and more varied than the distribution that was fitted."""

    def as_judged(self, batch: Batch) -> Batch:
        """For a discriminator, without what no mapping could change and it would only win by."""
        return batch
