"""What the heads share: an encoder, and a score for each labelled span."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from tlm.corpus.sentence import Labelling, Query, Span, Spans
from tlm.lm.batching import batches_by_length
from tlm.lm.device import send
from tlm.lm.dropout import Dropout
from tlm.lm.kernels import full_precision
from tlm.lm.vectors import Vectors
from tlm.tasks.encoder import InterleavedLstm, ScalarMix
from tlm.tasks.settings import HeadSettings

_PREDICTION_POSITIONS = 2048


class SpanScores(nn.Module):
    """The paper's W[r]·[h_i + h_j; h_i - h_j], as starts[i, r] + ends[j, r].

    With W = [U V], that is (U + V)[r]·h_i + (U - V)[r]·h_j, so no span vector is ever built.
    """

    def __init__(self, hidden: int, labels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(labels, 2 * hidden)))

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, time, hidden) to two of (batch, time, labels)."""
        of_sum, of_difference = self.weight.chunk(2, dim=1)
        with torch.autocast(states.device.type, enabled=False):
            states = states.to(self.weight.dtype)
            return states @ (of_sum + of_difference).T, states @ (of_sum - of_difference).T


class Head(nn.Module, ABC):
    task: ClassVar[Labelling]
    extra_labels: ClassVar[int] = 0

    def __init__(
        self, labels: Sequence[str], vector_shape: Sequence[int], settings: HeadSettings
    ) -> None:
        super().__init__()
        self.labels, self.vector_shape, self.settings = list(labels), tuple(vector_shape), settings
        self.label_numbers = {label: n for n, label in enumerate(labels)}
        layers, width = vector_shape
        self.mix = ScalarMix(layers)
        self.dropout = Dropout(settings.vector_dropout)
        self.mark = None
        if self.task == "srl":
            self.mark = nn.Embedding(2, settings.mark_width)
            nn.init.xavier_uniform_(self.mark.weight)
            width += settings.mark_width
        self.lstm = InterleavedLstm(width, settings)
        self.scores = SpanScores(settings.hidden, len(labels) + self.extra_labels)

    @property
    def device(self) -> torch.device:
        return self.scores.weight.device

    def encode(self, vectors: Vectors, batch: Sequence[Query]) -> tuple[Tensor, Tensor]:
        """The states h, (batch, time, hidden), and the sentences' lengths."""
        sentences = [query.sentence for query in batch]
        lengths = send(vectors.lengths(sentences), self.device)
        inputs = self.dropout(self.mix(vectors.padded(sentences, self.device)))
        if self.mark:
            positions = torch.arange(inputs.shape[1], device=self.device)
            is_predicate = positions == self.predicates(batch)[:, None]
            inputs = torch.cat([inputs, self.mark(is_predicate.long())], dim=-1)
        return self.lstm(inputs, lengths), lengths

    def forward(self, vectors: Vectors, batch: Sequence[Query]) -> tuple[Tensor, Tensor, Tensor]:
        """Start scores, end scores and lengths."""
        states, lengths = self.encode(vectors, batch)
        return *self.scores(states), lengths

    def predicates(self, batch: Sequence[Query]) -> Tensor:
        return send([query.predicate for query in batch], self.device)

    def numbered(self, gold: Sequence[Spans]) -> Tensor:
        """(4, spans): each span's place in the batch, start, end and label."""
        rows = [
            (n, start, end, self.label_numbers[label])
            for n, spans in enumerate(gold)
            for start, end, label in spans
        ]
        return send(np.array(rows, np.int64), self.device).view(-1, 4).T

    @torch.no_grad()
    def span_scores(
        self, vectors: Vectors, queries: Sequence[Query]
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """The number of each query that has words, and its start and end scores (words, labels)."""
        self.eval()
        lengths = vectors.lengths([query.sentence for query in queries]).tolist()
        for batch in batches_by_length(lengths, _PREDICTION_POSITIONS):
            if batch := [n for n in batch if lengths[n]]:
                with full_precision(self.device):
                    scores = self(vectors, [queries[n] for n in batch])
                starts, ends, _ = (values.cpu().numpy() for values in scores)
                for row, n in enumerate(batch):
                    yield n, starts[row, : lengths[n]], ends[row, : lengths[n]]

    def predict(self, vectors: Vectors, queries: Sequence[Query]) -> list[Spans]:
        """The spans for each query, from vectors and predicate positions alone."""
        answers: list[Spans] = [()] * len(queries)
        for n, starts, ends in self.span_scores(vectors, queries):
            answers[n] = self.decode(starts, ends, queries[n])
        return answers

    def probability(self, starts: np.ndarray, ends: np.ndarray, span: Span) -> float:
        """What the loss's softmax gives `span`, from one query's scores."""
        raise NotImplementedError

    @abstractmethod
    def loss(self, vectors: Vectors, batch: Sequence[Query], gold: Sequence[Spans]) -> Tensor:
        """The negative log-likelihood, summed over the batch."""

    @abstractmethod
    def decode(self, starts: np.ndarray, ends: np.ndarray, query: Query) -> Spans:
        """One query's spans in sentence order, from its scores (words, labels)."""
