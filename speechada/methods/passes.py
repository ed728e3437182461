"""Ways to call a network from inside a Method."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import cast

import torch
from torch import Tensor, nn

from speechada.training.batch import Batch, Label, join
from speechada.training.padding import valid_mask
from speechada.training.task import Outputs, Task

Terms = dict[str, tuple[float, Batch]]
"""By the name of a loss, its weight and the batch that a task model is to hear."""


@contextmanager
def frozen(network: nn.Module) -> Iterator[None]:
    """Calls in this block pass gradients to their inputs, but not to the weights, and use no dropout."""
    trainable = [parameter for parameter in network.parameters() if parameter.requires_grad]
    was_training = network.training
    for parameter in trainable:
        parameter.requires_grad_(False)
    network.eval()
    try:
        yield
    finally:
        network.train(was_training)
        for parameter in trainable:
            parameter.requires_grad_(True)


def joined_pass(model: nn.Module, batches: Mapping[str, Batch]) -> dict[str, Outputs]:
    """The model's outputs for several batches from one call, which costs far less than one call each."""
    batches = {name: batch for name, batch in batches.items() if len(batch)}
    if not batches:
        return {}
    whole = join(list(batches.values()))
    logits, lengths = model(whole.inputs, whole.lengths)
    sizes = [len(batch) for batch in batches.values()]
    return dict(zip(batches, map(Outputs, logits.split(sizes), lengths.split(sizes)), strict=True))


def task_loss(task: Task, outputs: Outputs, batch: Batch) -> Tensor:
    """L_task on the items that have labels, of which there must be one."""
    rows = [row for row, label in enumerate(batch.labels) if label is not None]
    if len(rows) < len(batch):
        outputs, batch = Outputs(outputs.logits[rows], outputs.lengths[rows]), batch.select(rows)
    return batch.mean(task.loss(outputs, cast("tuple[Label, ...]", batch.labels)))


def disagreement(first: Outputs, second: Outputs) -> Tensor:
    """The mean over positions of the KL divergence each way, each side teaching the other: `[batch]`."""
    p, q = first.logits.log_softmax(-1), second.logits.log_softmax(-1)
    both_ways = p.detach().exp() * (p.detach() - q) + q.detach().exp() * (q.detach() - p)
    valid = valid_mask(first.lengths, p.shape[1], p.device)
    return (both_ways.sum(-1) * valid).sum(-1) / (2 * valid.sum(-1))


def task_losses(
    task: Task, model: nn.Module, terms: Terms, pairs: Mapping[str, tuple[float, str, str]] | None = None
) -> dict[str, Tensor]:
    """Each term's weight times L_task on its labelled items. Terms with nothing to add are left out.

    `pairs` adds a weighted `disagreement` between two terms that are views of the same items.
    """
    pairs = {name: pair for name, pair in (pairs or {}).items() if pair[0]}
    paired = {name for _, *views in pairs.values() for name in views}
    batches = {
        name: batch if name in paired else batch.labelled()
        for name, (weight, batch) in terms.items()
        if weight or name in paired
    }
    shown = {
        name: task.corrupt(batch) if model.training else batch for name, batch in batches.items() if batch
    }
    heard = joined_pass(model, shown)
    losses = {
        name: terms[name][0] * task_loss(task, outputs, batches[name])
        for name, outputs in heard.items()
        if terms[name][0] and any(label is not None for label in batches[name].labels)
    }
    for name, (weight, first, second) in pairs.items():
        losses[name] = weight * batches[first].mean(disagreement(heard[first], heard[second]))
    return losses


def mapped(generator: nn.Module, batch: Batch) -> Batch:
    return batch.holding(generator(batch.inputs, batch.lengths))


@torch.no_grad()
def pseudo_labelled(
    task: Task, batch: Batch, teacher: nn.Module, threshold: float, generator: nn.Module | None = None
) -> Batch:
    """Give each unlabelled item the teacher's guess, if it is confident enough.

    With a `generator`, the teacher hears the item through it.
    """
    rows = [row for row, label in enumerate(batch.labels) if label is None]
    if not rows:
        return batch
    heard = batch.select(rows) if generator is None else mapped(generator, batch.select(rows))
    with frozen(teacher):
        guesses, confidences = task.pseudo_labels(teacher(heard.inputs, heard.lengths))
    labels = list(batch.labels)
    for row, guess, confidence in zip(rows, guesses, confidences.tolist(), strict=True):
        if confidence >= threshold:
            labels[row] = guess
    return batch.relabelled(labels)
