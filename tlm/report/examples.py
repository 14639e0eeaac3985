"""Choosing sentences that show something."""

from collections.abc import Sequence
from typing import NamedTuple

from tlm.corpus import sources
from tlm.corpus.catalog import load_corpus
from tlm.corpus.sentence import Query, Sentence, Spans, Task, gold_spans, queries
from tlm.evaluation.f1 import compare
from tlm.evaluation.mistakes import KINDS, changes, mistakes
from tlm.report.display import Html, caption, draw, paragraph
from tlm.report.grid import Grid
from tlm.study.ledger import Ledger, read_run
from tlm.study.run import Run

_READABLE_LENGTH, _TYPICAL_LENGTH = 16, 10


class Example(NamedTuple):
    query: Query
    words: tuple[str, ...]
    gold: Spans


def short_example(sentences: Sequence[Sentence], task: Task) -> Example:
    """The short sentence with the most kinds of span."""
    examples = [
        Example(query, sentences[query.sentence].words, gold)
        for query, gold in zip(queries(sentences, task), gold_spans(sentences, task), strict=True)
    ]
    return max(
        examples,
        key=lambda e: (-max(len(e.words), _READABLE_LENGTH), len({s.label for s in e.gold})),
    )


def fixed_and_broken(test: Sequence[Sentence], before: Run, after: Run, each: int = 2) -> Html:
    """How many gold spans changed sides, and short sentences where that happened most."""
    task = before.task
    changed = changes(*(compare(test, task, run.predicted) for run in (before, after)))
    asked = queries(test, task)
    lengths = [max(len(test[query.sentence].words), _READABLE_LENGTH) for query in asked]
    page = Html("")
    for side, verb in enumerate(["fixed", "broke"]):
        total = sum(change[side] for change in changed)
        page += paragraph(f"Gold spans that {after.condition} {verb}: {total:,}.")
        found = [n for n, change in enumerate(changed) if change[side] > change[1 - side]]
        for *_, n in sorted((lengths[n], -changed[n][side], n) for n in found)[:each]:
            page += _drawn(test, n, before, after)
    return page


def _drawn(test: Sequence[Sentence], number: int, before: Run, after: Run) -> Html:
    query, gold = queries(test, before.task)[number], gold_spans(test, before.task)[number]
    layers: dict[str, Spans] = {run.condition: run.predicted[number] for run in (before, after)}
    return draw(test[query.sentence].words, {"gold": gold, **layers}, query.predicate)


def one_of_each_kind(test: Sequence[Sentence], before: Run, after: Run) -> Html:
    """For each kind of error, the first short sentence where it is all that `before` got wrong."""
    comparisons, page = compare(test, before.task, before.predicted), Html("")
    made = [{kind for kind, n in mistakes([one]).items() if n} for one in comparisons]
    oddness = [abs(len(test[one.query.sentence].words) - _TYPICAL_LENGTH) for one in comparisons]
    for kind in KINDS:
        if found := [n for n, kinds in enumerate(made) if kinds == {kind}]:
            chosen = min(found, key=oddness.__getitem__)
            page += paragraph(f"{kind.capitalize()}:") + _drawn(test, chosen, before, after)
    return page


def study_examples(grids: Sequence[Grid]) -> Html:
    """Sentences from the last grid that has a pair of web domains. Nothing is downloaded."""
    usable = [grid for grid in grids if grid.across]
    if not usable:
        return paragraph("No pair of different domains has been run.")
    if not (sources.PROPBANK.find() and sources.UD_EWT.find()):
        return paragraph("The ledger has no text. Run tlm fetch ewt, and build the book again.")
    grid, ledger = usable[-1], Ledger()
    seed, runs = min(grid.cells[grid.across[-1]].items())
    before, after = (read_run(ledger.path_of(run)) for run in runs)
    test = load_corpus("ewt").domain(before.target).test
    title = caption(f"{grid}: {before.source} → {before.target}, seed {seed}")
    return title + one_of_each_kind(test, before, after) + fixed_and_broken(test, before, after)
