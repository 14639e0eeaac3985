"""Views of the trials behind the book's choice of settings."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tlm.report.gains import BOTH_DOMAINS, Match, gains
from tlm.report.tables import describe, task_name
from tlm.report.tuning import found_trials, trial_table
from tlm.study.plan import UNCHANGED, Plan
from tlm.study.run import Run


def ranked(conditions: pd.DataFrame) -> pd.DataFrame:
    """The rows of `condition_table` that every task has, by their mean F1, the highest first."""
    f1 = conditions.pivot_table("F1", ["change", "condition"], "task").dropna()
    f1 = f1.assign(mean=f1.mean(axis=1)).sort_values("mean", ascending=False)
    return f1.rename_axis(columns=None).reset_index()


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


def gains_by_target(plans: Sequence[Plan], runs: Sequence[Run]) -> pd.DataFrame:
    """Each trial of `plans` against its control, for each task and target."""
    found = {one.run.key: one for plan in plans for one in found_trials(plan, runs)}
    rows = [
        {"task": task_name(run.task), "target": run.target, "change": trial.change, **row}
        for trial, run, matches in found.values()
        for row in gains(matches, with_p=False)[
            ["condition", "control", "control F1", "gain", "low", "high"]
        ].to_dict("records")
    ]
    return pd.DataFrame(sorted(rows, key=lambda row: (row["task"], row["target"])))


def against_base_and_t(plan: Plan, runs: Sequence[Run]) -> pd.DataFrame:
    """Each change to T against base, and against the unchanged T, in the mean of the pairs."""
    plain: dict[tuple[str | int, ...], Run] = {}
    groups = defaultdict(list)
    for trial, run, matches in found_trials(plan, runs):
        place = run.task, run.source, run.target, run.condition, run.seed
        if trial.change == UNCHANGED:
            plain[place] = run
        elif place in plain:
            matches = [*matches, Match(plain[place], run)]
        for match in matches:
            groups[trial.change, match.control.condition].append(match)
    shown = ["control", "pairs", "seeds", "control F1", "F1", "gain", "low", "high", "unlike"]
    return pd.DataFrame(
        {"change to T": change, **row}
        for (change, _), matches in groups.items()
        for row in gains(matches, BOTH_DOMAINS, with_p=False)[shown].to_dict("records")
    )


def recipes_by_task(gained: pd.DataFrame) -> pd.DataFrame:
    """Of `gains_by_target`, the mean gain on each task and on all of them, best first."""
    if gained.empty:
        return gained
    groups = gained.groupby(["condition", "change", "task"])["gain"]
    # A mean over some of a task's targets could not be compared with the others.
    sizes = groups.size().unstack()
    means = groups.mean().unstack().where(sizes == sizes.max()).dropna(how="all")
    means = means.assign(mean=means.mean(axis=1, skipna=False)).rename_axis(columns=None)
    return means.sort_values("mean", ascending=False).reset_index()


def _changed_alone(plan: Plan) -> list[str]:
    alone = (trial.changed for trial in plan.trials() if len(trial.changed) == 1)
    return list(dict.fromkeys(name for (name,) in alone))


def of_finetuning(folder: Path, runs: Sequence[Run]) -> pd.DataFrame:
    """The trials of fine-tuning's settings, from the plans in `folder`."""
    plans = {"bilm_chunks": "BiLM", "bilm_roles": "BiLM", "masked_lm": "DistilBERT"}
    return pd.concat(
        trial_table(Plan.read(folder / f"{name}.yaml"), runs).assign(LM=lm)
        for name, lm in plans.items()
    )
