"""Dropout that draws four decisions from each random number."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """On a CPU, ``nn.Dropout``'s random numbers can cost a small model a tenth of its time."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not 0 < self.p < 1 or not input.is_cpu:
            return super().forward(input)
        bits = torch.empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
        kept = draws >= round(self.p * (_LEVELS - 1)) - _LEVELS // 2
        return input * kept.to(input.dtype).div_(1 - self.p)
