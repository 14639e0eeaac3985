"""The conditions that go beyond the paper, each against the control that it must beat."""

from collections.abc import Sequence

import pandas as pd

from replication import plots
from replication.downloads import listed
from replication.grid import grids
from replication.study import TASKS
from tlm.report.display import Html, paragraph
from tlm.study.run import Run

Contrast = tuple[str, str]


def contrasts(runs: Sequence[Run], wanted: Sequence[Contrast]) -> pd.DataFrame:
    """For each (control, condition), task and setup: the mean gain over pairs of two domains."""
    rows = [
        {"condition": row["condition"], "control": row["control"], **grid.names}
        | {name: row[name] for name in ("pairs", "F1", "gain", "low", "high", "seeds", "by seed")}
        for contrast in wanted
        for task in TASKS
        for grid in grids(runs, task, contrast)
        for row in grid.gains(grid.across).to_dict("records")
    ]
    return pd.DataFrame(rows)


def shown(runs: Sequence[Run], *wanted: Contrast) -> Html:
    found = contrasts(runs, wanted)
    if found.empty:
        return paragraph("No test set has been scored under these conditions.")
    panels = {", ".join(map(str, names)): rows for names, rows in found.groupby(["LM", "task"])}
    name = " and ".join(f"{condition} over {control}" for control, condition in wanted)
    drawn = plots.intervals(panels, by=["condition", "control"], joint=" over ")
    return drawn + listed(name, found.drop(columns="by seed"))
