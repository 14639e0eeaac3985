"""Turning a head's probabilities into the share of such spans that are right (Platt, 1999)."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from tlm.corpus.sentence import Spans

_NEAR = 1e-6


class Answer(NamedTuple):
    spans: Spans = ()
    confidences: tuple[float, ...] = ()


def is_repeated(spans: Spans) -> list[bool]:
    """For each span, whether another has its label."""
    counts = Counter(span.label for span in spans)
    return [counts[span.label] > 1 for span in spans]


def _features(answer: Answer) -> np.ndarray:
    odds = logit(np.clip(answer.confidences, _NEAR, 1 - _NEAR))
    repeated = np.array(is_repeated(answer.spans), float)
    return np.stack([odds, np.ones_like(odds), repeated * odds, repeated], axis=1)


class Calibration(NamedTuple):
    """A straight line in the log odds, and how it differs for a span whose label is repeated."""

    slope: float = 1.0
    shift: float = 0.0
    repeated_slope: float = 0.0
    repeated_shift: float = 0.0

    def applied_to(self, answer: Answer) -> Answer:
        return Answer(answer.spans, tuple(expit(_features(answer) @ self).tolist()))

    @classmethod
    def fit(cls, answers: Sequence[Answer], gold: Sequence[Spans]) -> Self:
        """The likeliest one. A weak pull toward no change keeps it finite on few spans."""
        features, unchanged = np.concatenate([*map(_features, answers)]), np.array(cls())
        pairs = zip(answers, gold, strict=True)
        right = np.array([span in spans for answer, spans in pairs for span in answer.spans])

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            odds, moved = features @ values, values - unchanged
            total = np.logaddexp(0, odds).sum() - odds @ right + moved @ moved / 2
            return total, (expit(odds) - right) @ features + moved

        return cls(*minimize(loss, unchanged, jac=True).x.round(4).tolist())
