"""A frozen language model's vectors for a text, computed once and read at every epoch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from tlm.corpus.sentence import Text
from tlm.lm.interface import LanguageModel

_VALUES, _STARTS = "values.npy", "starts.npy"


@dataclass(frozen=True)
class Vectors:
    """`values` is float16 (words, layers, width). Sentence n is rows starts[n] to starts[n + 1]."""

    values: np.ndarray
    starts: np.ndarray

    @classmethod
    def compute(cls, model: LanguageModel, text: Text, folder: Path | None = None) -> Self:
        """With a `folder`, the vectors are written there and memory-mapped."""
        starts = np.cumsum([0, *map(len, text)])
        shape = (int(starts[-1]), *model.vector_shape)
        if folder is None:
            values = np.empty(shape, np.float16)
        else:
            np.save(folder / _STARTS, starts)
            values = np.lib.format.open_memmap(folder / _VALUES, "w+", np.float16, shape)
        for n, vectors in model.embed_unordered(text):
            values[starts[n] : starts[n + 1]] = vectors
        if isinstance(values, np.memmap):
            values.flush()
        return cls(values, starts)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(np.load(folder / _VALUES, mmap_mode="r"), np.load(folder / _STARTS))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, sentence: int) -> np.ndarray:
        return self.values[self.starts[sentence] : self.starts[sentence + 1]]

    def lengths(self, sentences: Sequence[int]) -> np.ndarray:
        numbers = np.asarray(sentences, dtype=np.int64)
        return self.starts[numbers + 1] - self.starts[numbers]

    def padded(self, sentences: Sequence[int]) -> Tensor:
        """(sentences, longest, layers, width). Padding repeats a sentence's last word."""
        lengths = self.lengths(sentences)[:, None]
        offsets = np.minimum(np.arange(lengths.max()), lengths - 1)
        return torch.from_numpy(self.values[self.starts[list(sentences), None] + offsets])
