"""Tables from the ledger's runs."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd

from tlm.corpus import licensed
from tlm.evaluation.mistakes import BANDS
from tlm.evaluation.significance import gain_interval, holm, permutation_test
from tlm.files import read_json
from tlm.lm.catalog import SHIPPED_BILM
from tlm.lm.pretraining_record import RECORD, core_seconds
from tlm.report.paper import licensed_f1
from tlm.study.conditions import Condition
from tlm.study.ledger import current_among
from tlm.study.run import Run

TASK_NAMES = {"chunk": "chunks", "srl": "roles"}


def describe(run: Run) -> dict[str, Any]:
    return {
        "task": TASK_NAMES[run.task],
        "pair": f"{run.source} → {run.target}",
        "LM": run.lm.rsplit("/", 1)[-1],
    }


def runs_table(runs: Iterable[Run]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            **describe(run),
            "condition": run.condition,
            "seed": run.seed,
            "dev F1": run.dev_f1,
            "precision": run.overall.precision,
            "recall": run.overall.recall,
            "test F1": run.f1,
        }
        for run in sorted(runs, key=_reading_order)
    )


def _reading_order(run: Run) -> tuple[Any, ...]:
    return run.corpus, *describe(run).values(), run.seed, get_args(Condition).index(run.condition)


def paired(
    runs: Iterable[Run], first: str = "base", second: str = "T"
) -> list[list[tuple[Run, Run]]]:
    """For each setting that has both conditions, their runs seed by seed."""
    settings: dict[tuple, dict[tuple[str, int], Run]] = defaultdict(dict)
    for run in runs:
        setting = (run.corpus, run.split, run.source, run.target, run.task, run.lm, run.profile)
        gold = tuple(counts.gold for counts in run.counts)
        settings[*setting, run.lm_fingerprint, gold][run.condition, run.seed] = run
    groups = [
        [
            (found[c, s], found[second, s])
            for c, s in sorted(found)
            if c == first and (second, s) in found
        ]
        for _, found in sorted(settings.items())
    ]
    return [group for group in groups if group]


def paired_gain(before: Sequence[Run], after: Sequence[Run]) -> dict[str, Any]:
    """Two conditions' mean F1, from their runs seed by seed, and the gain with its 95% interval."""
    interval = gain_interval([run.counts for run in before], [run.counts for run in after])
    return {
        "seeds": interval.seeds,
        before[0].condition: np.mean([run.f1 for run in before]),
        after[0].condition: np.mean([run.f1 for run in after]),
        "gain": interval.gain,
        "low": interval.low,
        "high": interval.high,
    }


def gains(runs: Iterable[Run], first: str = "base", second: str = "T") -> pd.DataFrame:
    """Mean F1 of two conditions over their shared seeds, the gain's 95% interval, and p-values.

    ``p`` is the permutation test's; ``Holm p`` corrects it for the table's number of rows.
    """
    rows = []
    for group in paired(runs, first, second):
        before, after = zip(*group, strict=True)
        counts = [[run.counts for run in side] for side in (before, after)]
        rows.append(
            {
                "corpus": before[0].corpus,
                "profile": before[0].profile,
                **describe(before[0]),
                **paired_gain(before, after),
                "p": permutation_test(counts[0], counts[1]),
            }
        )
    frame = pd.DataFrame(rows)
    return frame.assign(**{"Holm p": holm(frame["p"].tolist())}) if rows else frame


def readable(gained: pd.DataFrame, hide: Sequence[str] = ("corpus", "profile")) -> pd.DataFrame:
    """A table from `gains`, with the interval in one column."""
    if gained.empty:
        return gained
    spans = [
        f"{low:+.2f} to {high:+.2f}" for low, high in zip(gained.low, gained.high, strict=True)
    ]
    return (
        gained.assign(low=spans)
        .rename(columns={"low": "95% interval"})
        .drop(columns=["high", *hide])
    )


def beside_the_paper(gained: pd.DataFrame) -> pd.DataFrame:
    """The rows of `gains` on the paper's licensed corpora, with its own F1 for each."""
    if gained.empty:
        return gained
    rows = gained[gained["corpus"].isin(licensed.NAMES)]
    tasks = {name: task for task, name in TASK_NAMES.items()}

    def theirs(row: Any, condition: str) -> float | None:
        source, target = row.pair.split(" → ")
        return licensed_f1(row.corpus, tasks[row.task], source, target, condition)

    return rows.assign(
        **{f"the paper's {c}": [theirs(row, c) for row in rows.itertuples()] for c in ("base", "T")}
    )


def verdict(gained: pd.DataFrame) -> str:
    """What a table from `gains` shows, in words that follow its figures."""
    if gained.empty:
        return "There is no pair of runs to compare."
    above, below = int((gained.low > 0).sum()), int((gained.high < 0).sum())
    words = (
        f"The gain is positive in {int((gained.gain > 0).sum())} of {len(gained)} comparisons. "
        f"Its 95% interval lies above zero in {above}, below zero in {below}, "
        f"and includes zero in {len(gained) - above - below}."
    )
    if (gained.seeds == 1).any():
        words += " With one seed, an interval covers the test sentences but not training's noise."
    return words


def slice_table(runs: Iterable[Run], name: str) -> pd.DataFrame:
    """One row for each run and group of the slice `name` that has a gold span."""
    rows: list[dict[str, Any]] = [
        {**describe(run), "condition": run.condition, "seed": run.seed}
        | {name: group, "gold": counts.gold, "F1": counts.f1}
        for run in runs
        for group, counts in run.slices.get(name, {}).items()
        if counts.gold
    ]
    is_banded = name in ("length", "distance")
    return pd.DataFrame(
        sorted(rows, key=lambda r: BANDS.index(r[name]) if is_banded else -r["gold"])
    )


def slice_means(runs: Iterable[Run], name: str) -> pd.DataFrame:
    """Each group's F1 under each condition, as the mean of the seeds."""
    frame = slice_table(runs, name)
    if frame.empty:
        return frame
    rows = ["task", "pair", "LM", name, "gold"]
    means = frame.pivot_table("F1", rows, "condition", sort=False)
    ordered = [condition for condition in get_args(Condition) if condition in means]
    return means[ordered].reset_index().sort_values(rows[:3], kind="stable")


def mistake_table(runs: Iterable[Run]) -> pd.DataFrame:
    return pd.DataFrame(
        {**describe(run), "condition": run.condition, "seed": run.seed, "kind": kind, "count": n}
        for run in runs
        for kind, n in run.mistakes.items()
    )


def learning_table(runs: Iterable[Run]) -> pd.DataFrame:
    return pd.DataFrame(
        {**describe(run), "condition": run.condition, "seed": run.seed, **point}
        for run in runs
        for point in run.learning_curve
    )


def perplexity_table(runs: Iterable[Run]) -> pd.DataFrame:
    """Each fine-tuning's perplexities on the watched texts, before and after, as seeds' means."""
    rows = [
        {"corpus": run.corpus, "target": run.target, "LM": describe(run)["LM"]}
        | {"condition": run.condition, "text": text}
        | {"seed": run.seed, "before": math.exp(run.lm_curve[0][text])}
        | {"after": math.exp(run.lm_curve[-1][text])}
        for run in runs
        if run.condition != "base"
        for text in ("test text", "held-out text")
    ]
    if not rows:
        return pd.DataFrame()
    keys = ["corpus", "target", "LM", "condition", "text"]
    once = pd.DataFrame(rows).drop_duplicates([*keys, "seed"])
    return once.groupby(keys, sort=False, as_index=False)[["before", "after"]].mean()


def compute_table(runs: Sequence[Run]) -> pd.DataFrame:
    """Core-hours, as seconds times threads, of all the work behind the book."""
    current = {run.key for run in current_among(runs) if run.is_in_study}
    parts = {
        "the study's runs": [run for run in runs if run.key in current],
        "trials": [run for run in runs if run.is_in_tuning_study],
        "superseded runs": [run for run in runs if run.is_in_study and run.key not in current],
    }
    hours = {"pre-training the BiLM": core_seconds(read_json(SHIPPED_BILM / RECORD)) / 3600}
    counted: set[str] = set()
    for name, part in parts.items():
        stages = {s["key"]: s for run in part for s in run.stages if s["key"] not in counted}
        hours[name] = sum(s["seconds"] * s["threads"] for s in stages.values()) / 3600
        counted |= stages.keys()
    return pd.DataFrame(
        [*hours.items(), ("all", sum(hours.values()))], columns=["work", "core-hours"]
    )


def cost_table(runs: Iterable[Run]) -> pd.DataFrame:
    """Minutes by stage and machine. A stage that several runs share counts once."""
    stages = {stage["key"]: {**describe(run), **stage} for run in runs for stage in run.stages}
    if not stages:
        return pd.DataFrame()
    frame = pd.DataFrame(stages.values()).rename(columns={"training_precision": "training in"})
    groups = frame.groupby(["device", "threads", "training in", "LM", "stage"], as_index=False)
    return groups.agg(count=("seconds", "size"), minutes=("seconds", lambda s: s.sum() / 60))
