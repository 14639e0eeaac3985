"""One direction of ELMo: stacked LSTMs, with a residual connection from the second on."""

import torch
from torch import Tensor, nn

from tlm.lm.architecture import Architecture


class ElmoLstm(nn.Module):
    """One layer. Its gates lie in PyTorch's order: input, forget, cell, output."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width, cell = architecture.width, architecture.cell
        self.cell_clip, self.projection_clip = architecture.cell_clip, architecture.projection_clip
        self.input_weight = nn.Parameter(torch.empty(4 * (cell or width), width))
        self.state_weight = nn.Parameter(torch.empty(4 * (cell or width), width))
        self.bias = nn.Parameter(torch.zeros(4 * (cell or width)))
        self.projection = nn.Linear(cell, width, bias=False) if cell else None
        nn.init.xavier_uniform_(self.input_weight, gain=2**0.5)
        nn.init.xavier_uniform_(self.state_weight)
        nn.init.ones_(self.bias.chunk(4)[1])

    def forward(self, inputs: Tensor) -> Tensor:
        """(batch, time, width) to the same, always from a zero state."""
        if self.projection or self.cell_clip or self.projection_clip:
            return self._step_by_step(inputs)
        state = inputs.new_zeros(1, len(inputs), inputs.shape[-1])
        weights = [self.input_weight, self.state_weight, self.bias, torch.zeros_like(self.bias)]
        train = torch.is_grad_enabled()
        return torch.lstm(inputs, (state, state), weights, True, 1, 0.0, train, False, True)[0]

    def _step_by_step(self, inputs: Tensor) -> Tensor:
        state = inputs.new_zeros(len(inputs), inputs.shape[-1])
        cell = inputs.new_zeros(len(inputs), len(self.bias) // 4)
        states = []
        for from_input in nn.functional.linear(inputs, self.input_weight, self.bias).unbind(1):
            admit, keep, news, emit = (from_input + state @ self.state_weight.T).chunk(4, dim=-1)
            cell = _clip(keep.sigmoid() * cell + admit.sigmoid() * news.tanh(), self.cell_clip)
            state = emit.sigmoid() * cell.tanh()
            if self.projection:
                state = _clip(self.projection(state), self.projection_clip)
            states.append(state)
        return torch.stack(states, dim=1)


def _clip(values: Tensor, limit: float | None) -> Tensor:
    return values.clamp(-limit, limit) if limit else values


class LstmStack(nn.Module):
    def __init__(self, architecture: Architecture, dropout: nn.Module) -> None:
        super().__init__()
        self.layers = nn.ModuleList(ElmoLstm(architecture) for _ in range(architecture.layers))
        self.dropout = dropout

    def forward(self, inputs: Tensor) -> list[Tensor]:
        """Each layer's output, (batch, time, width)."""
        outputs: list[Tensor] = []
        for layer in self.layers:
            states = layer(self.dropout(inputs))
            inputs = states + inputs if outputs else states
            outputs.append(inputs)
        return outputs
