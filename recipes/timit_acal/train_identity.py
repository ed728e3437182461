"""The same experiment with a loss of its own: a generator should leave speech of its goal's domain alone.

    python recipes/timit_acal/train_identity.py hparams.yaml data_folder=/corpora/TIMIT [key=value ...]

This is CycleGAN's identity loss, weighted by `parts.identity.weight`. It has not been tuned.
"""

import sys
from pathlib import Path

from torch import Tensor

from speechada import extend


@extend.register("identity")
class Identity(extend.Loss):
    weight: float = extend.at_least(0, 1.0)

    def __call__(self, method: extend.Method, batches: dict[str, extend.Batch], step: int) -> Tensor | None:
        if not method.mappings() or "generators" in method.idle_optimizers(step):
            return None
        women = batches["target"]
        change = extend.mapped(method.mappings()["source_to_target"], women).inputs - women.inputs
        return self.weight * women.mean(change.abs().mean(1).sum(1) / women.lengths.to(change.device))


if __name__ == "__main__":
    own = ["use=identity", "output_folder=results/timit/identity"]
    sys.exit(extend.main(["train", *sys.argv[1:2], *own, *sys.argv[2:]], recipe_folder=Path(__file__).parent))
