"""The conditions that go beyond the paper, each against the control that it must beat."""

from collections.abc import Sequence
from typing import get_args

import pandas as pd

from tlm.corpus.sentence import Task
from tlm.report import result_figures, tables
from tlm.report.display import Html, table
from tlm.report.downloads import downloads
from tlm.report.grid import grids
from tlm.study.run import Run

Contrast = tuple[str, str]


def contrasts(runs: Sequence[Run], wanted: Sequence[Contrast]) -> pd.DataFrame:
    """For each (control, condition), task and setup: the mean gain over pairs of two domains."""
    rows = []
    for control, condition in wanted:
        for grid in (g for task in get_args(Task) for g in grids(runs, task, (control, condition))):
            if interval := grid.interval(grid.across):
                means = grid.means(grid.across)
                rows.append(
                    {"condition": condition, "control": control}
                    | {"task": tables.TASK_NAMES[grid.task], "LM": str(grid.setup)}
                    | {"pairs": len(grid.across), "F1": means[:, 1].mean(), **interval._asdict()}
                    | {"by seed": (means[:, 1] - means[:, 0]).tolist()}
                )
    return pd.DataFrame(rows)


def shown(runs: Sequence[Run], *wanted: Contrast) -> Html:
    """Draws the intervals, and returns the table."""
    found = contrasts(runs, wanted)
    if found.empty:
        return table(found, empty="No test set has been scored under these conditions.")
    panels = {"\n".join(map(str, names)): rows for names, rows in found.groupby(["LM", "task"])}
    result_figures.intervals(panels, by=["condition", "control"], joint=" over ")
    data = found.drop(columns="by seed")
    return table(data) + downloads(" ".join(condition for _, condition in wanted), data)
