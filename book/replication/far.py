"""The tables of the chapter on far domains."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from replication.foretelling import disagreement
from replication.study import MAIN, Setup, counted, in_a_row
from tlm.report.gains import BOTH_DOMAINS, Match, gains, grouped, paired
from tlm.report.tables import task_name
from tlm.study.ledger import Ledger, read_run
from tlm.study.run import Run

CORPORA = ("far", "entities")
DISTANCES = ("unseen words (%)", "divergence (bits)", "LM's loss (nats)", "seeds disagree (%)")
SWAP_CHECKS = ("change in source F1", "change in spans found (%)")
# The plan's aim for the recipe: this mean gain on so many tasks, with intervals above zero.
_AIM, _TASKS_AIMED_AT = 2.0, 2
NOT_RUN = "The runs for this have not been made."
_FIGURES = ["seeds", "control F1", "F1", "gain", "low", "high", "by seed", "unlike"]


def far_runs(runs: Iterable[Run], *profiles: str) -> list[Run]:
    return [run for run in runs if run.corpus in CORPORA and run.profile in profiles]


def matched(runs: Iterable[Run], control: str, condition: str, setup: Setup = MAIN) -> list[Match]:
    """`condition` with `control` on the far targets, with one model and kind of head."""
    own = (run for run in far_runs(runs, setup.profile) if run.lm == setup.lm)
    return paired(own, control, condition)


def reach(run: Run) -> str:
    return "far" if run.corpus in CORPORA else "near"


def across_domains(runs: Iterable[Run]) -> list[Match]:
    """T with base, for every pair of different domains, near or far."""
    across = (run for run in runs if run.source != run.target and run.corpus in ("ewt", *CORPORA))
    return paired((run for run in across if run.profile == "laptop"), "base", "T")


def _named(gained: pd.DataFrame, *names: str) -> pd.DataFrame:
    setups = [str(Setup(*own)) for own in zip(gained["lm"], gained["profile"], strict=True)]
    named = gained.assign(task=gained["task"].map(task_name), LM=setups)
    return named[["task", "LM", *names, *_FIGURES]]


def by_target(matches: Sequence[Match]) -> pd.DataFrame:
    """Each target's gain, as the mean over its sources."""
    return _named(gains(matches, ["source"], with_p=False), "target", "condition", "control")


def by_task(matches: Sequence[Match]) -> pd.DataFrame:
    """Each task's gain, as the mean over its pairs."""
    return _named(gains(matches, BOTH_DOMAINS, with_p=False), "condition", "control", "pairs")


def against_aim(means: pd.DataFrame) -> str:
    """Whether the recipe's rows of `by_task` reach the aim."""
    aim = (
        f"The aim was a mean gain of {_AIM:+.1f} F1 on {_TASKS_AIMED_AT} of the three tasks, with "
        "an interval above zero."
    )
    if means.empty:
        return aim
    reached = means[(means["gain"] >= _AIM) & (means["low"] > 0)]["task"]
    verdict = "It is met" if len(reached) >= _TASKS_AIMED_AT else "It is missed"
    return f"{aim} {verdict}, with such a gain for {in_a_row(reached) or 'no task'}."


def basis(row: Any, pair: str = "pair") -> str:
    """What a row of `by_task` rests on."""
    return f"{counted(row['pairs'], pair)} and {counted(row['seeds'], 'seed')}"


def _points(
    matches: Iterable[Match], measure: Callable[[Sequence[Match]], dict[str, float]]
) -> pd.DataFrame:
    """A row for each task, model and pair: its gain, and the measures of its seeds' matches."""
    rows: list[dict[str, Any]] = []
    for cells in grouped(matches):
        (by_seed,) = cells.values()
        own = [by_seed[seed] for seed in sorted(by_seed)]
        run, gain = own[0].run, np.mean([run.f1 - control.f1 for control, run in own])
        names = {"task": task_name(run.task), "LM": str(Setup.of(run)), "source": run.source}
        names |= {"target": run.target, "domain": reach(run)}
        rows.append({**names, "seeds": len(own), "gain": gain, **measure(own)})
    return pd.DataFrame(rows)


def distances(runs: Iterable[Run], ledger: Ledger) -> pd.DataFrame:
    """T's gain across domains, near and far, beside measures that need no label or fine-tuning."""

    def measure(matches: Sequence[Match]) -> dict[str, float]:
        base, bases = matches[0].control, [match.control for match in matches[:2]]
        with_spans = (read_run(ledger.path_of(run)) for run in bases)
        values = [
            base.texts.get("unseen", np.nan),
            base.texts.get("divergence", np.nan),
            base.lm_curve[0].get("test text", np.nan),
            disagreement(*with_spans) if len(bases) == 2 else np.nan,
        ]
        return dict(zip(DISTANCES, values, strict=True))

    return _points(across_domains(runs), measure)


def swaps(runs: Iterable[Run]) -> pd.DataFrame:
    """T-swap's gain, beside what can be checked without the target's labels."""

    def checks(base: Run, swap: Run) -> list[float]:
        assert swap.source_f1 is not None
        more = swap.overall.predicted / max(1, base.overall.predicted) - 1
        return [swap.source_f1 - base.dev_f1, 100 * more]

    def measure(matches: Sequence[Match]) -> dict[str, float]:
        return dict(zip(SWAP_CHECKS, np.mean([checks(*m) for m in matches], axis=0), strict=True))

    return _points(paired(runs, "base", "T-swap"), measure)


def precision_and_recall(runs: Sequence[Run]) -> pd.DataFrame:
    """With and without a threshold, in the mean of the pairs and seeds that have all four runs."""
    by_place = {_place(match.run): match for match in paired(runs, "base", "T")}
    rows = [
        {"task": task_name(run.task), "LM": str(Setup.of(run)), "condition": run.condition}
        | {"precision": run.overall.precision, "recall": run.overall.recall, "F1": run.f1}
        for match in paired(runs, "base-threshold", "T-threshold")
        if _place(match.run) in by_place
        for run in (*by_place[_place(match.run)], *match)
    ]
    if not rows:
        return pd.DataFrame()
    return pd.DataFrame(rows).groupby(["task", "LM", "condition"], sort=False).mean().reset_index()


def frozen_and_trained(runs: Iterable[Run]) -> list[Match]:
    """T with base, with the encoder frozen and trained, on the pairs and seeds that have both."""
    matches = paired(far_runs(runs, "laptop", "encoder"), "base", "T")
    places = Counter(_place(match.run) for match in matches)
    return [match for match in matches if places[_place(match.run)] == 2]


def _place(run: Run) -> tuple[Any, ...]:
    return run.task, run.corpus, run.source, run.target, run.seed, run.lm
