"""Choosing sentences that show something."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tlm.corpus.sentence import Query, Sentence, Spans, Words, gold_spans, queries
from tlm.errors import TlmError
from tlm.evaluation.f1 import compare
from tlm.evaluation.mistakes import changes
from tlm.method.annotations import sentences_of, words_for_models
from tlm.registry import TASKS
from tlm.report.display import Html, draw, paragraph
from tlm.study.run import Run

_READABLE_LENGTH = 16


class Example(NamedTuple):
    query: Query
    words: tuple[str, ...]
    gold: Spans


def short_example(sentences: Sequence[Sentence], task: str) -> Example:
    """The short sentence with the most kinds of span."""
    examples = [
        Example(query, sentences[query.sentence].words, gold)
        for query, gold in zip(queries(sentences, task), gold_spans(sentences, task), strict=True)
    ]
    return max(
        examples,
        key=lambda e: (-max(len(e.words), _READABLE_LENGTH), len({s.label for s in e.gold})),
    )


def as_typed(example: Example) -> str:
    at = example.query.predicate
    return " ".join(f"*{word}*" if n == at else word for n, word in enumerate(example.words))


def read_typed(text: str, task: str, split_hyphens: bool) -> tuple[Words, int | None]:
    """Its words, as one sentence. If the task needs a predicate, that is the one between stars."""

    def words_of(part: str) -> Words:
        found = sentences_of(part, split_hyphens)
        return words_for_models([one.text[i:j] for one in found for i, j in one.tokens])

    before, *rest = re.split(r"\*([^*\s]+)\*", text, maxsplit=1)
    parts = [words_of(part) for part in (before, *rest)]
    if TASKS[task].needs and not rest:
        raise TlmError("Put the predicate between stars, as in: The man *fed* a cat.")
    if not any(parts):
        raise TlmError("Type a sentence.")
    return [word for part in parts for word in part], len(parts[0]) if TASKS[task].needs else None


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
    """The answers of two runs to the query of this `number`, beneath the gold one."""
    query, gold = queries(test, before.task)[number], gold_spans(test, before.task)[number]
    layers: dict[str, Spans] = {run.condition: run.predicted[number] for run in (before, after)}
    return draw(test[query.sentence].words, {"gold": gold, **layers}, query.predicate)
