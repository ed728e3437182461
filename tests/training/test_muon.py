from copy import deepcopy

import pytest
import torch

from speechada.training.muon import Muon, orthogonalised
from tests import tiny


@pytest.mark.parametrize("shape", [(12, 40), (40, 12)])
def test_orthogonalising_keeps_the_singular_vectors_and_levels_the_values(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    core = left.T @ orthogonalised(left * torch.logspace(0, 1.5, 12) @ right) @ right.T
    assert core.diag().min() > 0.6 and core.diag().max() < 1.25
    assert (core - core.diag().diag()).abs().max() < 0.1


def test_hidden_matrices_move_as_in_torchs_muon_and_the_rest_as_in_adamw():
    torch.manual_seed(0)
    ours = torch.nn.Sequential(torch.nn.Linear(24, 8), torch.nn.Linear(8, 3))
    theirs, start = deepcopy(ours), deepcopy(ours)
    hidden, *rest = theirs.parameters()
    optimizers = [
        Muon(ours, 0.01, 0.1),
        torch.optim.Muon([hidden], 0.01, 0.1, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, 0.01, weight_decay=0.1),
    ]
    for _ in range(3):
        for mine, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (hidden - start[0].weight).norm() > 20 * (hidden - ours[0].weight).norm()
    torch.testing.assert_close(list(ours.parameters())[1:], rest)


def test_the_recognisers_output_layer_and_norms_are_left_to_adamw():
    model = tiny.task().new_model()
    matrices = {id(each) for each in Muon(model, 0.01, 0).param_groups[1]["params"]}
    names = {name for name, each in model.named_parameters() if id(each) in matrices}
    assert {"convolutions.0.conv.weight", "grus.1.reverse.weight_hh_l0", "dense.0.weight"} <= names
    assert not [name for name in names if "output" in name or "norm" in name or "bias" in name]
