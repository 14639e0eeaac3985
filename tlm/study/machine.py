"""What a result was computed with."""

import platform
from importlib.metadata import version
from typing import Any

import torch

import tlm
from tlm.lm.kernels import processor_name, trains_in_bfloat16


def hardware(device: torch.device) -> dict[str, Any]:
    return {
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else processor_name(),
        "threads": torch.get_num_threads(),
        "training_precision": "bfloat16" if trains_in_bfloat16(device) else "float32",
    }


def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("torch", "transformers", "numpy")}
    return {"tlm": tlm.__version__, "python": platform.python_version(), **packages}
