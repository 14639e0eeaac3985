"""The processes that torchrun starts, which share each update's batches. Alone, a team is one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import distributed, nn

from tlm.lm.device import choose_device


def team_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


@dataclass(frozen=True)
class Team:
    """Only the leader writes files."""

    rank: int
    size: int
    device: torch.device

    @property
    def is_leader(self) -> bool:
        return self.rank == 0

    def wait(self) -> None:
        if self.size > 1:
            distributed.barrier()

    def sum_gradients(self, model: nn.Module) -> None:
        if self.size > 1:
            sums = [distributed.all_reduce(p.grad, async_op=True) for p in model.parameters()]
            for pending in sums:
                pending.wait()


@contextmanager
def join_team(device: str | torch.device) -> Iterator[Team]:
    device = choose_device(device)
    if team_size() == 1:
        yield Team(0, 1, device)
        return
    if device.type == "cuda":
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Team(distributed.get_rank(), team_size(), device)
    finally:
        distributed.destroy_process_group()
