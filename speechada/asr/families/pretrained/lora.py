"""Low-rank adapters on frozen linear maps, which all copies of a model share."""

import torch
from torch import Tensor, nn


class Shared:
    """A frozen linear map that is no part of any module, so it is never copied, averaged or saved."""

    def __init__(self, linear: nn.Linear, device: torch.device, dtype: torch.dtype) -> None:
        self.exact = linear.weight
        # Cast once: autocast would do it in every pass.
        self.weight, self.bias = linear.weight.to(device, dtype), linear.bias.to(device, dtype)

    def __deepcopy__(self, _: object) -> "Shared":
        return self


class LowRank(nn.Module):
    """LoRA (Hu et al., 2022): a shared map plus a change of low rank, which starts at zero."""

    def __init__(self, shared: Shared, rank: int) -> None:
        super().__init__()
        self.shared = shared
        outputs, inputs = shared.weight.shape
        self.down = nn.Linear(inputs, rank, bias=False)
        self.up = nn.Linear(rank, outputs, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, frames: Tensor) -> Tensor:
        rows = frames.flatten(0, -2).to(self.shared.weight.dtype)
        frozen = nn.functional.linear(rows, self.shared.weight, self.shared.bias)
        return frozen.addmm_(self.down(rows), self.up.weight.T.to(rows.dtype)).unflatten(0, frames.shape[:-1])

    def merged(self) -> Tensor:
        return self.shared.exact.cpu() + self.up.weight.cpu() @ self.down.weight.cpu()
