"""What the chapters of Tables 2 to 5 show: each table with its details and its downloads."""

import itertools
from collections.abc import Iterable, Sequence
from typing import get_args

import pandas as pd

from tlm.corpus.sentence import Task
from tlm.report import layouts, paper, result_figures, tables
from tlm.report.claims import in_words
from tlm.report.display import Html, caption, folded, paragraph, table
from tlm.report.downloads import downloads
from tlm.report.grid import Grid, grids
from tlm.report.tables import TASK_NAMES
from tlm.study.run import Run

_NO_LICENSED_RUNS = "These experiments have not been run."


def _joined(parts: Iterable[Html], otherwise: str = "") -> Html:
    markup = "".join(part.markup for part in parts)
    return Html(markup) if markup else paragraph(otherwise)


def titled(title: str, laid_out: pd.DataFrame, data: pd.DataFrame, decimals: int = 1) -> Html:
    return caption(title) + table(laid_out, decimals) + downloads(title, data, laid_out, decimals)


def ours(title: str, laid_out: pd.DataFrame, gained: pd.DataFrame) -> Html:
    """A table in the paper's layout, and folded beneath it the statistics of each gain."""
    if gained.empty:
        return titled(title, laid_out, gained)
    seeds = [" ".join(f"{gain:+.2f}" for gain in gains) for gains in gained["by seed"]]
    details = tables.readable(gained.drop(columns="by seed"), hide=[]).assign(**{"by seed": seeds})
    wide = pd.DataFrame(gained["by seed"].tolist(), gained.index)
    data = gained.drop(columns="by seed").join(wide.add_prefix("gain in run "))
    folder = folded("Seeds, intervals and p-values", table(details))
    return titled(title, laid_out, data) + folder + paragraph(tables.verdict(gained))


def verdicts(judged: pd.DataFrame) -> Html:
    """A table for each claim in `judged`."""
    groups = judged.groupby("claim", sort=False) if len(judged) else ()
    parts = (caption(str(claim)) + table(in_words(rows)) for claim, rows in groups)
    return _joined(parts, _NO_LICENSED_RUNS) + downloads("verdicts", judged)


def papers_table_2(task: Task) -> Html:
    cells, means = layouts.papers_pairs(task), layouts.papers_sources(task, ("base", "T"))
    title = f"The paper's Table 2: ELMo, {TASK_NAMES[task]}"
    return titled(title, layouts.pairs(cells, means, paper.DOMAINS), cells)


def table_2(found: Sequence[Grid]) -> Html:
    parts = (
        ours(f"Our Table 2: {g}", layouts.pairs(g.by_pair, g.by_source, g.domains), g.by_pair)
        for g in found
    )
    return _joined(parts, _NO_LICENSED_RUNS)


def table_2_heat_maps(found: Sequence[Grid]) -> None:
    if found:
        theirs = {"the paper": (layouts.papers_pairs(found[0].task), paper.DOMAINS)}
        result_figures.heat_maps(theirs | {str(g.setup): (g.by_pair, g.domains) for g in found})


def table_2_intervals(found: Sequence[Grid]) -> None:
    result_figures.intervals({str(g): g.by_pair for g in found}, by=["source", "target"])


def gains_over_base(conditions: tuple[str, str], runs: Sequence[Run]) -> pd.DataFrame:
    """Each condition's mean gain, over the pairs that have the other condition too."""
    rows = []
    for task in get_args(Task):
        over_base = [g for condition in conditions for g in grids(runs, task, ("base", condition))]
        for both, grid in itertools.product(grids(runs, task, conditions), over_base):
            pairs = [pair for pair in both.cells if pair in grid.cells]
            if grid.setup == both.setup and (interval := grid.interval(pairs)):
                names = {"task": TASK_NAMES[task], "LM": str(grid.setup), "pairs": len(pairs)}
                rows.append(names | {"condition": grid.conditions[1]} | interval._asdict())
    return pd.DataFrame(rows)


def against_base(conditions: tuple[str, str], runs: Sequence[Run]) -> Html:
    gained = gains_over_base(conditions, runs)
    title = f"{' and '.join(conditions)} against base"
    return titled(title, tables.readable(gained, hide=[]), gained, 2)


class SourceMeans:
    """Table 3 or 4: two conditions, as each source's mean over the targets."""

    def __init__(
        self, number: int, conditions: tuple[str, str], runs: Sequence[Run], corpus: str = "ewt"
    ) -> None:
        self.number, self.conditions = number, conditions
        self.grids = [g for task in get_args(Task) for g in grids(runs, task, conditions, corpus)]

    def papers(self) -> Html:
        by_task = {task: layouts.papers_sources(task, self.conditions) for task in get_args(Task)}
        data = pd.concat(frame.assign(task=TASK_NAMES[task]) for task, frame in by_task.items())
        laid_out = layouts.sources(by_task, self.conditions, paper.DOMAINS)
        return titled(f"The paper's Table {self.number}: ELMo", laid_out, data)

    def ours(self) -> Html:
        parts = []
        for setup in dict.fromkeys(grid.setup for grid in self.grids):
            own = [grid for grid in self.grids if grid.setup == setup]
            gained = pd.DataFrame(
                {"task": TASK_NAMES[grid.task], **row}
                for grid in own
                for row in grid.by_source.to_dict("records")
            )
            parts.append(
                ours(f"Our Table {self.number}: {setup}", layouts.our_sources(own), gained)
            )
        return _joined(parts, _NO_LICENSED_RUNS)

    def intervals(self) -> None:
        by_source = {str(g).replace(", ", "\n"): g.by_source for g in self.grids}
        result_figures.intervals(by_source, by=["source"])

    def heat_maps(self, task: Task) -> None:
        own = [grid for grid in self.grids if grid.task == task]
        if any(grid.cells for grid in own):
            result_figures.heat_maps({str(g): (g.by_pair, g.domains) for g in own})
