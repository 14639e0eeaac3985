"""What the chapters show of the paper's tables: each with its details and its downloads."""

import html
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from replication import layouts, paper, plots
from replication.claims import in_words
from replication.downloads import as_latex_table, downloads, folded, listed, titled
from replication.explorer import address
from replication.grid import Grid, grids
from replication.study import TASKS
from tlm.report.display import Html, caption, escape, joined, paragraph, table, tint
from tlm.report.gains import readable, verdict
from tlm.report.tables import task_name
from tlm.study.run import Run

_NO_LICENSED_RUNS = "These experiments have not been run."
_DEEPEST_GAIN = 2.5


def _tinted(lines: Sequence[str], share: float, link: str = "") -> Html:
    text = "<br>".join(map(escape, lines))
    opening, closing = (f'a href="{html.escape(link)}"', "a") if link else ("span", "span")
    return Html(f'<{opening} class="heat" style="{tint(share)}">{text}</{closing}>')


def _heat_map(laid_out: pd.DataFrame, cells: pd.DataFrame, cell: Callable[[Any], Html]) -> Html:
    """`laid_out` has a row for each source, and each of `cells` takes its place there."""
    shown = laid_out.set_index("source").astype(object)
    for row in cells.to_dict("records"):
        shown.at[row["source"], row["target"]] = cell(row)
    return table(shown.reset_index())


def _with_gains(laid_out: pd.DataFrame, cells: pd.DataFrame, grid: Grid | None = None) -> Html:
    """Table 2 with the gain beneath each cell. A pair of ours leads to the explorer."""

    def cell(row: Any) -> Html:
        lines = f"{row['base']:.1f} / {row['T']:.1f}", f"{row['gain']:+z.1f}{layouts.mark(row)}"
        is_pair = row["target"] != layouts.MEAN
        link = address(grid.names, row["source"], row["target"]) if grid and is_pair else ""
        return _tinted(lines, row["gain"] / _DEEPEST_GAIN, link)

    return _heat_map(laid_out, cells, cell)


def distances(apart: pd.DataFrame, measure: str, title: str, decimals: int) -> Html:
    """One measure of `domains.distances`, shaded from its least value to its greatest."""

    def text(row: Any) -> str:
        return f"{row[measure]:.{decimals}f}"

    least, most = apart[measure].agg(["min", "max"])
    laid_out = layouts.square(apart, list(apart["source"].unique()), text)
    shown = _heat_map(
        laid_out, apart, lambda r: _tinted([text(r)], (r[measure] - least) / (most - least))
    )
    data = apart[["source", "target", measure]]
    return caption(title) + shown + downloads(title, data, as_latex_table(laid_out))


def ours(
    title: str,
    laid_out: pd.DataFrame,
    gained: pd.DataFrame,
    shown: Html | None = None,
    quoted: Sequence[dict[str, Any]] = (),
) -> Html:
    """A table in the paper's layout, and folded beneath it the statistics of each gain.

    `quoted` are the rows of `laid_out` that are not ours, for the CSV.
    """
    if gained.empty:
        return titled(title, laid_out, pd.DataFrame(quoted))
    seeds = [" ".join(f"{gain:+.2f}" for gain in gains) for gains in gained["by seed"]]
    details = readable(gained.assign(**{"by seed": seeds}))
    if not details["unlike"].any():
        details = details.drop(columns="unlike")
    wide = pd.DataFrame(gained["by seed"].tolist(), gained.index).add_prefix("gain in run ")
    own = gained.drop(columns="by seed").join(wide).to_dict("records")
    latex = as_latex_table(laid_out, 1), as_latex_table(details)
    judged = gained[gained["target"] != layouts.MEAN] if "target" in gained else gained
    return (
        caption(title)
        + (shown or table(laid_out, 1))
        + folded("Seeds, intervals and p-values", table(details))
        + downloads(title, pd.DataFrame([*own, *quoted]), *latex)
        + paragraph(verdict(judged))
    )


def verdicts(judged: pd.DataFrame) -> Html:
    """A table for each claim in `judged`."""
    groups = judged.groupby("claim", sort=False) if len(judged) else ()
    parts = (caption(str(claim)) + table(in_words(rows)) for claim, rows in groups)
    return joined(parts, _NO_LICENSED_RUNS) + downloads("verdicts on the paper's claims", judged)


def papers_table_2(task: str) -> Html:
    cells, means = paper.by_pair(task), paper.by_source(task, ("base", "T"))
    cells = layouts.with_means(cells, means.assign(gain=means["T"] - means["base"]), paper.DOMAINS)
    title, laid_out = (
        f"The paper's Table 2: ELMo, {task_name(task)}",
        layouts.pairs(cells, paper.DOMAINS),
    )
    latex = as_latex_table(laid_out), as_latex_table(cells, 1)
    return caption(title) + _with_gains(laid_out, cells) + downloads(title, cells, *latex)


def table_2(found: Sequence[Grid]) -> Html:
    parts = []
    for grid in found:
        cells = layouts.with_means(grid.by_pair, grid.by_source, grid.domains)
        laid_out = layouts.pairs(cells, grid.domains)
        shown = _with_gains(laid_out, cells, grid)
        parts.append(ours(f"Our Table 2: {grid}", laid_out, cells, shown))
    return joined(parts, _NO_LICENSED_RUNS)


def table_2_intervals(found: Sequence[Grid]) -> Html:
    return plots.intervals({str(g): g.by_pair for g in found}, by=["source", "target"])


def table_5(gained: pd.DataFrame) -> Html:
    """From `benchmark_gains`. The paper's own F1 and those that it quotes stand beside ours."""
    printed = paper.BENCHMARKS.rename_axis(columns="benchmark")
    both = printed.loc[["base", "T"]].T.assign(LM="the paper's ELMo")
    others = printed.drop(["base", "T"]).stack().dropna().reset_index(name="quoted F1")
    quoted: Any = [*both.reset_index().to_dict("records"), *others.to_dict("records")]
    return ours("Table 5, the paper's and ours", layouts.benchmarks(gained), gained, quoted=quoted)


def gains_over_base(conditions: tuple[str, str], runs: Sequence[Run]) -> pd.DataFrame:
    """Each condition's mean gain, over the pairs that have the other condition too."""
    rows = []
    for task in TASKS:
        over_base = [g for condition in conditions for g in grids(runs, task, ("base", condition))]
        for both, grid in itertools.product(grids(runs, task, conditions), over_base):
            pairs = [pair for pair in both.cells if pair in grid.cells]
            if grid.setup == both.setup:
                gained = grid.gains(pairs)[["pairs", "condition", "gain", "low", "high", "seeds"]]
                rows += [grid.names | row for row in gained.to_dict("records")]
    return pd.DataFrame(rows)


def against_base(conditions: tuple[str, str], runs: Sequence[Run]) -> Html:
    gained = gains_over_base(conditions, runs)
    return listed(f"{' and '.join(conditions)} against base", gained)


class SourceMeans:
    """Table 3 or 4: two conditions, as each source's mean over the targets."""

    def __init__(
        self, number: int, conditions: tuple[str, str], runs: Sequence[Run], corpus: str = "ewt"
    ) -> None:
        self.number, self.conditions = number, conditions
        self.grids = [g for task in TASKS for g in grids(runs, task, conditions, corpus)]

    def papers(self) -> Html:
        by_task = {task: paper.by_source(task, self.conditions) for task in TASKS}
        data = pd.concat(frame.assign(task=task_name(task)) for task, frame in by_task.items())
        laid_out = layouts.sources(by_task, self.conditions, paper.DOMAINS)
        return titled(f"The paper's Table {self.number}: ELMo", laid_out, data)

    def ours(self) -> Html:
        parts = []
        for setup in dict.fromkeys(grid.setup for grid in self.grids):
            own = [grid for grid in self.grids if grid.setup == setup]
            gained = pd.DataFrame(
                {"task": task_name(grid.task), **row}
                for grid in own
                for row in grid.by_source.to_dict("records")
            )
            parts.append(
                ours(f"Our Table {self.number}: {setup}", layouts.our_sources(own), gained)
            )
        return joined(parts, _NO_LICENSED_RUNS)

    def intervals(self) -> Html:
        return plots.intervals({str(g): g.by_source for g in self.grids}, by=["source"])

    def heat_maps(self) -> Html:
        def text(row: Any) -> str:
            return f"{row['gain']:+z.1f}{layouts.mark(row)}"

        parts = []
        for grid in (grid for grid in self.grids if grid.cells):
            cells = grid.by_pair
            laid_out = layouts.square(cells, grid.domains, text)
            shown = _heat_map(
                laid_out, cells, lambda row: _tinted([text(row)], row["gain"] / _DEEPEST_GAIN)
            )
            title = f"{self.conditions[1]} over {self.conditions[0]}: {grid}"
            parts.append(ours(title, laid_out, cells, shown))
        return joined(parts, _NO_LICENSED_RUNS)
