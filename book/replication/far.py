"""The tables of the chapter on far domains."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from replication.foretelling import disagreement
from replication.study import MAIN, Setup, counted
from tlm.report.gains import BOTH_DOMAINS, Match, gains, grouped, paired, shared_seeds
from tlm.report.tables import task_name
from tlm.study.ledger import Ledger, read_run
from tlm.study.run import Run

CORPORA = ("far", "entities")
DISTANCES = ("unseen words (%)", "divergence (bits)", "LM's loss (nats)", "seeds disagree (%)")
SWAP_CHECKS = ("change in source F1", "change in spans found (%)")
# What each way of spending compute is: a condition, a language model and a profile.
PLAIN = ("base", *MAIN)
CHOICES = {
    "T": ("T", *MAIN),
    "a vote": ("base-vote", MAIN.lm, "recipe"),
    "a larger LM": ("base", "FacebookAI/roberta-base", "laptop"),
    "a trained encoder": ("base", MAIN.lm, "encoder"),
}
NOT_RUN = "The runs for this have not been made."
_FIGURES = ["seeds", "control F1", "F1", "gain", "low", "high", "by seed", "unlike"]


def far_runs(runs: Iterable[Run], *profiles: str) -> list[Run]:
    return [run for run in runs if run.corpus in CORPORA and run.profile in profiles]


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


def in_words(means: pd.DataFrame) -> str:
    """The rows of `by_task`, a sentence each."""
    if means.empty:
        return NOT_RUN
    sentence = (
        "For {task} with {LM}, {condition} gains {gain:+.1f} F1 over {control} ({low:+.1f} to "
        "{high:+.1f}), in the mean of {basis}."
    )
    return " ".join(sentence.format(**row, basis=basis(row)) for row in means.to_dict("records"))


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


def _place(run: Run) -> tuple[Any, ...]:
    return run.task, run.corpus, run.source, run.target, run.seed, run.lm


def core_minutes(run: Run) -> float:
    """All of its stages, as if nothing had been stored."""
    return sum(stage["seconds"] * stage["threads"] for stage in run.stages) / 60


def choices(runs: Iterable[Run]) -> pd.DataFrame:
    """What each of `CHOICES` gains and costs, on the pairs and seeds that have them all."""
    found: dict[tuple[Any, ...], dict[tuple[str, ...], Run]] = {}
    for run in runs:
        found.setdefault(_place(run)[:-1], {})[run.condition, run.lm, run.profile] = run
    whole = [own for own in found.values() if own.keys() >= {PLAIN, *CHOICES.values()}]
    rows = []
    for name, choice in CHOICES.items():
        matches = [Match(own[PLAIN], own[choice]) for own in whole]
        for cells in grouped(matches, BOTH_DOMAINS):
            seeds = shared_seeds(cells.values())
            used = [by_seed[seed] for by_seed in cells.values() for seed in seeds]
            for row in by_task(used).drop(columns=["LM", "condition"]).to_dict("records"):
                minutes = np.mean([core_minutes(match.run) for match in used])
                rows.append({"choice": name, "core-minutes": minutes, **row})
    return pd.DataFrame(rows)
