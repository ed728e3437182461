"""The papers' losses, one utterance and one forward pass at a time, with none of the product's helpers."""

from itertools import groupby

import torch

from tests.tiny import CROP


def call(network, x):
    return network(x[None], torch.tensor([x.shape[-1]]))


def through(x, *generators):
    for generator in generators:
        x = call(generator, x)[0]
    return x


def log_posteriors(model, x):
    return call(model, x).logits[0].log_softmax(-1)


def guess(model, x):
    return tuple(s for s, _ in groupby(log_posteriors(model, x).argmax(-1).tolist()) if s)


def ctc(model, x, y):
    scores = log_posteriors(model, x)
    return torch.nn.functional.ctc_loss(
        scores[:, None], torch.tensor([y], dtype=torch.long), [len(scores)], [len(y)]
    )


def l_task(model, xs, ys, *generators):
    """The mean over all items, where one without a label adds nothing."""
    known = [(x, y) for x, y in zip(xs, ys, strict=True) if y is not None]
    return sum((ctc(model, through(x, *generators), y) for x, y in known), torch.zeros(())) / len(xs)


def probability_real(discriminator, x):
    return discriminator(x.repeat(1, CROP)[None, :, :CROP])[0].sigmoid()


def l_discriminator(discriminator, reals, xs, generator):
    real = sum(probability_real(discriminator, x).log().mean() for x in reals) / len(reals)
    fake = sum((1 - probability_real(discriminator, through(x, generator))).log().mean() for x in xs) / len(
        xs
    )
    return -real - fake


def l_fooling(discriminator, xs, generator):
    return -sum(probability_real(discriminator, through(x, generator)).log().mean() for x in xs) / len(xs)


def l1_cycle(xs, there, back):
    return sum((through(x, there, back) - x).abs().mean() for x in xs) / len(xs)


def gradients(loss, network):
    parameters = list(network.parameters())
    if not (torch.is_tensor(loss) and loss.requires_grad and parameters[0].requires_grad):
        return [torch.zeros_like(each) for each in parameters]
    return list(torch.autograd.grad(loss, parameters, retain_graph=True, materialize_grads=True))
