import subprocess
import sys

import torch

import speechada
from speechada.training.checkpoints import load_checkpoint
from tests import tiny


def moments(run):
    optimizers = load_checkpoint(run / "checkpoints/adapt.pt")["optimizers"].values()
    return [state["exp_avg"] for each in optimizers for state in each["state"].values()]


def test_two_processes_make_the_update_of_one_and_score_each_utterance_once(tiny_demo, tmp_path):
    settings = tiny_demo | {"model.recogniser.dropout": 0, "pretrain.steps": 0, "adapt.steps": 1}
    settings |= {"adapt.optimizer": "adamw", "adapt.batch_size": 5, "augment.time_masks": 1}
    alone = speechada.train("demo", settings | {"output_folder": tmp_path / "one"})
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    words = ["train", "demo", *tiny.words(settings), f"output_folder={tmp_path / 'two'}"]
    done = subprocess.run(
        [*torchrun, "--nproc-per-node=2", "-m", "speechada", *words], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Model:") == 1 and f"{alone['before']['target_test']:.2f}" in done.stdout
    torch.testing.assert_close(moments(tmp_path / "two"), moments(tmp_path / "one"), rtol=1e-3, atol=1e-6)
