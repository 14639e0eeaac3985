"""Choosing sentences that show something."""

from collections.abc import Sequence
from typing import NamedTuple

from tlm.corpus.sentence import Query, Sentence, Spans, Task, gold_spans, queries
from tlm.evaluation.f1 import compare
from tlm.evaluation.mistakes import changes
from tlm.report.display import Html, draw, paragraph
from tlm.study.run import Run

_READABLE_LENGTH = 16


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
    asked, gold = queries(test, task), gold_spans(test, task)
    lengths = [max(len(test[query.sentence].words), _READABLE_LENGTH) for query in asked]
    page = Html("")
    for side, verb in enumerate(["fixed", "broke"]):
        total = sum(change[side] for change in changed)
        page += paragraph(f"Gold spans that {after.condition} {verb}: {total:,}.")
        found = [n for n, change in enumerate(changed) if change[side] > change[1 - side]]
        for *_, n in sorted((lengths[n], -changed[n][side], n) for n in found)[:each]:
            layers: dict[str, Spans] = {
                "gold": gold[n],
                **{run.condition: run.predicted[n] for run in (before, after)},
            }
            page += draw(test[asked[n].sentence].words, layers, asked[n].predicate)
    return page
