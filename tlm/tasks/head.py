"""What the heads share: from a language model's layers to a score for each labelled span."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from tlm.corpus.sentence import Query, Span, Spans
from tlm.errors import TlmError
from tlm.lm.batching import batches_by_length
from tlm.lm.device import full_precision, send
from tlm.lm.interface import LanguageModel
from tlm.lm.layers import Dropout, lstm_states, reverse_within
from tlm.lm.vectors import Features, LiveVectors
from tlm.tasks.settings import HeadSettings

_PREDICTION_POSITIONS = 2048
# With fewer rows, an LSTM spends its time reading its weights.
_LEAST_QUERIES = 8
_FARTHEST = 12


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


class Narrowing(nn.Module):
    """A narrower vector for each word, made once however many predicates its sentence has.

    A predicate then scales and shifts every word's vector, and its distance is added, so the
    LSTMs need not learn to carry either along the sentence.
    """

    def __init__(self, width: int, narrow: int, marks_predicate: bool) -> None:
        super().__init__()
        self.word = nn.Linear(width, narrow)
        if marks_predicate:
            self.predicate = nn.Linear(width, 2 * narrow)
            self.distance = nn.Embedding(2 * _FARTHEST + 1, narrow)
            nn.init.normal_(self.distance.weight, std=0.3)

    def forward(self, sentences: Tensor, rows: Tensor, predicates: Tensor | None) -> Tensor:
        """(sentences, time, width) to (queries, time, narrow). `rows` are queries' sentences."""
        words = self.word(sentences).index_select(0, rows)
        if predicates is None:
            return words
        time = sentences.shape[1]
        own = sentences.flatten(0, 1).index_select(0, rows * time + predicates)
        scale, shift = self.predicate(own)[:, None].chunk(2, dim=-1)
        distances = torch.arange(time, device=rows.device) - predicates[:, None]
        placed = self.distance(distances.clamp(-_FARTHEST, _FARTHEST) + _FARTHEST)
        return words * (1 + scale.tanh()) + shift + placed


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
            read = lstm_states(lstm, self.dropout(states))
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


def live(vectors: Features) -> LiveVectors:
    if not isinstance(vectors, LiveVectors):
        raise TlmError(
            "a head that trains its encoder reads the words itself: "
            "give it LiveVectors(lm, text) in place of stored vectors"
        )
    return vectors


class Head(nn.Module, ABC):
    """It labels spans for its class's task or another `task`, from stored or live vectors.

    `encoder` is the head's own copy of a language model if it has trained one, and else None.
    `bonus` is added to every span's log odds when it predicts, which lowers its threshold.
    """

    task: str = ""
    extra_labels: ClassVar[int] = 0
    marks_predicate: ClassVar[bool] = False

    def __init__(
        self,
        labels: Sequence[str],
        vector_shape: Sequence[int],
        settings: HeadSettings,
        task: str = "",
    ) -> None:
        super().__init__()
        self.labels, self.vector_shape, self.settings = list(labels), tuple(vector_shape), settings
        self.task = task or self.task
        self.label_numbers = {label: n for n, label in enumerate(labels)}
        layers, width = vector_shape
        self.mix = ScalarMix(layers)
        self.dropout = Dropout(settings.vector_dropout)
        self.narrowing = self.mark = None
        if settings.narrow:
            self.narrowing = Narrowing(width, settings.narrow, self.marks_predicate)
            width = settings.narrow
        if self.marks_predicate:
            self.mark = nn.Embedding(2, settings.mark_width)
            nn.init.xavier_uniform_(self.mark.weight)
            width += settings.mark_width
        self.lstm = InterleavedLstm(width, settings)
        self.scores = SpanScores(settings.hidden, len(labels) + self.extra_labels)
        self.encoder: LanguageModel | None = None
        self.bonus = 0.0

    @property
    def device(self) -> torch.device:
        return self.scores.weight.device

    def own_state(self) -> dict[str, Tensor]:
        """All the weights but the encoder's."""
        state = self.state_dict(keep_vars=True)
        return {name: value for name, value in state.items() if not name.startswith("encoder.")}

    def _read(self, vectors: Features, sentences: Sequence[int]) -> Tensor:
        if tuple(vectors.vector_shape) != self.vector_shape:
            raise TlmError(
                f"this head takes vectors of shape {self.vector_shape}, not "
                f"{vectors.vector_shape}: it was trained on another language model"
            )
        if self.encoder is None:
            stored = vectors.frozen if isinstance(vectors, LiveVectors) else vectors
            return stored.padded(sentences, self.device)
        return live(vectors).read_by(self.encoder, sentences)

    def encode(self, vectors: Features, batch: Sequence[Query]) -> tuple[Tensor, Tensor]:
        """The states h, (batch, time, hidden), and the sentences' lengths."""
        sentences = [query.sentence for query in batch]
        lengths = send(vectors.lengths(sentences), self.device)
        if self.narrowing:
            distinct, rows = np.unique(sentences, return_inverse=True)
            inputs = self.dropout(self.mix(self._read(vectors, distinct.tolist())))
            predicates = self.predicates(batch) if self.mark else None
            inputs = self.narrowing(inputs, send(rows, self.device), predicates)
        else:
            inputs = self.dropout(self.mix(self._read(vectors, sentences)))
        if self.mark:
            positions = torch.arange(inputs.shape[1], device=self.device)
            is_predicate = positions == self.predicates(batch)[:, None]
            inputs = torch.cat([inputs, self.mark(is_predicate.long())], dim=-1)
        return self.lstm(inputs, lengths), lengths

    def forward(self, vectors: Features, batch: Sequence[Query]) -> tuple[Tensor, Tensor, Tensor]:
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
        self, vectors: Features, queries: Sequence[Query]
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """The number of each query that has words, and its start and end scores (words, labels)."""
        self.eval()
        lengths = vectors.lengths([query.sentence for query in queries]).tolist()
        for batch in batches_by_length(lengths, _PREDICTION_POSITIONS, least=_LEAST_QUERIES):
            if batch := [n for n in batch if lengths[n]]:
                with full_precision(self.device):
                    scores = self(vectors, [queries[n] for n in batch])
                starts, ends, _ = (values.cpu().numpy() for values in scores)
                for row, n in enumerate(batch):
                    own, its = starts[row, : lengths[n]], ends[row, : lengths[n]]
                    yield n, self.favoured(own, queries[n], self.bonus) if self.bonus else own, its

    def predict(self, vectors: Features, queries: Sequence[Query]) -> list[Spans]:
        """The spans for each query, from vectors and predicate positions alone."""
        answers: list[Spans] = [()] * len(queries)
        for n, starts, ends in self.span_scores(vectors, queries):
            answers[n] = self.decode(starts, ends, queries[n])
        return answers

    def favoured(self, starts: np.ndarray, query: Query, bonus: float) -> np.ndarray:
        """The start scores with which every span gains `bonus` on the answer that there is none."""
        return starts + np.float32(bonus) * (np.arange(starts.shape[1]) < len(self.labels))

    def probability(self, starts: np.ndarray, ends: np.ndarray, span: Span) -> float:
        """What the loss's softmax gives `span`, from one query's scores."""
        raise NotImplementedError

    def probabilities(
        self, starts: np.ndarray, ends: np.ndarray, spans: Spans
    ) -> tuple[float, ...]:
        """That of each span of one answer, given the rest of it."""
        return tuple(self.probability(starts, ends, span) for span in spans)

    @abstractmethod
    def loss(self, vectors: Features, batch: Sequence[Query], gold: Sequence[Spans]) -> Tensor:
        """The negative log-likelihood, summed over the batch."""

    @abstractmethod
    def decode(self, starts: np.ndarray, ends: np.ndarray, query: Query) -> Spans:
        """One query's spans in sentence order, from its scores (words, labels)."""
