"""One head or several as one labeller, which says how sure it is."""

from collections.abc import Iterator, Sequence

import numpy as np

from tlm.corpus.sentence import Query, Spans
from tlm.errors import TlmError
from tlm.lm.vectors import Features
from tlm.tasks.calibration import Answer, Calibration
from tlm.tasks.head import Head


class Committee:
    """Its scores are the mean of its heads', and so are decoded as one head's are."""

    def __init__(self, heads: Sequence[Head], calibration: Calibration | None = None) -> None:
        if len({(head.task, *head.labels) for head in heads}) != 1:
            raise TlmError("a committee needs one head or more, all with the same task and labels")
        self.heads, self.calibration = heads, calibration

    def _scores(
        self, vectors: Features, queries: Sequence[Query]
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        for found in zip(*(h.span_scores(vectors, queries) for h in self.heads), strict=True):
            numbers, starts, ends = zip(*found, strict=True)
            yield numbers[0], np.mean(starts, axis=0), np.mean(ends, axis=0)

    def answers(self, vectors: Features, queries: Sequence[Query]) -> list[Answer]:
        """A span's confidence is its probability beside the others, and then any calibration."""
        answers, head = [Answer()] * len(queries), self.heads[0]
        for n, starts, ends in self._scores(vectors, queries):
            spans = head.decode(starts, ends, queries[n])
            answer = Answer(spans, head.probabilities(starts, ends, spans))
            answers[n] = self.calibration.applied_to(answer) if self.calibration else answer
        return answers

    def calibrated(
        self, vectors: Features, queries: Sequence[Query], gold: Sequence[Spans]
    ) -> "Committee":
        plain = Committee(self.heads).answers(vectors, queries)
        return Committee(self.heads, Calibration.fit(plain, gold))

    def trusted(
        self, vectors: Features, queries: Sequence[Query], agreement: float, confidence: float
    ) -> dict[Query, Spans]:
        """The answers that a share `agreement` of the heads give alone, with no span less sure."""
        alone = [*zip(*(head.predict(vectors, queries) for head in self.heads), strict=True)]
        found, head = {}, self.heads[0]
        for n, starts, ends in self._scores(vectors, queries):
            spans = head.decode(starts, ends, queries[n])
            least = min((head.probability(starts, ends, span) for span in spans), default=1)
            if alone[n].count(spans) >= agreement * len(self.heads) and least >= confidence:
                found[n] = spans
        return {queries[n]: found[n] for n in sorted(found)}
