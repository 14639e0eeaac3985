"""What runs cost, in the minutes of one kind of machine.

Processors differ in speed by as much as conditions do, so their timings cannot be mixed.
"""

from collections.abc import Iterable

import pandas as pd

from tlm.study.run import Run

MINUTES, IS_SCALED = "core-minutes", "is scaled"
# A seed changes no cost, so runs that agree in these did the same work.
WORK = ["task", "source", "target", "condition", "lm", "profile"]


def core_minutes(run: Run) -> float:
    """All of its stages, as if nothing had been stored."""
    return sum(stage["seconds"] * stage["threads"] for stage in run.stages) / 60


def on_one_machine(runs: Iterable[Run]) -> pd.DataFrame:
    """Costs indexed by `WORK`, on the kind of machine that did most of that work.

    Work done only elsewhere is scaled by the two kinds' times for all that both did. If they did
    nothing alike, it has no cost.
    """
    timed = pd.DataFrame(
        {name: getattr(run, name) for name in WORK}
        | {"machine": repr([*map(sorted, run.machines.values())]), MINUTES: core_minutes(run)}
        for run in runs
    ).pivot_table(MINUTES, WORK, "machine")
    measured = timed[timed.count().idxmax()]
    shared = timed[measured.notna()]
    scales = shared.notna().mul(measured.dropna(), axis="index").sum() / shared.sum()
    minutes = measured.fillna((timed * scales).mean(axis="columns"))
    return pd.DataFrame({MINUTES: minutes, IS_SCALED: measured.isna()})
