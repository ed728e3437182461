import pytest
import timm
import torch
from safetensors.torch import save_file
from torchvision import datasets

from tests.vision_ext import image_sets


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    def refuse(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr(datasets.MNIST, "download", refuse)
    for module in (datasets.usps, datasets.svhn):
        monkeypatch.setattr(module, "download_url", refuse)


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    """Settings for an image recipe at tiny size, with every domain in its `data_folder`."""
    return image_sets.RUN | {"data_folder": image_sets.write_all(tmp_path_factory.mktemp("images"))}


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    path = tmp_path_factory.mktemp("backbone") / "model.safetensors"
    torch.manual_seed(0)
    save_file(timm.create_model("test_resnet").state_dict(), path)
    return {"model.backbone": "test_resnet", "model.backbone_weights": path, "model.size": 32}
