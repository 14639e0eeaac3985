"""Is a gain in F1 more than noise?

Every function takes counts of gold, predicted and correct units, shaped (sentences, 3) for one
seed or (seeds, sentences, 3) for several. A gain is the mean over seeds of F1(second) - F1(first).
`documents` gives the number of sentences in each document, which is swapped or resampled whole.
Without it, each sentence stands by itself.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from tlm.errors import TlmError
from tlm.evaluation.documents import blocks, effective_number
from tlm.evaluation.f1 import f1_of

_CELLS_AT_ONCE = 2**22
_SUMS_AT_ONCE = 100
_TIE = 1e-9


class Interval(NamedTuple):
    """With one seed, it covers the choice of test text but not the noise of training."""

    gain: float
    low: float
    high: float
    seeds: int


def _paired(first: ArrayLike, second: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Both as (sentences, seeds, 3). float32 adds counts exactly, up to 16 million."""
    one, other = (np.array(counts, np.float32, ndmin=3) for counts in (first, second))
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
    documents: Sequence[int] = ()


class _TestSet(NamedTuple):
    """Runs on one test set: (blocks, runs, 3) twice, and their weights, (runs, sums)."""

    one: np.ndarray
    other: np.ndarray
    weights: np.ndarray
    effective_blocks: float = 0.0

    def gain(self, first_totals: np.ndarray, second_totals: np.ndarray) -> np.ndarray:
        return _f1_gains(first_totals, second_totals) @ self.weights

    def batch_sizes(self, rounds: int) -> Iterator[int]:
        most = max(1, _CELLS_AT_ONCE // len(self.one))
        return (min(most, rounds - done) for done in range(0, rounds, most))

    def swapped(self, swaps: int, random: np.random.Generator) -> Iterator[np.ndarray]:
        differences = self.other - self.one
        for size in self.batch_sizes(swaps):
            coins = random.integers(2, size=(size, len(self.one)), dtype=bool)
            moved = np.tensordot(coins.astype(np.float32), differences, 1)
            yield self.gain(self.one.sum(0) + moved, self.other.sum(0) - moved)

    def resampled(self, rounds: int, random: np.random.Generator) -> Iterator[np.ndarray]:
        count = len(self.one)
        for size in self.batch_sizes(rounds):
            # Several times faster than `random.multinomial`, which has the same distribution.
            draws = random.integers(count, size=(size, count))
            times = np.array([np.bincount(row, minlength=count) for row in draws], np.float32)
            yield self.gain(*(np.tensordot(times, side, 1) for side in self[:2]))


def _f1_gains(first_totals: np.ndarray, second_totals: np.ndarray) -> np.ndarray:
    return f1_of(second_totals.astype(float)) - f1_of(first_totals.astype(float))


def _arrange(terms: Sequence[Term]) -> tuple[list[_TestSet], np.ndarray]:
    """The terms by test set, and their weighted sum for each seed."""
    grouped, by_seed, documents = defaultdict(list), [], {}
    for term in terms:
        one, other = _paired(term.first, term.second)
        seeds = one.shape[1]
        grouped[term.test_set].append((one, other, np.full(seeds, term.weight / seeds)))
        documents[term.test_set] = term.documents or [1] * len(one)
        by_seed.append(term.weight * _f1_gains(one.sum(0), other.sum(0)))
    if len({len(gains) for gains in by_seed}) != 1:
        raise TlmError("a sum of gains needs one term or more, all with the same seeds")
    if any(len({len(one) for one, _, _ in group}) > 1 for group in grouped.values()):
        raise TlmError("the terms of one test set differ in their number of sentences")
    test_sets = []
    for name, group in grouped.items():
        one, other, weights = map(np.hstack, zip(*group, strict=True))
        if sum(documents[name]) != len(one):
            raise TlmError(f"the documents have {sum(documents[name])} sentences, not {len(one)}")
        sizes = blocks(documents[name])
        one, other = (np.add.reduceat(side, np.cumsum([0, *sizes[:-1]])) for side in (one, other))
        test_sets.append(_TestSet(one, other, weights, effective_number(sizes)))
    return test_sets, np.sum(by_seed, axis=0)


def _side_by_side(test_sets: Sequence[_TestSet]) -> _TestSet:
    """Test sets of one size, each from another sum."""
    ones, others, weights, _ = zip(*test_sets, strict=True)
    sums = np.repeat(np.eye(len(weights)), [len(own) for own in weights], axis=0)
    return _TestSet(np.hstack(ones), np.hstack(others), sums * np.hstack(weights)[:, None])


class _Drawn(NamedTuple):
    """A sum's value for each seed, and each test set's part of it in each round."""

    by_seed: np.ndarray
    parts: np.ndarray
    effective_blocks: np.ndarray


def _simulate(
    sums: Sequence[Sequence[Term]],
    draw: Callable[..., Iterator[np.ndarray]],
    rounds: int,
    seed: int,
) -> list[_Drawn]:
    """Each sum in so many rounds of `draw`.

    Drawing costs far more than adding up. Sums whose test sets have the same sizes would each draw
    the same numbers, so they draw them once.
    """
    arranged, alike = [_arrange(terms) for terms in sums], defaultdict(list)
    values: dict[int, np.ndarray] = {}
    for n, (test_sets, _) in enumerate(arranged):
        alike[tuple(len(test_set.one) for test_set in test_sets)].append(n)
    for numbers in alike.values():
        for start in range(0, len(numbers), _SUMS_AT_ONCE):
            batch, random = numbers[start : start + _SUMS_AT_ONCE], np.random.default_rng(seed)
            joined = map(_side_by_side, zip(*(arranged[n][0] for n in batch), strict=True))
            drawn = [np.concatenate([*draw(test_set, rounds, random)]) for test_set in joined]
            values.update(zip(batch, np.array(drawn).transpose(2, 0, 1), strict=True))
    return [
        _Drawn(by_seed, values[n], np.array([one.effective_blocks for one in test_sets]))
        for n, (test_sets, by_seed) in enumerate(arranged)
    ]


def permutation_test(
    first: ArrayLike,
    second: ArrayLike,
    swaps: int = 10_000,
    seed: int = 0,
    documents: Sequence[int] = (),
) -> float:
    """The two-sided p-value of the paired permutation test."""
    return sum_test([Term(first, second, documents=documents)], swaps, seed)


def sum_test(terms: Sequence[Term], swaps: int = 10_000, seed: int = 0) -> float:
    """`permutation_test` of a weighted sum of gains. A document is swapped in all its terms."""
    return sum_tests([terms], swaps, seed)[0]


def sum_tests(sums: Sequence[Sequence[Term]], swaps: int = 10_000, seed: int = 0) -> list[float]:
    """The `sum_test` of each of `sums`, much sooner than one by one."""
    return [
        (int((np.abs(swapped.sum(0)) >= abs(by_seed.mean()) - _TIE).sum()) + 1) / (swaps + 1)
        for by_seed, swapped, _ in _simulate(sums, _TestSet.swapped, swaps, seed)
    ]


def gain_interval(
    first: ArrayLike,
    second: ArrayLike,
    level: float = 0.95,
    rounds: int = 2000,
    seed: int = 0,
    documents: Sequence[int] = (),
) -> Interval:
    """An interval that covers the test text and, given two or more, the seeds.

    The text's margin comes from a paired bootstrap. The seeds' comes from Student's t, since
    a bootstrap of three values is far too narrow. They add in quadrature, which errs wide.
    """
    return sum_interval([Term(first, second, documents=documents)], level, rounds, seed)


def sum_interval(
    terms: Sequence[Term], level: float = 0.95, rounds: int = 2000, seed: int = 0
) -> Interval:
    """`gain_interval` of a weighted sum of gains, such as the mean of a table.

    Terms are not independent: they share sentences, and a seed's terms share models. So a test
    set is resampled once for all its terms, and each seed gives one value of the whole sum.
    """
    return sum_intervals([terms], level, rounds, seed)[0]


def sum_intervals(
    sums: Sequence[Sequence[Term]], level: float = 0.95, rounds: int = 2000, seed: int = 0
) -> list[Interval]:
    """The `sum_interval` of each of `sums`, much sooner than one by one."""
    intervals, quantile = [], (1 + level) / 2
    for by_seed, resampled, sizes in _simulate(sums, _TestSet.resampled, rounds, seed):
        gain, seeds = float(by_seed.mean()), len(by_seed)
        margin = _text_margin(resampled.var(1), sizes, quantile)
        if seeds > 1:
            error = by_seed.std(ddof=1) / np.sqrt(seeds)
            margin = np.hypot(margin, special.stdtrit(seeds - 1, quantile) * error)
        intervals.append(Interval(gain, gain - float(margin), gain + float(margin), seeds))
    return intervals


def _text_margin(variances: np.ndarray, sizes: np.ndarray, quantile: float) -> float:
    """A bootstrap of few documents is too narrow, so it gets Bessel's correction and Student's t.

    The test sets' degrees of freedom combine by Satterthwaite's rule.
    """
    freedom = np.maximum(sizes - 1, 1)
    variances = variances * sizes / freedom
    if not variances.any():
        return 0.0
    combined = variances.sum() ** 2 / (variances**2 / freedom).sum()
    # The quantile of Student's t. scipy.stats takes a second to import.
    return special.stdtrit(combined, quantile) * np.sqrt(variances.sum())


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted for being a family of tests (Holm, 1979), in the order given."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(scaled).clip(max=1)[order.argsort()].tolist()
