"""What fine-tuning mends and what it breaks: the change in each kind of error, near and far."""

from collections.abc import Iterable

import pandas as pd

from replication.far import across_domains, reach
from replication.study import Setup, counted
from tlm.evaluation.mistakes import KINDS
from tlm.report.gains import BOTH_DOMAINS, grouped, shared_seeds
from tlm.report.tables import task_name
from tlm.study.run import Run

CHANGE = "change per 1,000 gold spans"


def changes(runs: Iterable[Run]) -> pd.DataFrame:
    """For each seed, T's errors less base's, over the pairs of different domains together."""
    rows = []
    for cells in grouped(across_domains(runs), BOTH_DOMAINS):
        for seed in shared_seeds(cells.values()):
            own = [by_seed[seed] for by_seed in cells.values()]
            first, gold = own[0].run, sum(match.run.overall.gold for match in own)
            names = {"task": f"{task_name(first.task)}, {reach(first)}", "LM": str(Setup.of(first))}
            for kind in KINDS:
                more = sum(run.mistakes[kind] - base.mistakes[kind] for base, run in own)
                rows.append(
                    names
                    | {"pairs": len(own), "seed": seed, "kind": kind, CHANGE: 1000 * more / gold}
                )
    return pd.DataFrame(rows)


def in_words(changed: pd.DataFrame) -> list[str]:
    """For each task and model, the kind that falls most and the kind that rises most."""
    found = []
    for (text, lm), own in changed.groupby(["task", "LM"]) if len(changed) else ():
        means, seeds = own.groupby("kind")[CHANGE].mean(), own["seed"].nunique()
        fewer = f"{-means.min():.1f} fewer “{means.idxmin()}” errors" if means.min() < 0 else ""
        more = f"{means.max():.1f} more “{means.idxmax()}” errors" if means.max() > 0 else ""
        told = ", and ".join(filter(None, [fewer, more])) or "no change"
        basis = f"{counted(own['pairs'].max(), 'pair')}, {counted(seeds, 'seed')}"
        found.append(f"{str(text).capitalize()}, with {lm} ({basis}): {told}.")
    return found
