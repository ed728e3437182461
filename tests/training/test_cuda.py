from copy import deepcopy

import pytest
import torch

import speechada
from speechada.methods.acal import CycleConfig
from speechada.training.method import Start
from speechada.training.settings import Schedule
from tests import tiny

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("source_model_lr", [0, 0.1], ids=["frozen M_S", "trained M_S"])
def test_the_gpu_gives_the_cpus_losses_and_gradients(source_model_lr, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    torch.set_float32_matmul_precision("highest")
    torch.manual_seed(0)
    task = tiny.task(speed=[0.9, 1.1], warp=[0.9, 1.1], time_masks=1)
    config = CycleConfig(generators="warped", source_model_lr=source_model_lr, source_weight=1)
    original = config.build(Start(task, Schedule(), task.new_model(), task.new_model()))
    data = {
        "source": tiny.dataset("source", [23, 17]),
        "target": tiny.dataset("target", [19, 24], [True, False]),
    }
    found = []
    for device in ("cpu", "cuda"):
        method = deepcopy(original).to(device)
        losses = method.compute_objectives({name: tiny.batch(each, device) for name, each in data.items()}, 0)
        sum(losses.values()).backward()
        found.append((losses, [each.grad for each in method.parameters() if each.grad is not None]))
    torch.testing.assert_close(*found, rtol=1e-2, atol=1e-3, check_device=False)


@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
def test_a_model_learns_on_the_gpu_and_runs_on_the_cpu(trained_run, tiny_splits, tmp_path, precision):
    settings = trained_run[1] | {"device": "cuda", "precision": precision, "output_folder": tmp_path}
    results = speechada.train("demo", settings)
    assert results["after"]["target_test"] < results["before"]["target_test"]
    audio = tiny_splits["target_test"][0].audio
    texts = [
        speechada.Recogniser.load(tmp_path / "model", device=d).transcribe(audio) for d in ("cpu", "cuda")
    ]
    assert texts[0] == texts[1]


@pytest.mark.parametrize("method", ["acal", "acal_paper"])
def test_the_paper_model_trains(tiny_demo, tmp_path, method):
    settings = {key: value for key, value in tiny_demo.items() if not key.startswith("model.")}
    settings |= {"model": "paper", "method": method, "device": "cuda", "output_folder": tmp_path}
    assert torch.cuda.get_device_name() in speechada.train("demo", settings)["hardware"]
