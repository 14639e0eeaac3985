"""F1 on labelled sentences, for each step alone and from end to end."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tlm.corpus.sentence import Query, Sentence, text_of
from tlm.evaluation.documents import document_sizes
from tlm.evaluation.f1 import Comparison, compare, f1_of, sentence_counts, units
from tlm.evaluation.significance import gain_interval, permutation_test
from tlm.method.annotations import Labels, in_parts
from tlm.method.labeller import Labeller
from tlm.registry import TASKS


def end_to_end(
    sentences: Sequence[Sentence], task: str, labels: Sequence[Labels]
) -> Iterator[Comparison]:
    """A missed predicate loses all its arguments, and those of a false one are all wrong."""
    for n, (sentence, found) in enumerate(zip(sentences, labels, strict=True)):
        gold = TASKS[task].answers(sentence)
        predicted = {at: answer.spans for at, answer in found[task].items()}
        for at in gold.keys() | predicted.keys():
            yield Comparison(
                Query(n, at), *(units(side.get(at, ()), task) for side in (gold, predicted))
            )


def scorable(gold: Sequence[Sentence], labels: Mapping[str, set[str]]) -> set[str]:
    """The tasks that `gold` can score. Tags of another scheme would give a false zero."""
    return {name for name, known in labels.items() if TASKS[name].labels(gold) & known}


def _comparisons(
    labeller: Labeller, gold: Sequence[Sentence], tasks: Collection[str]
) -> Iterator[tuple[str, list[Comparison]]]:
    features = labeller.features(text_of(gold))
    labels = labeller.label_features(features)
    for task in (TASKS[name] for name in labeller.tasks if name in tasks):
        asked = task.queries(gold)
        if not task.needs:
            found = [labels[n][task.name][at].spans for n, at in asked]
            yield task.plural, compare(gold, task.name, found)
            continue
        found = [answer.spans for answer in labeller.heads[task.name].answers(features, asked)]
        yield f"{task.plural}, {TASKS[task.needs].plural} given", compare(gold, task.name, found)
        yield f"{task.plural}, end to end", list(end_to_end(gold, task.name, labels))


def counts(
    labeller: Labeller, gold: Sequence[Sentence], tasks: Collection[str]
) -> dict[str, np.ndarray]:
    """For each measure, (sentences, 3): gold, predicted and correct."""
    parts = defaultdict(list)
    for part in in_parts(gold, lambda sentence: len(sentence.words)):
        for name, comparisons in _comparisons(labeller, part, tasks):
            parts[name].append(sentence_counts(comparisons, len(part)))
    return {name: np.concatenate(rows) for name, rows in parts.items()}


def f1_scores(
    labeller: Labeller, gold: Sequence[Sentence], tasks: Collection[str] = ()
) -> dict[str, float]:
    """For each measure of `tasks`, or else of all the labeller's."""
    found = counts(labeller, gold, tasks or labeller.tasks)
    return {name: float(f1_of(rows.sum(0))) for name, rows in found.items()}


def compared(
    control: Labeller, adapted: Labeller, gold: Sequence[Sentence], tasks: Collection[str]
) -> list[dict[str, Any]]:
    """A row for each measure. With one seed, the interval covers the text only."""
    before, after, rows = counts(control, gold, tasks), counts(adapted, gold, tasks), []
    documents = document_sizes(gold)
    for name in before:
        pair = before[name], after[name]
        gain, low, high, _ = gain_interval(*pair, documents=documents)
        first, second = (float(f1_of(side.sum(0))) for side in pair)
        p = permutation_test(*pair, documents=documents)
        figures = {"gain": gain, "low": low, "high": high, "p": p}
        rows.append({"measure": name, "base": first, "adapted": second, **figures})
    return rows
