"""Weights on disk. They are safetensors files, which hold numbers and no code."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from tlm.errors import InputError


def save_tensors(
    tensors: Mapping[str, Tensor], path: Path, dtype: torch.dtype | None = None
) -> None:
    on_cpu = {name: t.detach().to("cpu", dtype).contiguous() for name, t in tensors.items()}
    path.write_bytes(save(on_cpu))


def load_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise InputError(path, None, f"not readable weights ({error})") from None


def load_weights(module: nn.Module, path: Path) -> None:
    tensors = load_tensors(path)
    for name, wanted in module.state_dict().items():
        if name not in tensors or tensors[name].shape != wanted.shape:
            raise InputError(path, None, f"expected a tensor {name} of shape {list(wanted.shape)}")
    module.load_state_dict(tensors, strict=False)
