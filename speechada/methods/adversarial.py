"""The GAN losses of one discriminator (eq. 2 and 3 of the ACAL paper)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from speechada.methods.passes import frozen
from speechada.training.batch import Batch
from speechada.training.task import Task


def gan_losses(
    task: Task, discriminator: nn.Module, real: Batch, fake: Batch, penalty: float = 0.0
) -> tuple[Tensor, Tensor]:
    """The discriminator's loss and the generator's, as means over the bands. Each trains only its own.

    The generator minimises -log D(G(x)) and not log(1 - D(G(x))), whose gradient vanishes just when
    the generator is losing. `penalty` weighs the discriminator's squared gradient at real items (R1).
    """
    real_view, fake_view = task.discriminator_view(real), task.discriminator_view(fake)
    if penalty:
        real_view = real_view.detach().requires_grad_()
    on_real, on_fake = discriminator(torch.cat([real_view, fake_view.detach()])).split([len(real), len(fake)])
    with frozen(discriminator):
        fooled = discriminator(fake_view)
    # -log D is softplus(-logit), and -log(1 - D) is softplus(logit).
    judging = real.mean(softplus(-on_real).mean(1)) + fake.mean(softplus(on_fake).mean(1))
    if penalty:
        (slope,) = torch.autograd.grad(on_real.mean(1).sum(), real_view, create_graph=True)
        judging = judging + penalty * real.mean(slope.square().flatten(1).sum(1))
    return judging, fake.mean(softplus(-fooled).mean(1))
