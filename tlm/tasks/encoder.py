"""From a frozen language model's layers to one state for each word."""

import torch
from torch import Tensor, nn

from tlm.lm.batching import reverse_within
from tlm.lm.dropout import Dropout
from tlm.tasks.settings import HeadSettings


class ScalarMix(nn.Module):
    """ELMo's learned, softmax-weighted sum of layers, times a learned scale."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(layers))
        self.scale = nn.Parameter(torch.ones(()))

    def forward(self, vectors: Tensor) -> Tensor:
        """(batch, time, layers, width) to (batch, time, width)."""
        weights = self.scale * self.logits.softmax(0)
        layers = vectors.movedim(2, 0).to(weights.dtype, memory_format=torch.contiguous_format)
        # A matrix-vector product, which autocast leaves in full precision on a CPU.
        return torch.mv(layers.flatten(1).T, weights).view(layers.shape[1:])


class InterleavedLstm(nn.Module):
    """LSTMs of alternating direction (Zhou and Xu, 2015), each passing on ReLU(W[x; h] + b)."""

    def __init__(self, width: int, settings: HeadSettings) -> None:
        super().__init__()
        hidden = settings.hidden
        widths = [width] + [hidden] * (settings.layers - 1)
        self.dropout = Dropout(settings.lstm_dropout)
        self.lstms = nn.ModuleList(
            _orthonormal_lstm(w, hidden, settings.forget_bias) for w in widths
        )
        self.joins = nn.ModuleList(_orthonormal_linear(w + hidden, hidden) for w in widths)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        """(batch, time, width) to (batch, time, hidden). Padding reaches no real word."""
        for lstm, join in zip(self.lstms, self.joins, strict=True):
            read, _ = lstm(self.dropout(states))
            states = reverse_within(join(torch.cat([states, read], dim=-1)).relu(), lengths)
        return reverse_within(states, lengths) if len(self.lstms) % 2 else states


def _orthonormal_lstm(width: int, hidden: int, forget_bias: float) -> nn.LSTM:
    lstm = nn.LSTM(width, hidden, batch_first=True)
    values = {name: parameter.data for name, parameter in lstm.named_parameters()}
    for name, value in values.items():
        for gate in value.chunk(4):
            (nn.init.orthogonal_ if name.startswith("weight") else nn.init.zeros_)(gate)
    values["bias_ih_l0"].chunk(4)[1].fill_(forget_bias)
    return lstm


def _orthonormal_linear(width: int, hidden: int) -> nn.Linear:
    linear = nn.Linear(width, hidden)
    nn.init.orthogonal_(linear.weight)
    nn.init.zeros_(linear.bias)
    return linear
