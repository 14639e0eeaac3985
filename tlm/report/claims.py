"""The paper's claims, each with our figure and a verdict that follows from it by a fixed rule."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd

from tlm.corpus.sentence import Task
from tlm.evaluation.significance import Interval, sum_interval
from tlm.report import paper
from tlm.report.benchmarks import CONLL2000, CONLL2012, OPEN, Benchmark
from tlm.report.grid import Grid, Pair, grids
from tlm.report.tables import TASK_NAMES
from tlm.study.run import Run

ACROSS = "T beats base across domains"
EVERYWHERE = "T beats base everywhere"
MORE_ACROSS = "T helps more across domains than within one"
OVER_CU = "T beats CU"
OVER_U = "U+T beats U"
ON_BENCHMARKS = "The gain carries to strong benchmarks"
CLAIMS = (ACROSS, EVERYWHERE, MORE_ACROSS, OVER_CU, OVER_U, ON_BENCHMARKS)
HELD, FAILED, UNCLEAR, UNTESTED = "held", "failed", "cannot be told", "not tested"


def judge(interval: Interval | None) -> str:
    if interval is None:
        return UNTESTED
    return HELD if interval.low > 0 else FAILED if interval.high < 0 else UNCLEAR


def _judge_everywhere(grid: Grid, mean: Interval | None, ahead: int) -> str:
    """One pair that is surely worse refutes it. Among many, "surely" takes a wider interval."""
    level = 1 - 0.05 / max(len(grid.cells), 1)
    behind = (pair for pair in grid.cells if _gain(grid, pair) < 0)
    if any(sum_interval(grid.terms({pair: 1}), level).high < 0 for pair in behind):
        return FAILED
    return UNCLEAR if judge(mean) == HELD and ahead < len(grid.domains) ** 2 else judge(mean)


def _gain(grid: Grid, pair: Pair) -> float:
    before, after = grid.means([pair]).mean(0)
    return after - before


def _papers_gain(task: Task, is_across: bool | None = None) -> float:
    f1 = [
        [paper.licensed_f1("conll2012", task, source, target, c) for c in ("base", "T")]
        for source, target in itertools.product(paper.DOMAINS, repeat=2)
        if is_across in (None, source != target)
    ]
    return float(np.diff(np.array(f1)).mean())


def _row(
    claim: str, grid: Grid, theirs: float, interval: Interval | None, pairs: int, planned: int
) -> dict[str, Any]:
    gain, low, high, seeds = interval or (math.nan, math.nan, math.nan, 0)
    return {
        "claim": claim,
        "task": TASK_NAMES[grid.task],
        "LM": str(grid.setup),
        "the paper's gain": theirs,
        "gain": gain,
        "low": low,
        "high": high,
        "seeds": seeds,
        "basis": pairs_in_words(pairs, planned) if interval else "",
        "verdict": judge(interval),
        "pairs": pairs,
        "planned pairs": planned,
    }


def pairs_in_words(run: int, planned: int) -> str:
    return f"{run} pairs" if run == planned else f"{run} of {planned} pairs"


def _seeds_in_words(seeds: int) -> str:
    return f"{seeds} seed{'s' * (seeds > 1)}"


def _table_2_rows(grid: Grid) -> Iterator[dict[str, Any]]:
    size, pairs, theirs = len(grid.domains), list(grid.cells), _papers_gain(grid.task, True)
    yield _row(ACROSS, grid, theirs, grid.interval(grid.across), len(grid.across), size**2 - size)

    mean, ahead = grid.interval(pairs), sum(_gain(grid, pair) > 0 for pair in pairs)
    row = _row(EVERYWHERE, grid, _papers_gain(grid.task), mean, len(pairs), size**2)
    if mean:
        row["basis"] += f", ahead in {ahead}"
        row["verdict"] = _judge_everywhere(grid, mean, ahead)
    yield row

    # Targets differ in what they gain, so both means must be over the same ones.
    within = [(t, t) for _, t in grid.within if all((s, t) in grid.cells for s in grid.domains)]
    across = [(s, t) for s, t in grid.across if (t, t) in within]
    excess = grid.interval(across, within) if across else None
    theirs -= _papers_gain(grid.task, False)
    yield _row(MORE_ACROSS, grid, theirs, excess, len(across) + len(within), size**2)


def _benchmark_rows(benchmark: Benchmark, runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    nearest = benchmark if benchmark == CONLL2000 else CONLL2012
    theirs = float(np.diff(np.array([nearest.papers_f1(c) for c in ("base", "T")]))[0])
    for grid in benchmark.grids(runs):
        interval = grid.interval(list(grid.cells))
        row = _row(ON_BENCHMARKS, grid, theirs, interval, len(grid.cells), 1)
        yield row | {"basis": benchmark.name if interval else ""}


def claims(runs: Sequence[Run], corpus: str = "ewt") -> pd.DataFrame:
    """A row for each claim, task and setup. `corpus` is ``ewt`` or the paper's ``conll2012``."""
    rows: list[dict[str, Any]] = []
    for task in get_args(Task):
        for grid in grids(runs, task, ("base", "T"), corpus):
            rows += _table_2_rows(grid)
        for claim, conditions in {OVER_CU: ("CU", "T"), OVER_U: ("U", "U+T")}.items():
            theirs = float(np.diff(paper.SOURCE_MEANS[task, *conditions], axis=0).mean())
            for grid in grids(runs, task, conditions, corpus):
                pairs, planned = list(grid.cells), len(grid.domains) ** 2
                rows.append(_row(claim, grid, theirs, grid.interval(pairs), len(pairs), planned))
    for benchmark in OPEN if corpus == "ewt" else [CONLL2012]:
        rows += _benchmark_rows(benchmark, runs)
    return pd.DataFrame(sorted(rows, key=lambda row: CLAIMS.index(row["claim"])))


def in_words(judged: pd.DataFrame) -> pd.DataFrame:
    """Rows of `claims` as the book and the README print them."""
    return pd.DataFrame(
        {
            "task": row["task"],
            "LM": row["LM"],
            "the paper": f"""{row["the paper's gain"]:+.2f}""",
            "ours (95% interval)": "{gain:+.2f} ({low:+.2f} to {high:+.2f})".format(**row)
            if row["seeds"]
            else "–",
            "verdict": row["verdict"],
            "from": f"{row['basis']}; {_seeds_in_words(row['seeds'])}" if row["seeds"] else "–",
        }
        for row in judged.to_dict("records")
    )


def headline(judged: pd.DataFrame) -> str:
    """What the rows of `claims` say of the paper's main claim."""
    rows = judged[(judged["claim"] == ACROSS) & (judged["seeds"] > 0)]
    if rows.empty:
        return "No pair of different domains has been run."
    result = "{gain:+.1f} ({low:+.1f} to {high:+.1f}; {seeds}) for {task} with {LM}, over {basis}"
    *others, last = (
        result.format(**row | {"seeds": _seeds_in_words(row["seeds"])})
        for row in rows.to_dict("records")
    )
    ours = f"{'; by '.join(others)}; and by {last}" if others else last
    theirs = rows["the paper's gain"].mean()
    has_one_seed = rows["seeds"].min() == 1
    limit = "; one from a single seed leaves out training's noise" if has_one_seed else ""
    return (
        f"Across domains, fine-tuning on the test text changes F1 by {ours}. "
        f"The paper reports {theirs:+.1f}. Our brackets are 95% intervals{limit}."
    )
