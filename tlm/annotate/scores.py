"""F1 on labelled sentences, for each step alone and from end to end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tlm.annotate.labeller import Labeller, Labels
from tlm.corpus.sentence import Query, Sentence, gold_spans, queries, text_of
from tlm.evaluation.f1 import Comparison, compare, f1_of, sentence_counts, units
from tlm.evaluation.significance import gain_interval, permutation_test

CHUNKS, PREDICATES = "chunks", "predicates"
GIVEN, END_TO_END = "roles, predicates given", "roles, end to end"
_SENTENCES_AT_ONCE = 500


def end_to_end(sentences: Sequence[Sentence], labels: Sequence[Labels]) -> Iterator[Comparison]:
    """A missed predicate loses all its arguments, and those of a false one are all wrong."""
    for n, (sentence, found) in enumerate(zip(sentences, labels, strict=True)):
        assert found.predicates is not None
        gold = {p.predicate: p.arguments for p in sentence.propositions}
        pairs = zip(found.predicates.spans, found.arguments, strict=True)
        predicted = {predicate.start: answer.spans for predicate, answer in pairs}
        for word in gold.keys() | predicted.keys():
            sides = (units(side.get(word, ()), "srl") for side in (gold, predicted))
            yield Comparison(Query(n, word), *sides)


def measures(
    gold: Sequence[Sentence], source: Sequence[Sentence], tasks: Sequence[str]
) -> set[str]:
    """What `gold` can score. Tags of another scheme, such as names, would give a false zero."""

    def labels(sentences: Sequence[Sentence], task: Any) -> set[str]:
        return {span.label for spans in gold_spans(sentences, task) for span in spans}

    shared = {task for task in tasks if labels(gold, task) & labels(source, task)}
    by_task = {"chunk": {CHUNKS}, "srl": {PREDICATES, GIVEN, END_TO_END}}
    return set().union(*(by_task[task] for task in shared))


def _comparisons(labeller: Labeller, gold: Sequence[Sentence]) -> dict[str, list[Comparison]]:
    vectors = labeller.embed(text_of(gold))
    labels, found = labeller.label(vectors), {}
    if "chunk" in labeller.heads:
        chunks = (labels[query.sentence].chunks for query in queries(gold, "chunk"))
        found[CHUNKS] = compare(gold, "chunk", [answer.spans for answer in chunks if answer])
    if "srl" in labeller.heads:
        predicates = [own.predicates.spans for own in labels if own.predicates]
        roles = labeller.answers("srl", vectors, queries(gold, "srl"))
        found[PREDICATES] = compare(gold, "predicate", predicates)
        found[GIVEN] = compare(gold, "srl", [answer.spans for answer in roles])
        found[END_TO_END] = list(end_to_end(gold, labels))
    return found


def counts(labeller: Labeller, gold: Sequence[Sentence]) -> dict[str, np.ndarray]:
    """For each measure, (sentences, 3): gold, predicted and correct."""
    parts = defaultdict(list)
    for start in range(0, len(gold), _SENTENCES_AT_ONCE):
        part = gold[start : start + _SENTENCES_AT_ONCE]
        for name, comparisons in _comparisons(labeller, part).items():
            parts[name].append(sentence_counts(comparisons, len(part)))
    return {name: np.concatenate(rows) for name, rows in parts.items()}


def f1_scores(labeller: Labeller, gold: Sequence[Sentence]) -> dict[str, float]:
    return {name: float(f1_of(rows.sum(0))) for name, rows in counts(labeller, gold).items()}


def compared(
    base: Labeller, adapted: Labeller, gold: Sequence[Sentence], wanted: set[str]
) -> list[dict[str, Any]]:
    """A row for each measure. With one seed, the interval covers the sentences only."""
    before, after, rows = counts(base, gold), counts(adapted, gold), []
    for name in (name for name in before if name in wanted):
        pair = before[name], after[name]
        gain, low, high, _ = gain_interval(*pair)
        first, second = (float(f1_of(side.sum(0))) for side in pair)
        figures = {"gain": gain, "low": low, "high": high, "p": permutation_test(*pair)}
        rows.append({"measure": name, "base": first, "adapted": second, **figures})
    return rows
