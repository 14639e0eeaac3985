"""ELMo's token encoder: a convolution over a word's bytes, highway layers and a projection."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from tlm.lm.architecture import Architecture
from tlm.lm.device import send

BEGIN_SENTENCE, END_SENTENCE, BEGIN_WORD, END_WORD, PADDING = range(256, 261)
SYMBOLS = 261
MAX_SYMBOLS = 50
_PADDED_SIZES = (12, 16, 24, MAX_SYMBOLS)


def spell(word: str | int) -> list[int]:
    """A word's first 48 bytes, or a sentence boundary, between word marks."""
    inside = [word] if isinstance(word, int) else word.encode("utf-8", "ignore")[: MAX_SYMBOLS - 2]
    return [BEGIN_WORD, *inside, END_WORD]


class Highway(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform = nn.Linear(width, width)
        self.gate = nn.Linear(width, width)
        nn.init.constant_(self.gate.bias, -2.0)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.lerp(inputs, self.transform(inputs).relu(), self.gate(inputs).sigmoid())


class CharacterEncoder(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        channels = sum(count for _, count in architecture.filters)
        self.embedding = nn.Embedding(SYMBOLS, architecture.character_width)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(architecture.character_width, count, size)
            for size, count in architecture.filters
        )
        self.activation = getattr(torch, architecture.activation)
        self.highways = nn.Sequential(*(Highway(channels) for _ in range(architecture.highways)))
        self.projection = nn.Linear(channels, architecture.width)
        self.widest_filter = max(size for size, _ in architecture.filters)

    def forward(self, words: Sequence[str | int]) -> Tensor:
        """One vector for each word: (words, width)."""
        spellings = [spell(word) for word in words]
        # ELMo pads to 50 symbols, but one window of pure padding gives the same maximum.
        needed = [min(len(symbols) + self.widest_filter, MAX_SYMBOLS) for symbols in spellings]
        groups = np.searchsorted(_PADDED_SIZES, needed)
        features = [
            self._convolve([spellings[n] for n in np.flatnonzero(groups == g)], _PADDED_SIZES[g])
            for g in np.unique(groups)
        ]
        vectors = self.projection(self.highways(torch.cat(features)))
        places = groups.argsort(kind="stable").argsort()
        return vectors.index_select(0, send(places, vectors.device))

    def _convolve(self, spellings: list[list[int]], size: int) -> Tensor:
        padded = [symbols + [PADDING] * (size - len(symbols)) for symbols in spellings]
        characters = self.embedding(send(padded, self.embedding.weight.device))
        maxima = [
            convolution(characters.transpose(1, 2)).max(dim=-1).values
            for convolution in self.convolutions
        ]
        return self.activation(torch.cat(maxima, dim=-1))
