"""Adam's first moments at the end of a stage, which show its gradients. No finished checkpoint has them.

Run as a script, this is the `speechada` command, with the moments recorded.
"""

import sys

import torch

from speechada.cli.main import main
from speechada.training.trainer import Trainer

_FIT = Trainer.fit


def recording_fit(trainer):
    """Stands in for `Trainer.fit`."""
    state = _FIT(trainer)
    if trainer.workplace.processes.writes:
        states = [each for optimizer in trainer.optimizers.values() for each in optimizer.state.values()]
        moments = [each["exp_avg"].flatten() for each in states]
        torch.save(moments, trainer.workplace.folder.path / f"{trainer.stage}_moments.pt")
    return state


def moments(run):
    return torch.cat(torch.load(run / "adapt_moments.pt"))


if __name__ == "__main__":
    Trainer.fit = recording_fit
    sys.exit(main(sys.argv[1:]))
