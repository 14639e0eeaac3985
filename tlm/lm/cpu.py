"""What makes PyTorch faster or smaller on a CPU. None of it changes what a model computes.

`tune_memory` has to run before PyTorch starts, so each function here imports PyTorch itself.
"""

from __future__ import annotations

import ctypes
import os
import platform
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor

_VANISHING = 1e-12
_LEVELS = 2**16


def tune_memory() -> None:
    # oneDNN keeps a compiled kernel, with its buffers, for each tensor shape: gigabytes by default.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "128")
    # Every update allocates its gradients anew, and in small pages a third of its time is page
    # faults. PyTorch reads this at its first tensor, and warns if the kernel has no huge pages.
    if Path("/sys/kernel/mm/transparent_hugepage").is_dir():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def hand_back_freed_memory() -> None:
    """glibc would keep the gigabytes that fine-tuning has freed, while other processes train."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """PyTorch uses so many threads within the block."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@cache
def processor_name() -> str:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


def mkl_is_slow() -> bool:
    """On an AMD processor with AVX-512, MKL runs at a third of oneDNN's speed.

    On Intel, and on AMD with AVX2 alone, training takes a third longer or more through oneDNN.
    """
    import torch

    # Windows on any x86-64 processor calls its kind AMD64.
    is_amd = "AMD" in processor_name().replace("AMD64", "")
    return is_amd and torch.backends.cpu.get_cpu_capability() == "AVX512"


def has_bfloat16() -> bool:
    import torch

    is_native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return is_native() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def fast_linear_layers() -> AbstractContextManager[Any]:
    """PyTorch gives float32 products to MKL. Where that is slow, these go to oneDNN."""
    import torch

    if not (mkl_is_slow() and torch.backends.mkldnn.is_available()):
        return nullcontext()

    class LinearOnOneDnn(torch.overrides.TorchFunctionMode):
        def __torch_function__(
            self, func: Callable[..., Any], types: Any, args: tuple = (), kwargs: dict | None = None
        ) -> Any:
            if func is torch.nn.functional.linear and not kwargs:
                inputs, *parameters = args
                # Within two of these modes, the inner one has already converted the inputs.
                is_plain = inputs.dtype == torch.float32 and not inputs.is_mkldnn
                if is_plain and inputs.dim() > 1 and inputs.numel() > 0:
                    outputs = func(inputs.flatten(0, -2).to_mkldnn(), *parameters).to_dense()
                    return outputs.unflatten(0, inputs.shape[:-1])
            return func(*args, **(kwargs or {}))

    return LinearOnOneDnn()


def dropout(inputs: Tensor, share: float) -> Tensor:
    """Four decisions from each random number. PyTorch's own can cost a tenth of a model's time."""
    import torch

    bits = torch.empty((inputs.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: inputs.numel()].view(inputs.shape)
    kept = draws >= round(share * (_LEVELS - 1)) - _LEVELS // 2
    return inputs * kept.to(inputs.dtype).div_(1 - share)


@contextmanager
def flushing_subnormals() -> Iterator[None]:
    """Saturated gates give gradients below 1e-38, which slow an Intel processor several times."""
    import torch

    was_flushing = bool(torch.tensor(1e-30) * 1e-10 == 0)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)


def zero_vanishing_weights(parameters: Iterable[Tensor]) -> None:
    """L2 shrinks a dead unit's weights to subnormal numbers, which are as slow."""
    for weights in parameters:
        weights.data.copy_(weights.data.hardshrink(_VANISHING))
