"""Is a gain in F1 more than noise?

Every function takes counts of gold, predicted and correct units, shaped (sentences, 3) for one
seed or (seeds, sentences, 3) for several. A gain is the mean over seeds of F1(second) - F1(first).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from tlm.errors import TlmError
from tlm.evaluation.f1 import f1_of

_CELLS_AT_ONCE = 2**22
_TIE = 1e-9


class Interval(NamedTuple):
    """With one seed, it covers the choice of test sentences but not the noise of training."""

    gain: float
    low: float
    high: float
    seeds: int


def _paired(first: ArrayLike, second: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Both as (sentences, seeds, 3)."""
    one, other = (np.array(counts, float, ndmin=3) for counts in (first, second))
    if one.shape != other.shape or one.shape[2:] != (3,) or not one.size:
        raise TlmError(f"cannot pair counts of shapes {one.shape} and {other.shape}")
    if (one[..., 0] != other[..., 0]).any():
        raise TlmError("the two systems were not scored against the same gold labels")
    return one.swapaxes(0, 1), other.swapaxes(0, 1)


def _gain(first_totals: np.ndarray, second_totals: np.ndarray) -> np.ndarray:
    return (f1_of(second_totals) - f1_of(first_totals)).mean(-1)


def _block_sizes(rounds: int, sentences: int) -> Iterator[int]:
    most = max(1, _CELLS_AT_ONCE // sentences)
    return (min(most, rounds - done) for done in range(0, rounds, most))


def swapped_gains(
    first: ArrayLike, second: ArrayLike, swaps: int = 10_000, seed: int = 0
) -> np.ndarray:
    """The gains if each sentence's two outputs were exchanged at the toss of a coin."""
    one, other = _paired(first, second)
    random, differences, gains = np.random.default_rng(seed), other - one, []
    for size in _block_sizes(swaps, len(one)):
        coins = random.integers(2, size=(size, len(one)), dtype=bool)
        moved = np.tensordot(coins.astype(float), differences, 1)
        gains.append(_gain(one.sum(0) + moved, other.sum(0) - moved))
    return np.concatenate(gains)


def permutation_test(
    first: ArrayLike, second: ArrayLike, swaps: int = 10_000, seed: int = 0
) -> float:
    """The two-sided p-value of the paired permutation test over sentences."""
    one, other = _paired(first, second)
    observed = abs(_gain(one.sum(0), other.sum(0)))
    as_large = np.abs(swapped_gains(first, second, swaps, seed)) >= observed - _TIE
    return (int(as_large.sum()) + 1) / (swaps + 1)


def gain_interval(
    first: ArrayLike, second: ArrayLike, level: float = 0.95, rounds: int = 2000, seed: int = 0
) -> Interval:
    """An interval that covers the test sentences and, given two or more, the seeds.

    The sentences' margin comes from a paired bootstrap. The seeds' comes from Student's t, since
    a bootstrap of three values is far too narrow. They add in quadrature, which errs wide.
    """
    one, other = _paired(first, second)
    random, (sentences, seeds, _), resampled = np.random.default_rng(seed), one.shape, []
    for size in _block_sizes(rounds, sentences):
        times = random.multinomial(sentences, np.full(sentences, 1 / sentences), size)
        resampled.append(_gain(np.tensordot(times, one, 1), np.tensordot(times, other, 1)))
    by_seed, quantile = f1_of(other.sum(0)) - f1_of(one.sum(0)), (1 + level) / 2
    margin = stats.norm.ppf(quantile) * np.concatenate(resampled).std()
    if seeds > 1:
        margin = np.hypot(margin, stats.t.ppf(quantile, seeds - 1) * stats.sem(by_seed))
    gain = float(by_seed.mean())
    return Interval(gain, gain - float(margin), gain + float(margin), seeds)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted for being a family of tests (Holm, 1979), in the order given."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(scaled).clip(max=1)[order.argsort()].tolist()
