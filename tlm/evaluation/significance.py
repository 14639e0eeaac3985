"""Is a gain in F1 more than noise?

Every function takes counts of gold, predicted and correct units, shaped (sentences, 3) for one
seed or (seeds, sentences, 3) for several. A gain is the mean over seeds of F1(second) - F1(first).
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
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


class Term(NamedTuple):
    """One gain in a weighted sum of gains. Terms with one `test_set` have the same sentences."""

    first: ArrayLike
    second: ArrayLike
    test_set: Hashable = None
    weight: float = 1.0


class _TestSet(NamedTuple):
    """All the terms of a test set: (sentences, runs, 3) twice, and each run's weight."""

    one: np.ndarray
    other: np.ndarray
    weights: np.ndarray

    def gain(self, first_totals: np.ndarray, second_totals: np.ndarray) -> np.ndarray:
        return (f1_of(second_totals) - f1_of(first_totals)) @ self.weights

    def block_sizes(self, rounds: int) -> Iterator[int]:
        most = max(1, _CELLS_AT_ONCE // len(self.one))
        return (min(most, rounds - done) for done in range(0, rounds, most))

    def swapped(self, swaps: int, random: np.random.Generator) -> np.ndarray:
        differences, gains = self.other - self.one, []
        for size in self.block_sizes(swaps):
            coins = random.integers(2, size=(size, len(self.one)), dtype=bool)
            moved = np.tensordot(coins.astype(float), differences, 1)
            gains.append(self.gain(self.one.sum(0) + moved, self.other.sum(0) - moved))
        return np.concatenate(gains)

    def resampled(self, rounds: int, random: np.random.Generator) -> np.ndarray:
        sentences, gains = len(self.one), []
        for size in self.block_sizes(rounds):
            # Several times faster than `random.multinomial`, which has the same distribution.
            draws = random.integers(sentences, size=(size, sentences))
            times = np.array([np.bincount(row, minlength=sentences) for row in draws], float)
            gains.append(self.gain(*(np.tensordot(times, side, 1) for side in self[:2])))
        return np.concatenate(gains)


def _arrange(terms: Sequence[Term]) -> tuple[list[_TestSet], np.ndarray]:
    """The terms by test set, and their weighted sum for each seed."""
    grouped, by_seed = defaultdict(list), []
    for term in terms:
        one, other = _paired(term.first, term.second)
        seeds = one.shape[1]
        grouped[term.test_set].append((one, other, np.full(seeds, term.weight / seeds)))
        by_seed.append(term.weight * (f1_of(other.sum(0)) - f1_of(one.sum(0))))
    if len({len(gains) for gains in by_seed}) != 1:
        raise TlmError("a sum of gains needs one term or more, all with the same seeds")
    if any(len({len(one) for one, _, _ in group}) > 1 for group in grouped.values()):
        raise TlmError("the terms of one test set differ in their number of sentences")
    columns = (zip(*group, strict=True) for group in grouped.values())
    return [_TestSet(*map(np.hstack, parts)) for parts in columns], np.sum(by_seed, axis=0)


def swapped_gains(
    first: ArrayLike, second: ArrayLike, swaps: int = 10_000, seed: int = 0
) -> np.ndarray:
    """The gains if each sentence's two outputs were exchanged at the toss of a coin."""
    (test_set,), _ = _arrange([Term(first, second)])
    return test_set.swapped(swaps, np.random.default_rng(seed))


def permutation_test(
    first: ArrayLike, second: ArrayLike, swaps: int = 10_000, seed: int = 0
) -> float:
    """The two-sided p-value of the paired permutation test over sentences."""
    return sum_test([Term(first, second)], swaps, seed)


def sum_test(terms: Sequence[Term], swaps: int = 10_000, seed: int = 0) -> float:
    """`permutation_test` of a weighted sum of gains. A sentence is swapped in all its terms."""
    (test_sets, by_seed), random = _arrange(terms), np.random.default_rng(seed)
    swapped = np.sum([test_set.swapped(swaps, random) for test_set in test_sets], axis=0)
    return (int((np.abs(swapped) >= abs(by_seed.mean()) - _TIE).sum()) + 1) / (swaps + 1)


def gain_interval(
    first: ArrayLike, second: ArrayLike, level: float = 0.95, rounds: int = 2000, seed: int = 0
) -> Interval:
    """An interval that covers the test sentences and, given two or more, the seeds.

    The sentences' margin comes from a paired bootstrap. The seeds' comes from Student's t, since
    a bootstrap of three values is far too narrow. They add in quadrature, which errs wide.
    """
    return sum_interval([Term(first, second)], level, rounds, seed)


def sum_interval(
    terms: Sequence[Term], level: float = 0.95, rounds: int = 2000, seed: int = 0
) -> Interval:
    """`gain_interval` of a weighted sum of gains, such as the mean of a table.

    Terms are not independent: they share sentences, and a seed's terms share models. So a test
    set is resampled once for all its terms, and each seed gives one value of the whole sum.
    """
    (test_sets, by_seed), random = _arrange(terms), np.random.default_rng(seed)
    resampled = np.sum([test_set.resampled(rounds, random) for test_set in test_sets], axis=0)
    seeds, quantile = len(by_seed), (1 + level) / 2
    margin = stats.norm.ppf(quantile) * resampled.std()
    if seeds > 1:
        margin = np.hypot(margin, stats.t.ppf(quantile, seeds - 1) * stats.sem(by_seed))
    gain = float(by_seed.mean())
    return Interval(gain, gain - float(margin), gain + float(margin), seeds)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted for being a family of tests (Holm, 1979), in the order given."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(scaled).clip(max=1)[order.argsort()].tolist()
