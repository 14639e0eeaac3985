"""The paper's claims, each with our figure and a verdict that follows from it by a fixed rule."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from replication import paper
from replication.benchmarks import CONLL2000, CONLL2012, OPEN, Benchmark
from replication.grid import Grid, grids
from replication.study import TASKS, counted
from tlm.study.run import Run

ACROSS = "T beats base across domains"
EVERYWHERE = "T beats base everywhere"
MORE_ACROSS = "T helps more across domains than within one"
OVER_CU = "T beats CU"
OVER_U = "U+T beats U"
ON_BENCHMARKS = "The gain carries to strong benchmarks"
_CONTROLLED = {OVER_CU: ("CU", "T"), OVER_U: ("U", "U+T")}
HELD, FAILED, UNCLEAR, UNTESTED = "held", "failed", "cannot be told", "not tested"
_NOT_RUN = {"gain": math.nan, "low": math.nan, "high": math.nan, "seeds": 0, "pairs": 0}
Row = dict[str, Any]


def _row(claim: str, grid: Grid, theirs: float, gained: pd.DataFrame, planned: int) -> Row:
    """`gained` has one row, or none if the runs have not been made."""
    ours: dict[Any, Any] = gained.to_dict("records")[0] if len(gained) else _NOT_RUN
    verdict = HELD if ours["low"] > 0 else FAILED if ours["high"] < 0 else UNCLEAR
    return {
        "claim": claim,
        **grid.names,
        "the paper's gain": theirs,
        **{name: ours[name] for name in ("gain", "low", "high", "seeds")},
        "basis": pairs_in_words(ours["pairs"], planned) if len(gained) else "",
        "verdict": verdict if len(gained) else UNTESTED,
        "pairs": ours["pairs"],
        "planned pairs": planned,
    }


def pairs_in_words(run: int, planned: int) -> str:
    return f"{run} pairs" if run == planned else f"{run} of {planned} pairs"


def _everywhere(grid: Grid) -> Row:
    """Its figure is the gain of the worst pair, whichever that is.

    All pairs must be surely ahead to bear it out, which needs no correction. Any one may refute
    it, so the upper end allows for their number. A pair that was not run could be as bad as any.
    """
    planned, each = len(grid.domains) ** 2, grid.gains(grid.cells, mean_over=())
    theirs = paper.by_pair(grid.task)["gain"].min()
    if each.empty:
        return _row(EVERYWHERE, grid, theirs, each, planned)
    wider = grid.gains(grid.cells, mean_over=(), level=1 - 0.05 / len(each))
    worst = {"gain": each["gain"].min(), "high": wider["high"].min(), "seeds": each["seeds"].min()}
    worst |= {"low": each["low"].min() if len(each) == planned else -math.inf, "pairs": len(each)}
    row = _row(EVERYWHERE, grid, theirs, pd.DataFrame([worst]), planned)
    return row | {"basis": f"{row['basis']}, ahead in {(each['gain'] > 0).sum()}"}


def _across(grid: Grid) -> Row:
    size, printed = len(grid.domains), paper.by_pair(grid.task).query("source != target")
    return _row(ACROSS, grid, printed["gain"].mean(), grid.gains(grid.across), size**2 - size)


def more_across(grid: Grid) -> Row:
    """Targets differ in what they gain, so both means are over the same ones."""
    printed = paper.by_pair(grid.task)
    theirs = printed.groupby(printed["source"] != printed["target"])["gain"].mean()
    whole = [t for t in grid.domains if all((s, t) in grid.cells for s in grid.domains)]
    pairs = [pair for pair in grid.across if pair[1] in whole] + [(t, t) for t in whole]
    excess = grid.gains(pairs, is_subtracted=lambda run: run.source == run.target)
    return _row(MORE_ACROSS, grid, theirs[True] - theirs[False], excess, len(grid.domains) ** 2)


def over_control(claim: str, runs: Sequence[Run], corpus: str = "ewt") -> Iterator[Row]:
    conditions = _CONTROLLED[claim]
    for task in TASKS:
        printed = paper.by_source(task, conditions)
        theirs = (printed[conditions[1]] - printed[conditions[0]]).mean()
        for grid in grids(runs, task, conditions, corpus):
            yield _row(claim, grid, theirs, grid.gains(grid.cells), len(grid.domains) ** 2)


def _benchmark_rows(benchmark: Benchmark, runs: Sequence[Run]) -> Iterator[Row]:
    theirs = paper.BENCHMARKS[(benchmark if benchmark == CONLL2000 else CONLL2012).name]
    for grid in benchmark.grids(runs):
        row = _row(ON_BENCHMARKS, grid, theirs["T"] - theirs["base"], grid.gains(grid.cells), 1)
        yield row | {"basis": benchmark.name if row["seeds"] else ""}


def claims(runs: Sequence[Run], corpus: str = "ewt") -> pd.DataFrame:
    """A row for each claim, task and setup. `corpus` is ``ewt`` or the paper's ``conll2012``."""
    found = [grid for task in TASKS for grid in grids(runs, task, ("base", "T"), corpus)]
    rows = [judge(grid) for judge in (_across, _everywhere, more_across) for grid in found]
    rows += [row for claim in _CONTROLLED for row in over_control(claim, runs, corpus)]
    for benchmark in OPEN if corpus == "ewt" else [CONLL2012]:
        rows += _benchmark_rows(benchmark, runs)
    return pd.DataFrame(rows)


def in_words(judged: pd.DataFrame) -> pd.DataFrame:
    """Rows of `claims` as the book prints them, in few enough columns for a phone."""
    figure = "{gain:+.2f} ({low:+.2f} to {high:+.2f})"
    return pd.DataFrame(
        {
            "task, LM": f"{row['task']}, {row['LM']}",
            "verdict": row["verdict"],
            "ours (95% interval)": figure.format(**row).replace("inf", "∞")
            if row["seeds"]
            else "–",
            "the paper": f"""{row["the paper's gain"]:+.2f}""",
            "from": f"{row['basis']}; {counted(row['seeds'], 'seed')}" if row["seeds"] else "–",
        }
        for row in judged.to_dict("records")
    )
