"""What a plan's trials showed."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tlm.evaluation.significance import Term, sum_interval
from tlm.report.tables import TASK_NAMES, describe, paired_gain
from tlm.study.conditions import control_of
from tlm.study.plan import UNCHANGED, Plan
from tlm.study.run import Run

BySeed = dict[int, Run]


def trial_table(plan: Plan, runs: Sequence[Run]) -> pd.DataFrame:
    """A row for each change, task and pair that has runs, with means over the seeds.

    F1 is on the target's training set, which stands in for a test set. ``minutes`` is the time of
    the stage on trial: fine-tuning if there is any, or else training the head.
    """
    groups: dict[tuple, dict[str, BySeed]] = defaultdict(lambda: defaultdict(dict))
    for trial in plan.trials():
        if run := trial.find(runs):
            names = describe(run)
            groups[names["task"], names["pair"], trial.change][run.condition][run.seed] = run
    is_comparison = any(trial.condition == "T" for trial in plan.trials())
    rows = [
        {"task": task, "pair": pair, "change": change, **row}
        for (task, pair, change), found in groups.items()
        if (row := _summary(found["base"], found["T"], is_comparison))
    ]
    return pd.DataFrame(sorted(rows, key=lambda row: (row["task"], row["pair"])))


def condition_table(plan: Plan, runs: Sequence[Run]) -> pd.DataFrame:
    """Each condition against its control, in the mean over the plan's pairs and seeds.

    A change that leaves the control out is set against the control of the unchanged plan.
    """
    found: dict[tuple, list[Run | None]] = defaultdict(list)
    for trial in plan.trials():
        found[trial.task, trial.change, trial.condition].append(trial.find(runs))
    rows = []
    for (task, change, condition), own in found.items():
        control = control_of(condition)
        others = found.get((task, change, control)) or found.get((task, UNCHANGED, control))
        if condition != control and (gain := _mean_gain(others or [], own)):
            names = {"change": change, "condition": condition, "control": control}
            rows.append({"task": TASK_NAMES[task], **names, **gain})
    return pd.DataFrame(sorted(rows, key=lambda row: row["task"]))


def ranked(conditions: pd.DataFrame) -> pd.DataFrame:
    """The rows of `condition_table` that every task has, by their mean F1, the highest first."""
    f1 = conditions.pivot_table("F1", ["change", "condition"], "task").dropna()
    f1 = f1.assign(mean=f1.mean(axis=1)).sort_values("mean", ascending=False)
    return f1.rename_axis(columns=None).reset_index()


def _mean_gain(before: Sequence[Run | None], after: Sequence[Run | None]) -> dict[str, Any]:
    controls = {(run.source, run.target, run.seed): run for run in before if run}
    cells: dict[tuple[str, str], dict[int, tuple[Run, Run]]] = defaultdict(dict)
    for run in after:
        if run and (control := controls.get((run.source, run.target, run.seed))):
            cells[run.source, run.target][run.seed] = control, run
    seeds = sorted(set.intersection(*map(set, cells.values()))) if cells else []
    if not seeds:
        return {}
    terms = []
    for (_, target), cell in cells.items():
        first, second = ([cell[seed][side].counts for seed in seeds] for side in (0, 1))
        terms.append(Term(first, second, target, 1 / len(cells)))
    gain, low, high, _ = sum_interval(terms)
    f1 = np.mean([cell[seed][1].f1 for cell in cells.values() for seed in seeds])
    extent = {"pairs": len(cells), "seeds": len(seeds)}
    return {**extent, "F1": f1, "gain": gain, "low": low, "high": high}


def gains_by_setting(plan: Plan, runs: Sequence[Run]) -> pd.DataFrame:
    """The gains against each number that is changed alone, with the plan's own value among them."""
    table, varied, rows = trial_table(plan, runs), _changed_alone(plan), []
    for trial in plan.trials():
        if trial.condition == "T" and (run := trial.find(runs)):
            settings = trial.params.resolved_profile().finetuning_for(run.lm_kind)
            values = {f"finetuning.{name}": value for name, value in settings}
            values["sentences.test"] = len(run.counts)
            rows += [
                {**describe(run), "change": trial.change, "setting": name, "value": values[name]}
                for name in varied
                if trial.changed.keys() <= {name} and type(values.get(name)) in (int, float)
            ]
    return pd.DataFrame(rows).drop_duplicates().merge(table) if rows else pd.DataFrame()


def _changed_alone(plan: Plan) -> list[str]:
    alone = (trial.changed for trial in plan.trials() if len(trial.changed) == 1)
    return list(dict.fromkeys(name for (name,) in alone))


def _summary(base: BySeed, tuned: BySeed, is_comparison: bool) -> dict[str, Any]:
    seeds = sorted(base.keys() & tuned.keys() if is_comparison else base)
    if not seeds:
        return {}
    before = [base[seed] for seed in seeds]
    if not is_comparison:
        return {
            "seeds": len(seeds),
            "source dev F1": np.mean([run.dev_f1 for run in before]),
            "target F1": np.mean([run.f1 for run in before]),
            "lowest": min(run.f1 for run in before),
            "highest": max(run.f1 for run in before),
            "minutes": _minutes(before, "train"),
        }
    after = [tuned[seed] for seed in seeds]
    return {**paired_gain(before, after), "minutes": _minutes(after, "finetune")}


def _minutes(runs: Sequence[Run], stage: str) -> float:
    costs = [cost for run in runs for cost in run.stages if cost["stage"] == stage]
    return float(np.mean([cost["seconds"] for cost in costs])) / 60
