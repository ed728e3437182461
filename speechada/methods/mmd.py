"""Maximum mean discrepancy, as eq. 5 of the Improved ADDA paper means it."""

from collections.abc import Sequence

import torch
from torch import Tensor

SIGMAS = (1.0, 0.1, 0.01, 0.001, 0.0001)
# A CPU is many times slower at an exponential that underflows.
_NEGLIGIBLE = -30.0


def kernel(first: Tensor, second: Tensor) -> Tensor:
    """The sum over σ of exp(-‖x - y‖² / 2σ): `[m, width]` and `[n, width]` to `[m, n]`."""
    # The narrowest kernel multiplies rounding errors by 5,000, too many for single precision.
    first, second = first.double(), second.double()
    norms = first.square().sum(1, keepdim=True) + second.square().sum(1)
    distances = torch.addmm(norms, first, second.T, alpha=-2).float()
    return torch.stack([(distances / (-2 * s)).clamp(min=_NEGLIGIBLE).exp() for s in SIGMAS]).sum(0)


def squared_mmd(points: Tensor, weights: Tensor, others: Sequence[Sequence[Tensor]] = ()) -> Tensor:
    """These points' part of MMD², which is wᵀKw over them and the `(points, weights)` of `others`.

    One sample's weights sum to 1 and the other's to -1, so the cross term has the factor 2 that the
    printed equation lacks. The parts sum to MMD², and each has its whole gradient by its own points.
    """
    every_point = torch.cat([points.detach(), *(other[0] for other in others)])
    every_weight = torch.cat([weights, *(other[1] for other in others)])
    part = ((kernel(points, every_point) * every_weight).sum(1) * weights).sum()
    # K is symmetric: the gradient through its second argument equals that through its first.
    return 2 * part - part.detach()


def with_free_shares(parts: Sequence[Sequence[Tensor]], freedom: float) -> list[list[Tensor]]:
    """Move the positive sample's class shares towards the negative one's, after Yan et al. (2017).

    `parts` are `(points, weights)`, and a point's class is its largest posterior but the last.
    """
    points, weights = (torch.cat(column).detach() for column in zip(*parts, strict=True))
    classes = points[:, :-1].argmax(1)
    empty = torch.zeros_like(points[0])
    have, want = (empty.index_add(0, classes, (sign * weights).clamp(min=0)) for sign in (1, -1))
    moved = torch.lerp(have, want * (have > 0), freedom)
    factors = moved / moved.sum().clamp(min=1e-9) / have.clamp(min=1e-9)
    changed = torch.where(weights > 0, weights * factors[classes], weights).split([len(p[0]) for p in parts])
    return [[part[0], each] for part, each in zip(parts, changed, strict=True)]
