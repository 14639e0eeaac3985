"""Which processor to use, at which precision, and with which random numbers."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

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


def trains_in_bfloat16(device: torch.device) -> bool:
    """Only with hardware support: emulated, bfloat16 is slower. ``TLM_BFLOAT16=0`` says no."""
    if os.environ.get("TLM_BFLOAT16") == "0":
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    is_native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return is_native() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def training_precision(device: torch.device) -> torch.autocast:
    """For forward passes in training. Vectors, held-out losses and predictions use float32."""
    return torch.autocast(device.type, torch.bfloat16, enabled=trains_in_bfloat16(device))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch within the block, and leave the caller's random numbers as they were."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield
