"""The error analysis: base against T, summed over the pairs of different domains."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from replication.grid import Grid
from tlm.evaluation.f1 import Counts
from tlm.report.gains import shared_seeds
from tlm.report.tables import describe, slice_table
from tlm.study.run import Run

UNMENDED = "nothing"
FACTORS = ("fall in perplexity (%)", "divergence (bits)", "test words")


def _added(tallies: Iterable[Mapping[str, Counts]]) -> dict[str, Counts]:
    totals: dict[str, np.ndarray] = {}
    for name, counts in itertools.chain.from_iterable(tally.items() for tally in tallies):
        totals[name] = totals.get(name, 0) + np.array(counts)
    return {name: Counts(*total.tolist()) for name, total in totals.items()}


def _as_one(runs: Sequence[Run], lm: str) -> Run:
    """The runs as if on one long test set. What any of them lacks is left out."""
    sliced = [name for name in runs[0].slices if all(name in run.slices for run in runs)]
    is_whole = all(run.mended for run in runs)
    confused: dict[str, Counter[str]] = {}
    for gold, taken_for in (item for run in runs for item in run.confusions.items()):
        confused.setdefault(gold, Counter()).update(taken_for)
    return replace(
        runs[0],
        source="each",
        target="other",
        lm=lm,
        counts=[run.overall for run in runs],
        slices={name: _added(run.slices[name] for run in runs) for name in sliced},
        mistakes={kind: sum(run.mistakes[kind] for run in runs) for kind in runs[0].mistakes},
        mended=_added(run.mended for run in runs) if is_whole else {},
        confusions={gold: dict(counts) for gold, counts in confused.items()} if is_whole else {},
        found="".join(run.found for run in runs) if is_whole else "",
    )


def pooled(grids: Iterable[Grid]) -> list[Run]:
    """One run for each grid, seed and condition, with the counts of its pairs added up."""
    return [
        _as_one([grid.cells[pair][seed][side] for pair in grid.across], str(grid.setup))
        for grid in grids
        for seed in shared_seeds([grid.cells[pair] for pair in grid.across])
        for side in (0, 1)
    ]


def coverage(grids: Iterable[Grid]) -> pd.DataFrame:
    return pd.DataFrame(
        {**grid.names, "pairs": len(grid.across)}
        | {"seeds": len(shared_seeds([grid.cells[pair] for pair in grid.across]))}
        for grid in grids
    )


def _names(run: Run) -> dict[str, Any]:
    return {**describe(run), "condition": run.condition, "seed": run.seed}


def by_seed(rows: pd.DataFrame, group: str, value: str) -> pd.DataFrame:
    """From a row for each run and `group`: base's `value`, T's, and the gain, for each seed."""
    if rows.empty:
        return rows
    keys = [name for name in ("task", "LM", group, "gold", "seed") if name in rows]
    both = rows.pivot_table(value, keys, "condition", sort=False).rename_axis(columns=None)
    return both.assign(gain=both["T"] - both["base"]).reset_index()


def seed_means(seeds: pd.DataFrame) -> pd.DataFrame:
    """The means of `by_seed`, with the seeds' range of gains."""
    if seeds.empty:
        return seeds
    keys = list(seeds.columns.drop(["seed", "base", "T", "gain"]))
    means = {column: (column, "mean") for column in ("base", "T", "gain")}
    ranges = {"least gain": ("gain", "min"), "most gain": ("gain", "max")}
    gained = seeds.groupby(keys, as_index=False, sort=False).agg(**means, **ranges)
    return gained.sort_values(["task", "LM"], kind="stable")


def slice_gains(runs: Iterable[Run], name: str) -> pd.DataFrame:
    """For each group of a slice, the mean F1 of base and T, and the seeds' range of gains."""
    return seed_means(by_seed(slice_table(runs, name), name, "F1"))


def mended_table(runs: Iterable[Run]) -> pd.DataFrame:
    """F1 after each kind of error is mended, on top of the kinds before it."""
    return pd.DataFrame(
        {**_names(run), "mended": kind, "F1": counts.f1}
        for run in runs
        if run.mended
        for kind, counts in {UNMENDED: run.overall, **run.mended}.items()
    )


def confusion_table(runs: Sequence[Run], limit: int = 5) -> pd.DataFrame:
    """The commonest wrong labels on spans with the right words, as means over the seeds."""
    rows = [
        {**_names(run), "gold": gold, "taken for": other, "count": count}
        for run in runs
        for gold, taken_for in run.confusions.items()
        for other, count in taken_for.items()
    ]
    if not rows:
        return pd.DataFrame()
    frame = pd.DataFrame(rows)
    seeds = Counter((describe(r)["task"], describe(r)["LM"], r.condition) for r in runs)
    frame["count"] /= [
        seeds[key] for key in zip(frame.task, frame.LM, frame.condition, strict=True)
    ]
    keys = ["task", "LM", "gold", "taken for"]
    means = frame.pivot_table("count", keys, "condition", "sum", fill_value=0.0)
    means = means.reindex(columns=["base", "T"], fill_value=0.0).reset_index()
    ordered = means.sort_values(["task", "LM", "base"], ascending=[True, True, False])
    return ordered.groupby(["task", "LM"]).head(limit)


def _flips(pairs: Iterable[tuple[Run, Run]]) -> tuple[float, float]:
    """How many gold spans the second run of a pair fixed, and how many it broke, on average."""
    tallies = [Counter(zip(one.found, other.found, strict=True)) for one, other in pairs]
    if not tallies:
        return np.nan, np.nan
    fixed, broken = np.mean([[t["0", "1"], t["1", "0"]] for t in tallies], axis=0)
    return fixed, broken


def flip_table(runs: Iterable[Run]) -> pd.DataFrame:
    """Gold spans that T fixed and broke, beside those that another seed of base fixes."""
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in (run for run in runs if run.found):
        groups.setdefault((describe(run)["task"], describe(run)["LM"]), []).append(run)
    rows = []
    for (task, lm), group in groups.items():
        base, adapted = ({r.seed: r for r in group if r.condition == c} for c in ("base", "T"))
        if seeds := base.keys() & adapted.keys():
            fixed, broken = _flips((base[seed], adapted[seed]) for seed in seeds)
            by_chance, _ = _flips(itertools.permutations(base.values(), 2))
            rows.append(
                {"task": task, "LM": lm, "gold": len(group[0].found), "fixed by T": fixed}
                | {"broken by T": broken, "fixed by another seed": by_chance}
            )
    return pd.DataFrame(rows)


def _factors(run: Run) -> list[float]:
    before, after = (run.lm_curve[point]["test text"] for point in (0, -1))
    texts = [run.texts.get(name, np.nan) for name in ("divergence", "test words")]
    return [100 * (1 - np.exp(after - before)), *texts]


def factor_table(grids: Iterable[Grid]) -> pd.DataFrame:
    """Each pair's gain, beside what might explain it."""
    rows = []
    for grid in grids:
        for row in grid.gains(grid.cells, mean_over=())[["source", "target", "gain"]].to_dict(
            "records"
        ):
            matches = grid.cells[row["source"], row["target"]].values()
            means = np.mean([_factors(match.run) for match in matches], axis=0)
            rows.append(grid.names | row | dict(zip(FACTORS, means, strict=True)))
    return pd.DataFrame(rows)


def correlations(factors: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation of the gain with each factor. It needs three targets or more."""
    return pd.DataFrame(
        {"task": task, "LM": lm, "pairs": len(rows)}
        | rows[["gain", *FACTORS]].corr("spearman")["gain"].drop("gain").to_dict()
        for (task, lm), rows in (factors.groupby(["task", "LM"]) if len(factors) else ())
        if rows["target"].nunique() >= 3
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
