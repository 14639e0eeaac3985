"""Where the errors are: counts by slice of the test set, and by kind of mistake."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

import numpy as np

from tlm.corpus.sentence import Query, Text
from tlm.evaluation.f1 import Comparison, Counts, Unit, count_by, each_unit

KINDS = ("label", "boundary", "split or merge", "label and boundary", "spurious", "missing")
BANDS = ("1", "2", "3-4", "5-8", "9-16", "17+")
_BAND_STARTS = (2, 3, 5, 9, 17)


def _band(size: int) -> str:
    return BANDS[bisect_right(_BAND_STARTS, size)]


def _positions(unit: Unit) -> set[int]:
    return {n for start, end in unit.pieces for n in range(start, end + 1)}


def slices(
    comparisons: Sequence[Comparison],
    text: Text,
    source_words: Collection[str],
    lm_words: Collection[str] | None = None,
) -> dict[str, dict[str, Counts]]:
    """Counts by label, length, words unseen in training or by the LM and, for roles, distance."""

    def novelty(seen: Collection[str], query: Query, unit: Unit) -> str:
        is_seen = all(text[query.sentence][n] in seen for n in _positions(unit))
        return "all seen" if is_seen else "some unseen"

    groupings: dict[str, Callable[[Query, Unit], str]] = {
        "label": lambda _, unit: unit.label,
        "length": lambda _, unit: _band(len(_positions(unit))),
        "source words": partial(novelty, source_words),
    }
    if lm_words is not None:
        groupings["LM words"] = partial(novelty, lm_words)
    if any(comparison.query.predicate is not None for comparison in comparisons):
        groupings["distance"] = lambda query, unit: _band(
            min(abs(n - (query.predicate or 0)) for n in _positions(unit))
        )
    return {
        name: count_by((group(q, unit), column) for q, unit, column in each_unit(comparisons))
        for name, group in groupings.items()
    }


def _overlapping(unit: Unit, others: Iterable[Unit]) -> list[Unit]:
    return [other for other in others if _positions(unit) & _positions(other)]


def _kind(unit: Unit, comparison: Comparison) -> str:
    touched = _overlapping(unit, comparison.gold)
    if not touched:
        return "spurious"
    if touched[0].pieces == unit.pieces:
        return "label"
    if len(touched) > 1 or len(_overlapping(touched[0], comparison.predicted)) > 1:
        return "split or merge"
    return "boundary" if touched[0].label == unit.label else "label and boundary"


def mistakes(comparisons: Iterable[Comparison]) -> dict[str, int]:
    """Each wrong prediction is of one kind. ``missing`` counts gold units that none touches."""
    counts: Counter[str] = Counter()
    for comparison in comparisons:
        _, gold, predicted = comparison
        counts.update(_kind(unit, comparison) for unit in predicted - gold)
        counts["missing"] += sum(not _overlapping(unit, predicted) for unit in gold - predicted)
    return {kind: counts[kind] for kind in KINDS}


def mended(comparisons: Iterable[Comparison]) -> dict[str, Counts]:
    """The counts after mending each of `KINDS` in turn, each on top of those before it.

    Mending replaces a wrong prediction by the gold units that it touches (after He et al., 2017).
    """
    totals = np.zeros((len(KINDS), 3), np.int64)
    for comparison in comparisons:
        _, gold, predicted = comparison
        kinds = {unit: _kind(unit, comparison) for unit in predicted - gold}
        for step, kind in enumerate(KINDS):
            wrong = {unit for unit in kinds if kinds[unit] == kind}
            right = {touched for unit in wrong for touched in _overlapping(unit, gold)}
            predicted = predicted - wrong | (gold if kind == "missing" else right)
            totals[step] += len(gold), len(predicted), len(gold & predicted)
    return {kind: Counts(*row) for kind, row in zip(KINDS, totals.tolist(), strict=True)}


def confusions(comparisons: Iterable[Comparison]) -> dict[str, dict[str, int]]:
    """For each gold label, how often a unit with the right words got each other label."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for _, gold, predicted in comparisons:
        labels = {unit.pieces: unit.label for unit in gold}
        for unit in predicted - gold:
            if unit.pieces in labels:
                counts[labels[unit.pieces]][unit.label] += 1
    return {label: dict(sorted(counts[label].items())) for label in sorted(counts)}


def found(comparisons: Iterable[Comparison]) -> str:
    """A 1 or a 0 for each gold unit, in a fixed order: enough to count what another run fixed."""
    return "".join(
        "01"[unit in predicted] for _, gold, predicted in comparisons for unit in sorted(gold)
    )


def changes(before: Sequence[Comparison], after: Sequence[Comparison]) -> list[tuple[int, int]]:
    """For each query, how many gold units the second system fixed and how many it broke."""
    correct = [
        (one.gold & one.predicted, other.gold & other.predicted)
        for one, other in zip(before, after, strict=True)
    ]
    return [(len(now - then), len(then - now)) for then, now in correct]
