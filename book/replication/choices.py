"""Ways to spend compute on a far target: what each gains over the plain `base`, and its cost."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import pandas as pd

from replication import far
from replication.minutes import IS_SCALED, MINUTES, on_one_machine
from replication.study import MAIN, counted, in_a_row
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
_WAYS = {PLAIN, *CHOICES.values()}
COST, HOUR = "cost", 60
PLACE, BEST, CLOSE, NOT_TIMED = "place", "best", "close", "not timed"


def _way(run: Run) -> Way:
    return run.condition, run.lm, run.profile


def _cost(timed: pd.DataFrame, way: Way, pairs: Collection[tuple[str, str]]) -> dict[str, Any]:
    """The mean over `pairs`, from one task's rows of `on_one_machine`."""
    own = timed.droplevel("task").loc[[(*pair, *way) for pair in pairs]]
    minutes = own[MINUTES].mean(skipna=False)
    how = "scaled" if own[IS_SCALED].any() else "measured"
    return {MINUTES: minutes, COST: "" if pd.isna(minutes) else how}


def _of_one_task(runs: Sequence[Run], timed: pd.DataFrame) -> list[dict[str, Any]]:
    found: dict[tuple[str, str, int], dict[Way, Run]] = defaultdict(dict)
    for run in runs:
        found[run.source, run.target, run.seed][_way(run)] = run
    made = {name: way for name, way in CHOICES.items() if way in map(_way, runs)}
    whole = {place: own for place, own in found.items() if own.keys() >= {PLAIN, *made.values()}}
    pairs = {place[:2] for place in whole}

    def compared(control: Way, way: Way) -> list[dict[Any, Any]]:
        means = far.by_task([Match(own[control], own[way]) for own in whole.values()])
        return means.drop(columns=["LM", "condition", "control"]).to_dict("records")

    rows = [
        {"task": row["task"], "choice": name, PLACE: BEST, **_cost(timed, way, pairs), **row}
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
    if not (runs := [run for run in runs if run.corpus in far.CORPORA and _way(run) in _WAYS]):
        return pd.DataFrame()
    return pd.DataFrame(
        row
        for task, timed in on_one_machine(runs).groupby("task")
        for row in _of_one_task([run for run in runs if run.task == task], timed)
    )


def in_words(choices: pd.DataFrame) -> str:
    """Which row of each task in `table` gains most within the hour, and what it has not met."""
    if choices.empty:
        return far.NOT_RUN
    told = []
    for best in choices[choices[PLACE] == BEST].to_dict("records"):
        own = choices[choices["task"] == best["task"]]
        close = in_a_row(own[own[PLACE] == CLOSE]["choice"], "or")
        told.append(
            f"For {best['task']}, {best['choice']} gains most ({best['gain']:+.1f} F1 in "
            f"{'about ' * (best[COST] == 'scaled')}"
            f"{counted(round(best[MINUTES]), 'minute')}, over {far.basis(best)})"
            f"{close and f', but not surely more than {close}'}."
        )
    tasks, timed = choices["task"].nunique(), choices[choices[PLACE] != NOT_TIMED]
    if lacking := [name for name in CHOICES if (timed["choice"] == name).sum() < tasks]:
        told.append(f"Not yet run and timed for every task: {', '.join(lacking)}.")
    return " ".join(told)
