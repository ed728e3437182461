"""A GPU that is simulated on the CPU.

A tensor that is sent to it keeps its values, and its storage is marked. It reports the GPU as its device,
and what a real GPU refuses is refused. Unlike with meta tensors, decoding and pseudo-labels can be read back.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

CPU = torch.device("cpu")
MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "ctc_loss", "expand_as", "view_as"}
INDEXING = {"__getitem__", "__setitem__"}


class WrongDeviceError(AssertionError):
    pass


def is_sent(tensor):
    return getattr(tensor.untyped_storage(), "sent", False)


def tensors_in(*values):
    found = []
    for value in values:
        if isinstance(value, Tensor):
            found.append(value)
        elif isinstance(value, (list, tuple)):
            found += tensors_in(*value)
    return found


class Gpu(TorchFunctionMode):
    def __init__(self, kind):
        super().__init__()
        self.device = torch.device(kind, 0)

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, dict(kwargs or {})
        if name in ("to", "cpu"):
            return self.moved(*args, **kwargs) if name == "to" else self.moved(args[0], CPU)
        given = tensors_in(*args, *kwargs.values())
        sent = any(map(is_sent, given))
        if sent and name == "__get__" and function.__self__.__name__ == "device":
            return self.device
        if sent:
            self.check(name, args, given)
        if kwargs.get("device") is not None:
            sent = torch.device(kwargs["device"]).type == self.device.type
            kwargs["device"] = CPU if sent else kwargs["device"]
        elif name == "copy_":
            sent = is_sent(args[0])
        result = function(*args, **kwargs)
        for tensor in tensors_in(result) if sent else ():
            self.mark(tensor)
        return result

    def check(self, name, args, given):
        if name in ("numpy", "__array__"):
            raise WrongDeviceError("NumPy is given a tensor on the GPU")
        if name == "ctc_loss" and self.device.type == "mps":
            raise WrongDeviceError("MPS has no CTC loss")
        if name in INDEXING:  # The indices may stay on the CPU.
            given = tensors_in(args[0], args[2:]) if is_sent(args[0]) else tensors_in(args[:2])
            if name == "__setitem__" and not tensors_in(args[1]):
                return  # Assigning to a slice copies.
        if name not in MAY_MIX and len({is_sent(each) for each in given if each.ndim or is_sent(each)}) > 1:
            raise WrongDeviceError(f"{name} is given tensors on the CPU and on the GPU")

    def moved(self, tensor, *args, copy=False, **kwargs):
        if args and isinstance(args[0], Tensor):
            args = self.device if is_sent(args[0]) else args[0].device, args[0].dtype
        device, dtype, _, layout = torch._C._nn._parse_to(*args, **kwargs)
        sent = is_sent(tensor) if device is None else device.type == self.device.type
        more = {"memory_format": layout} if layout else {}
        result = tensor.to(CPU if sent else device, dtype, copy=copy or sent != is_sent(tensor), **more)
        return self.mark(result) if sent else result

    def mark(self, tensor):
        if tensor.dtype == torch.float64 and self.device.type == "mps":
            raise WrongDeviceError("MPS has no float64")
        tensor.untyped_storage().sent = True
        return tensor


def on_gpu(kind, function, *args):
    with Gpu(kind):
        return function(*args)


@contextmanager
def simulated(kind):
    """`cuda` or `mps`. Torch finds one such device for as long as this lasts."""
    with pytest.MonkeyPatch.context() as patch:
        if kind == "mps":
            patch.setattr(torch.backends.mps, "is_available", lambda: True)
            patch.setattr(torch.mps, "manual_seed", lambda seed: None)
        else:
            answers = {
                "is_available": True,
                "device_count": 1,
                "set_device": None,
                "device": nullcontext(),
                "is_bf16_supported": True,
                "is_current_stream_capturing": False,
                "get_device_name": "A simulated GPU",
                "get_device_properties": SimpleNamespace(total_memory=2**33),
            }
            for name, answer in answers.items():
                patch.setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
            patch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)
            patch.setattr(Tensor, "pin_memory", lambda tensor: tensor)
            patch.setattr(torch, "set_float32_matmul_precision", lambda name: None)
        # A mode holds only in the thread that entered it.
        submit = ThreadPoolExecutor.submit
        patch.setattr(ThreadPoolExecutor, "submit", lambda pool, *job: submit(pool, on_gpu, kind, *job))
        with Gpu(kind):
            yield
