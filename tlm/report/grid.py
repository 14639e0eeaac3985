"""Two conditions compared on every pair of a corpus's domains: the paper's Tables 2 to 4."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tlm.corpus.sentence import Task
from tlm.evaluation.significance import Interval, Term, holm, sum_interval, sum_test
from tlm.report.study import DOMAINS, PLANNED, Setup, setups
from tlm.report.tables import TASK_NAMES, paired
from tlm.study.run import Run

Pair = tuple[str, str]
BySeed = dict[int, tuple[Run, Run]]


@dataclass(frozen=True)
class Grid:
    """`cells` has the pairs that were run. Several are compared over the seeds that all have."""

    setup: Setup
    task: Task
    conditions: tuple[str, str]
    domains: Sequence[str]
    cells: Mapping[Pair, BySeed]

    def __str__(self) -> str:
        return f"{self.setup}, {TASK_NAMES[self.task]}"

    @property
    def across(self) -> list[Pair]:
        return [pair for pair in self.cells if pair[0] != pair[1]]

    @property
    def within(self) -> list[Pair]:
        return [pair for pair in self.cells if pair[0] == pair[1]]

    def shared_seeds(self, pairs: Iterable[Pair]) -> list[int]:
        seeds = [set(self.cells[pair]) for pair in pairs]
        return sorted(set.intersection(*seeds)) if seeds else []

    def terms(self, weights: Mapping[Pair, float]) -> list[Term]:
        seeds, terms = self.shared_seeds(weights), []
        for pair, weight in weights.items() if seeds else ():
            first, second = ([self.cells[pair][s][side].counts for s in seeds] for side in (0, 1))
            terms.append(Term(first, second, pair[1], weight))
        return terms

    def interval(self, pairs: Sequence[Pair], minus: Sequence[Pair] = ()) -> Interval | None:
        """The mean gain of `pairs`, less that of `minus`. None if they share no seed."""
        terms = self.terms(_evenly(pairs, 1) | _evenly(minus, -1))
        return sum_interval(terms) if terms else None

    def means(self, pairs: Sequence[Pair]) -> np.ndarray:
        """(seeds, 2): each condition's mean F1 over `pairs`."""
        seeds = self.shared_seeds(pairs)
        f1 = [[[run.f1 for run in self.cells[pair][seed]] for seed in seeds] for pair in pairs]
        return np.mean(f1, axis=0)

    def _rows(self, groups: Iterable[tuple[dict[str, Any], Sequence[Pair]]]) -> pd.DataFrame:
        rows = []
        for names, pairs in groups:
            if terms := self.terms(_evenly(pairs, 1)):
                means, (gain, low, high, seeds) = self.means(pairs), sum_interval(terms)
                rows.append(
                    {**names, "seeds": seeds}
                    | dict(zip(self.conditions, means.mean(0), strict=True))
                    | {"gain": gain, "low": low, "high": high, "p": sum_test(terms)}
                    | {"by seed": (means[:, 1] - means[:, 0]).tolist()}
                )
        frame = pd.DataFrame(rows)
        return frame.assign(**{"Holm p": holm(frame["p"].tolist())}) if rows else frame

    @cached_property
    def by_pair(self) -> pd.DataFrame:
        """A row for each pair that was run. ``Holm p`` corrects for the number of rows."""
        return self._rows(({"source": s, "target": t}, [(s, t)]) for s, t in self.cells)

    @cached_property
    def by_source(self) -> pd.DataFrame:
        """The same for each source's mean over the targets that were run."""
        rows = {source: [p for p in self.cells if p[0] == source] for source in self.domains}
        return self._rows(({"source": s, "targets": len(ps)}, ps) for s, ps in rows.items())


def _evenly(pairs: Sequence[Pair], total: float) -> dict[Pair, float]:
    return {pair: total / len(pairs) for pair in pairs}


def cells_of(runs: Iterable[Run], conditions: tuple[str, str]) -> dict[Pair, BySeed]:
    """For runs of one corpus, split, task and setup."""
    groups = sorted(paired(runs, *conditions), key=len)
    # If a pair was run with two versions of a model's weights, the one with more seeds stands.
    return {(g[0][0].source, g[0][0].target): {p[0].seed: p for p in g} for g in groups}


def grids(
    runs: Iterable[Run], task: Task, conditions: tuple[str, str], corpus: str = "ewt"
) -> list[Grid]:
    """One for each setup. The web treebank's planned ones are there even if they are empty."""
    is_open, domains = corpus == "ewt", DOMAINS[corpus]
    wanted = corpus, "study" if is_open else "official", task
    runs = [run for run in runs if (run.corpus, run.split, run.task) == wanted]
    found = []
    for setup in setups(runs, PLANNED if is_open else ()):
        cells = cells_of((run for run in runs if Setup.of(run) == setup), conditions)
        ordered = {p: cells[p] for p in itertools.product(domains, repeat=2) if p in cells}
        if ordered or (is_open and setup in PLANNED):
            found.append(Grid(setup, task, conditions, domains, ordered))
    return found
