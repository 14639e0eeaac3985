"""Ways to spend compute on a far target: what each gains over the plain `base`, and its cost."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from replication import far
from replication.study import MAIN, counted
from tlm.report.gains import Match
from tlm.study.run import Run

# A condition, a language model and a profile.
Way = tuple[str, str, str]
PLAIN: Way = ("base", *MAIN)
CHOICES: dict[str, Way] = {
    "T": ("T", *MAIN),
    "a vote": ("base-vote", MAIN.lm, "recipe"),
    "the recipe": ("T-self", MAIN.lm, "recipe"),
    "a larger LM": ("base", "FacebookAI/roberta-base", "laptop"),
    "a trained encoder": ("base", MAIN.lm, "encoder"),
}
MINUTES, HOUR = "core-minutes", 60
PLACE, BEST, CLOSE, NOT_TIMED = "place", "best", "close", "not timed"


def _way(run: Run) -> Way:
    return run.condition, run.lm, run.profile


def _machine(run: Run) -> str:
    return repr([sorted(facts) for facts in run.machines.values()])


def _costs(runs: Iterable[Run], pairs: Collection[tuple[str, str]]) -> dict[Way, float]:
    """The mean over `pairs`, on the one kind of machine that ran most choices on them all.

    Processors differ in speed by as much as the choices do. A seed changes no cost, so any serves.
    """
    minutes: dict[tuple[str, Way], dict[Any, list[float]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        if (pair := (run.source, run.target)) in pairs and _way(run) in CHOICES.values():
            minutes[_machine(run), _way(run)][pair].append(far.core_minutes(run))
    whole = {key: own for key, own in sorted(minutes.items()) if len(own) == len(pairs)}
    machines = Counter(machine for machine, _ in whole)
    return {
        way: float(np.mean([np.mean(seeds) for seeds in own.values()]))
        for (machine, way), own in whole.items()
        if machine == machines.most_common(1)[0][0]
    }


def _of_one_task(runs: Sequence[Run]) -> list[dict[str, Any]]:
    found: dict[tuple[str, str, int], dict[Way, Run]] = defaultdict(dict)
    for run in runs:
        found[run.source, run.target, run.seed][_way(run)] = run
    made = {name: way for name, way in CHOICES.items() if way in map(_way, runs)}
    whole = {place: own for place, own in found.items() if own.keys() >= {PLAIN, *made.values()}}
    costs = _costs(runs, {place[:2] for place in whole})

    def compared(control: Way, way: Way) -> list[dict[Any, Any]]:
        means = far.by_task([Match(own[control], own[way]) for own in whole.values()])
        return means.drop(columns=["LM", "condition", "control"]).to_dict("records")

    rows = [
        {"task": row["task"], "choice": name, PLACE: BEST, MINUTES: costs.get(way, np.nan), **row}
        for name, way in made.items()
        for row in compared(PLAIN, way)
    ]
    affordable = [row for row in rows if row[MINUTES] <= HOUR]
    best = max(affordable, key=lambda row: row["gain"], default={})
    for row in rows:
        if row not in affordable:
            row[PLACE] = "over the hour" if row[MINUTES] > HOUR else NOT_TIMED
        elif row is not best:
            # Both rows' intervals hold the noise of `base`, so their overlap says little.
            leads = compared(made[row["choice"]], made[best["choice"]])
            row[PLACE] = "behind" if all(lead["low"] > 0 for lead in leads) else CLOSE
    return rows


def table(runs: Iterable[Run]) -> pd.DataFrame:
    """For each task, the choices that were run, on the pairs and seeds that have them all."""
    by_task = defaultdict(list)
    for run in far.far_runs(runs, *(profile for *_, profile in CHOICES.values())):
        by_task[run.task].append(run)
    return pd.DataFrame(row for task in sorted(by_task) for row in _of_one_task(by_task[task]))


def in_words(choices: pd.DataFrame) -> str:
    """Which row of each task in `table` gains most within the hour, and what it has not met."""
    if choices.empty:
        return far.NOT_RUN
    told = []
    for best in choices[choices[PLACE] == BEST].to_dict("records"):
        own = choices[choices["task"] == best["task"]]
        close = " or ".join(own[own[PLACE] == CLOSE]["choice"])
        told.append(
            f"For {best['task']}, {best['choice']} gains most ({best['gain']:+.1f} F1 in "
            f"{counted(round(best[MINUTES]), 'minute')}, over {far.basis(best)})"
            f"{close and f', but not surely more than {close}'}."
        )
    tasks, timed = choices["task"].nunique(), choices[choices[PLACE] != NOT_TIMED]
    if lacking := [name for name in CHOICES if (timed["choice"] == name).sum() < tasks]:
        told.append(f"Not yet run for every task on one kind of machine: {', '.join(lacking)}.")
    return " ".join(told)
