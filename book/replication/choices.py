"""Ways to spend compute on a far target: what each gains over the plain `base`, and its cost."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from replication import far
from replication.study import MAIN
from tlm.report.gains import BOTH_DOMAINS, Match, grouped, shared_seeds
from tlm.study.run import Run

# Each is a condition, a language model and a profile.
PLAIN = ("base", *MAIN)
CHOICES = {
    "T": ("T", *MAIN),
    "a vote": ("base-vote", MAIN.lm, "recipe"),
    "the recipe": ("T-self", MAIN.lm, "recipe"),
    "a larger LM": ("base", "FacebookAI/roberta-base", "laptop"),
    "a trained encoder": ("base", MAIN.lm, "encoder"),
}
MINUTES, HOUR = "core-minutes", 60


def _of_one_task(runs: Iterable[Run]) -> Iterator[dict[str, Any]]:
    found: dict[tuple[Any, ...], dict[tuple[str, ...], Run]] = defaultdict(dict)
    for run in runs:
        place = run.corpus, run.source, run.target, run.seed
        found[place][run.condition, run.lm, run.profile] = run
    made = {name: way for name, way in CHOICES.items() if any(way in own for own in found.values())}
    whole = [own for own in found.values() if own.keys() >= {PLAIN, *made.values()}]
    for name, way in made.items():
        for cells in grouped([Match(own[PLAIN], own[way]) for own in whole], BOTH_DOMAINS):
            seeds = shared_seeds(cells.values())
            used = [by_seed[seed] for by_seed in cells.values() for seed in seeds]
            for row in far.by_task(used).drop(columns=["LM", "condition"]).to_dict("records"):
                minutes = np.mean([far.core_minutes(match.run) for match in used])
                yield {"task": row["task"], "choice": name, MINUTES: minutes, **row}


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
    affordable = choices[choices[MINUTES] <= HOUR]
    best = affordable.loc[affordable.groupby("task", sort=False)["gain"].idxmax()]
    named = "; ".join(
        f"for {row['task']}, {row['choice']} ({row['gain']:+.1f} F1 in {row[MINUTES]:.0f} minutes)"
        for row in best.to_dict("records")
    )
    told = f"The highest mean gain within an hour comes from: {named or 'none of them'}."
    tasks = choices["task"].nunique()
    lacking = [name for name in CHOICES if (choices["choice"] == name).sum() < tasks]
    return told + f" Not yet run on every task: {', '.join(lacking)}." * bool(lacking)
