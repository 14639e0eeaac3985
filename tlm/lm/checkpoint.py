"""A model's weights together with Adam's state, so that training can go on exactly."""

from pathlib import Path

import torch
from torch import nn

from tlm.files import atomic
from tlm.lm.weights import load_tensors, save_tensors


def save_checkpoint(model: nn.Module, optimiser: torch.optim.Optimizer, path: Path) -> None:
    tensors = dict(model.state_dict())
    for name, parameter in model.named_parameters():
        tensors |= {f"{name}/{key}": value for key, value in optimiser.state[parameter].items()}
    with atomic(path) as scratch:
        save_tensors(tensors, scratch)


def restore_checkpoint(model: nn.Module, optimiser: torch.optim.Optimizer, path: Path) -> int:
    """Load the checkpoint if there is one, and return how many updates it has had."""
    if not path.exists():
        return 0
    tensors = load_tensors(path)
    model.load_state_dict({name: tensors[name] for name in model.state_dict()})
    state = {
        n: {key: tensors[f"{name}/{key}"] for key in ("step", "exp_avg", "exp_avg_sq")}
        for n, (name, _) in enumerate(model.named_parameters())
    }
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return int(state[0]["step"])
