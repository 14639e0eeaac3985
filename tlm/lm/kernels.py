"""Precision and processor-specific speed-ups, none of which changes what a model computes."""

import os
import platform
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode


def trains_in_bfloat16(device: torch.device) -> bool:
    """Only with hardware support: emulated, bfloat16 is slower. ``TLM_BFLOAT16=0`` says no."""
    if os.environ.get("TLM_BFLOAT16") == "0":
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    is_native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return is_native() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def training_precision(device: torch.device) -> AbstractContextManager[Any]:
    """For forward passes in training."""
    if trains_in_bfloat16(device):
        return torch.autocast(device.type, torch.bfloat16)
    return full_precision(device)


def full_precision(device: torch.device) -> AbstractContextManager[Any]:
    """For vectors, held-out losses and predictions, which must not depend on their batch."""
    if device.type == "cpu" and is_amd() and torch.backends.mkldnn.is_available():
        return _LinearOnOneDnn()
    return nullcontext()


@contextmanager
def flushing_subnormals() -> Iterator[None]:
    """Saturated gates give gradients below 1e-38, which slow an Intel processor several times."""
    was_flushing = bool(torch.tensor(1e-30) * 1e-10 == 0)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)


@cache
def processor_name() -> str:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


def is_amd() -> bool:
    # Windows on any x86-64 processor calls its kind AMD64.
    return "AMD" in processor_name().replace("AMD64", "")


class _LinearOnOneDnn(TorchFunctionMode):
    """PyTorch gives float32 products to MKL, which on AMD runs at a third of oneDNN's speed.

    On Intel, MKL is the faster.
    """

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        if func is nn.functional.linear and not kwargs and _suits_onednn(args[0]):
            inputs, *parameters = args
            outputs = func(inputs.flatten(0, -2).to_mkldnn(), *parameters).to_dense()
            return outputs.unflatten(0, inputs.shape[:-1])
        return func(*args, **(kwargs or {}))


def _suits_onednn(inputs: Tensor) -> bool:
    return inputs.dtype == torch.float32 and inputs.dim() > 1 and inputs.numel() > 0
