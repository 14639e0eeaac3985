"""The role labeller (Ouchi, Shindo and Matsumoto, 2018): for each role, a softmax over spans."""

from bisect import bisect
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from tlm.corpus.roles import CORE_ROLES
from tlm.corpus.sentence import Query, Span, Spans
from tlm.lm.vectors import Features
from tlm.tasks.head import Head


class RoleLabeller(Head):
    """The predicate's own span (p, p) is the answer for a role that is absent."""

    task = "srl"
    marks_predicate = True

    def loss(self, vectors: Features, batch: Sequence[Query], gold: Sequence[Spans]) -> Tensor:
        starts, ends, lengths = self(vectors, batch)
        is_padding = torch.arange(starts.shape[1], device=self.device) >= lengths[:, None]
        # Σ over i ≤ j of exp(starts[i] + ends[j]), in time linear in the sentence's length.
        by_end = starts.logcumsumexp(1) + ends
        normalisers = by_end.masked_fill(is_padding[..., None], -torch.inf).logsumexp(1)

        n, start, end, role = self.numbered(gold)
        present = normalisers[n, role] - starts[n, start, role] - ends[n, end, role]
        own = torch.arange(len(batch), device=self.device), self.predicates(batch)
        is_absent = torch.ones_like(normalisers).index_put((n, role), normalisers.new_zeros(()))
        return present.sum() + ((normalisers - starts[own] - ends[own]) * is_absent).sum()

    def decode(self, starts: np.ndarray, ends: np.ndarray, query: Query) -> Spans:
        """Take spans greedily by score: no overlap, and each core role once.

        A span's score is a sum, so each start needs only its best end, and no span is listed.
        """
        predicate = query.predicate
        assert predicate is not None
        absent = starts[predicate] + ends[predicate]
        starts = starts.copy()
        # For each start and role, the best score of a span that may still be taken.
        best = np.full_like(starts, -np.inf)

        def beating_absence(scores: np.ndarray) -> np.ndarray:
            return np.where(scores > absent, scores, -np.inf)

        def rescore(first: int, stop: int) -> None:
            best_ends = np.maximum.accumulate(ends[first:stop][::-1])[::-1]
            best[first:stop] = beating_absence(starts[first:stop] + best_ends)

        rescore(0, predicate)
        rescore(predicate + 1, len(starts))
        # The first and last words of all that is taken, in order, between the sentence's ends.
        taken, arguments = [-1, predicate, predicate, len(starts)], []
        while best.flat[top := int(best.argmax())] > -np.inf:
            start = top // len(absent)
            place = bisect(taken, start)
            scores = beating_absence(starts[start] + ends[start : taken[place]])
            width, role = divmod(int(scores.argmax()), len(absent))
            arguments.append(Span(start, start + width, self.labels[role]))
            best[start : start + width + 1] = -np.inf
            if self.labels[role] in CORE_ROLES:
                starts[:, role] = best[:, role] = -np.inf
            rescore(taken[place - 1] + 1, start)
            taken[place:place] = start, start + width
        return tuple(sorted(arguments))

    def favoured(self, starts: np.ndarray, query: Query, bonus: float) -> np.ndarray:
        return starts - np.float32(bonus) * (np.arange(len(starts)) == query.predicate)[:, None]

    def probability(self, starts: np.ndarray, ends: np.ndarray, span: Span) -> float:
        start, end = (s[:, self.label_numbers[span.label]].astype(float) for s in (starts, ends))
        normaliser = np.logaddexp.reduce(np.logaddexp.accumulate(start) + end)
        return float(np.exp(start[span.start] + end[span.end] - normaliser))

    def probabilities(
        self, starts: np.ndarray, ends: np.ndarray, spans: Spans
    ) -> tuple[float, ...]:
        """Two spans of one role share a softmax, so each is judged with the other's words gone."""
        found = []
        for span in spans:
            taken = np.zeros((len(starts), 1), bool)
            for other in spans:
                taken[other.start : other.end + 1] = other.label == span.label and other != span
            left = (np.where(taken, -np.inf, s) if taken.any() else s for s in (starts, ends))
            found.append(self.probability(next(left), next(left), span))
        return tuple(found)
