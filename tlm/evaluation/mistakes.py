"""Where the errors are: counts by slice of the test set, and by kind of mistake."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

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
    comparisons: Sequence[Comparison], text: Text, source_words: Collection[str]
) -> dict[str, dict[str, Counts]]:
    """Counts by label, length, words unseen in training and, for roles, distance in words."""

    def novelty(query: Query, unit: Unit) -> str:
        is_seen = all(text[query.sentence][n] in source_words for n in _positions(unit))
        return "all seen" if is_seen else "some unseen"

    groupings: dict[str, Callable[[Query, Unit], str]] = {
        "label": lambda _, unit: unit.label,
        "length": lambda _, unit: _band(len(_positions(unit))),
        "source words": novelty,
    }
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


def changes(before: Sequence[Comparison], after: Sequence[Comparison]) -> list[tuple[int, int]]:
    """For each query, how many gold units the second system fixed and how many it broke."""
    found = [
        (one.gold & one.predicted, other.gold & other.predicted)
        for one, other in zip(before, after, strict=True)
    ]
    return [(len(now - then), len(then - now)) for then, now in found]
