"""What a plan's trials showed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tlm.report.gains import BOTH_DOMAINS, Match, by_condition, gains, paired
from tlm.report.tables import describe, task_name
from tlm.study.plan import UNCHANGED, Plan, Trial
from tlm.study.run import Run


class Found(NamedTuple):
    """A trial's run. `matches` has it with its control, or is empty if there is none."""

    trial: Trial
    run: Run
    matches: list[Match]


def found_trials(plan: Plan, runs: Sequence[Run]) -> Iterator[Found]:
    """A change that leaves the control out is set against the control of the unchanged plan."""
    found = [(trial, run) for trial in plan.trials() if (run := trial.find(runs))]
    by_change = defaultdict(list)
    for trial, run in found:
        by_change[trial.change].append(run)
    for trial, run in found:
        matches = paired([run], among=by_change[trial.change]) or paired(
            [run], among=by_change[UNCHANGED], ignoring=trial.changed
        )
        yield Found(trial, run, matches)


def trial_table(plan: Plan, runs: Sequence[Run]) -> pd.DataFrame:
    """A row for each change, task and pair that has runs, with means over the seeds.

    F1 is on the target's training set, which stands in for a test set. ``minutes`` is the time of
    the stage on trial: fine-tuning if there is any, or else training the head.
    """
    groups = defaultdict(list)
    for one in found_trials(plan, runs):
        groups[task_name(one.run.task), describe(one.run)["pair"], one.trial.change].append(one)
    summary = _gains if any(trial.condition == "T" for trial in plan.trials()) else _scores
    rows = [
        {"task": task, "pair": pair, "change": change, **row}
        for (task, pair, change), found in groups.items()
        for row in summary(found)
    ]
    return pd.DataFrame(sorted(rows, key=lambda row: (row["task"], row["pair"])))


def _gains(found: Sequence[Found]) -> list[dict[Any, Any]]:
    matches = [match for one in found if one.run.condition == "T" for match in one.matches]
    gained = by_condition(gains(matches, with_p=False), "base", "T").drop(columns="by seed")
    minutes = matches and _minutes([match.run for match in matches], "finetune")
    return gained.assign(minutes=minutes).to_dict("records")


def _scores(found: Sequence[Found]) -> list[dict[Any, Any]]:
    if not (runs := [one.run for one in found if one.run.condition == "base"]):
        return []
    f1 = [run.f1 for run in runs]
    means = {"source dev F1": np.mean([run.dev_f1 for run in runs]), "target F1": np.mean(f1)}
    spread = {"lowest": min(f1), "highest": max(f1)}
    return [{"seeds": len(runs), **means, **spread, "minutes": _minutes(runs, "train")}]


def _minutes(runs: Sequence[Run], stage: str) -> float:
    costs = [cost for run in runs for cost in run.stages if cost["stage"] == stage]
    return float(np.mean([cost["seconds"] for cost in costs])) / 60


def condition_table(plan: Plan, runs: Sequence[Run]) -> pd.DataFrame:
    """Each condition against its control, in the mean over the plan's pairs and seeds."""
    groups: dict[tuple[str, ...], list[Match]] = defaultdict(list)
    rows = []
    for trial, run, matches in found_trials(plan, runs):
        groups[trial.task, trial.change, run.condition] += matches
    for (task, change, _), matches in groups.items():
        gained = gains(matches, BOTH_DOMAINS, with_p=False)
        shown = gained[["condition", "control", "pairs", "seeds", "F1", "gain", "low", "high"]]
        rows += [{"task": task_name(task), "change": change, **r} for r in shown.to_dict("records")]
    return pd.DataFrame(sorted(rows, key=lambda row: row["task"]))
