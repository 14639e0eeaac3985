"""Which processor to use, and with which random numbers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from tlm.errors import TlmError, unknown


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """``auto`` takes CUDA when there is a GPU. Asking for a GPU that is absent is an error."""
    name = str(name)
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise unknown("device", name, ["auto", "cpu", "cuda"])
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise TlmError(f"device {name!r} was asked for, but PyTorch sees no such GPU")
    return device


def send(values: Any, device: torch.device) -> Tensor:
    """A list, an array or a tensor on `device`. A plain copy would wait for the GPU's queue."""
    tensor = torch.as_tensor(values)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def room_on(device: torch.device) -> int:
    """The bytes of data that may stay on `device`: half of a GPU's free memory."""
    return torch.cuda.mem_get_info(device)[0] // 2 if device.type == "cuda" else 0


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch within the block, and leave the caller's random numbers as they were."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield
