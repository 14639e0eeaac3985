"""What the model card reports: F1, how true the confidences are, and what adapting gains."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tlm.annotate import scores
from tlm.annotate.makers import Loaded
from tlm.annotate.options import Options
from tlm.corpus.sentence import Sentence, text_of
from tlm.evaluation.documents import document_sizes
from tlm.evaluation.significance import gain_interval
from tlm.method.labeller import Labeller
from tlm.registry import TASKS
from tlm.tasks.calibration import is_repeated
from tlm.tasks.committee import Committee

BINS = 10
Row = dict[str, Any]


def f1_rows(labeller: Labeller, gold: Sequence[Sentence]) -> Iterator[Row]:
    tasks = scores.scorable(gold, labeller.labels)
    for measure, counts in scores.counts(labeller.only(tasks), gold, tasks).items():
        # F1 is the gain over a labeller that marks nothing.
        _, low, high, _ = gain_interval(counts * [1, 0, 0], counts, documents=document_sizes(gold))
        yield {"measure": measure, "counts": counts.sum(0).tolist(), "low": low, "high": high}


def binned(confidences: Sequence[float], right: Sequence[bool]) -> list[list[float]]:
    """For each tenth of the scale: its spans, the sum of their confidences, and those right."""
    bins = np.minimum(np.multiply(confidences, BINS).astype(int), BINS - 1)
    sums = [np.bincount(bins, weights, BINS) for weights in (None, confidences, right)]
    return np.transpose(sums).round(2).tolist()


def reliability(labeller: Labeller, gold: Sequence[Sentence]) -> Iterator[Row]:
    """Of each task's spans, as the head gives them and calibrated. Predicates are given."""
    features = labeller.features(text_of(gold))
    for name, committee in labeller.heads.items():
        task, groups = TASKS[name], defaultdict(list)
        answers = Committee(committee.heads).answers(features, task.queries(gold))
        assert committee.calibration
        for answer, spans in zip(answers, task.gold_spans(gold), strict=True):
            after = committee.calibration.applied_to(answer).confidences
            for span, repeats, *own in zip(
                answer.spans, is_repeated(answer.spans), answer.confidences, after, strict=True
            ):
                kind = f"{task.plural} that occur twice" if task.needs and repeats else task.plural
                groups[kind].append((*own, span in spans))
        for kind, found in sorted(groups.items()):
            plain, calibrated, right = zip(*found, strict=True)
            bins = {"plain": binned(plain, right), "calibrated": binned(calibrated, right)}
            yield {"spans": kind, **bins}


def adapting_rows(folder: Path, options: dict[str, Any], gold: Sequence[Sentence]) -> Iterator[Row]:
    """The gains of ``tlm annotate --adapt`` over the labeller as it was, and over its control."""
    tasks = scores.scorable(gold, Labeller.load(folder).labels)
    making = Loaded(Options(adapt=True, tasks=tuple(tasks), **options), folder).making(
        text_of(gold)
    )
    assert making.start and making.control
    adapted = making.labeller()
    for against, other in [("unadapted", making.start), ("control", making.control.labeller())]:
        for row in scores.compared(other, adapted, gold, tasks):
            yield {"against": against, **row}
