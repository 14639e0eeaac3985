"""The model card's tables and figure, and what a job says about adapting, from stored results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from replication import far, foretelling
from replication.study import of_main
from tlm.annotate.advice import FORMAT
from tlm.evaluation.f1 import f1_of
from tlm.files import digest_files
from tlm.method.description import READY, Description
from tlm.report import figures
from tlm.study.run import Run

RECORD = Path(__file__).parents[2] / "ready_labeller.json"
Record = dict[str, Any]
_FEWEST_IN_A_BIN = 10
_GIVEN = "roles, predicates given"


def weights_stamp() -> str:
    return digest_files(sorted(READY.glob("*/*.safetensors")))


def _markdown(frame: pd.DataFrame, names: int = 1) -> str:
    rule = ["---"] * names + ["--:"] * (frame.shape[1] - names)
    rows = [list(frame), *frame.fillna("").to_numpy().tolist()]
    header, *body = ("| " + " | ".join(map(str, row)) + " |\n" for row in rows)
    return header + "|" + "|".join(rule) + "|\n" + "".join(body)


def _wide(rows: Sequence[Record], names: list[str], across: str, cell: str) -> str:
    frame = pd.DataFrame([row | {"cell": cell.format(**row).replace("-", "−")} for row in rows])
    wide = frame.pivot_table("cell", names, across, aggfunc="first", sort=False)
    return _markdown(wide.reset_index(), len(names))


def _with_f1(record: Record) -> list[Record]:
    return [row | {"f1": float(f1_of(np.array(row["counts"])))} for row in record["f1"]]


def calibration_error(bins: Sequence[Sequence[float]]) -> float:
    """In points: how far a bin's mean confidence lies from its share of right spans, per span."""
    spans, confidence, right = np.transpose(bins)
    return float(100 * np.abs(confidence - right).sum() / spans.sum())


def parts(record: Record) -> dict[str, str]:
    """What stands between each pair of markers in the model card."""
    errors = [
        {"spans": row["spans"], "number": f"{sum(one[0] for one in row['plain']):,.0f}"}
        | {f"error, {way}": f"{calibration_error(row[way]):.1f}" for way in ("plain", "calibrated")}
        for row in record["reliability"]
    ]
    curve = pd.DataFrame(record["curve"])
    measures = list(dict.fromkeys(row["measure"] for row in record["f1"]))
    gains = [row for row in record["adapting"] if row["measure"] in ("chunks", _GIVEN)]
    gain = "{gain:+.2f} ({low:+.2f} to {high:+.2f})"
    return {
        "F1": _wide(_with_f1(record), ["text"], "measure", "{f1:.1f} ({low:.1f} to {high:.1f})"),
        "calibration": "".join(map(_image, record["reliability"]))
        + f"\n{_markdown(pd.DataFrame(errors))}",
        "curve": _markdown(curve[["epoch"]].join(curve[measures].map("{:.1f}".format))),
        "adapting": _wide(
            [row | {"against": f"over the {row['against']}"} for row in gains],
            ["target", "measure", "condition"],
            "against",
            gain,
        ),
    }


def _figure_of(row: Record) -> str:
    return f"_static/calibration_of_{row['spans'].replace(' ', '_')}.png"


def _image(row: Record) -> str:
    told = f"The share of right {row['spans']} against their confidence, plain and calibrated"
    options = f":alt: {told}\n:width: 330px\n:class: plot dark-light\n"
    return f"```{{image}} ../{_figure_of(row)}\n{options}```\n"


def reliability(record: Record) -> dict[str, Axes]:
    """A panel for each kind of span, under its path in the book."""
    panels = {}
    for row in record["reliability"]:
        axes = panels[_figure_of(row)] = figures.panel(row["spans"], 3, 3.4)
        axes.plot([0, 1], [0, 1], color="grey", linewidth=0.8)
        for way, marker, colour in zip(
            ("plain", "calibrated"), "so", figures.PALETTE[1::-1], strict=True
        ):
            spans, confidence, right = np.transpose(
                [b for b in row[way] if b[0] >= _FEWEST_IN_A_BIN]
            )
            axes.plot(confidence / spans, right / spans, marker=marker, color=colour, label=way)
        axes.set(xlabel="confidence", ylabel="share that is right")
        axes.legend()
    return panels


def _gain(row: Any, of: str) -> Record:
    return {"of": of} | {name: round(row[name], 2) for name in ("gain", "low", "high")}


def findings(record: Record, runs: Sequence[Run], points: pd.DataFrame) -> Record:
    """What `tlm.annotate.advice` quotes. `points` are from `far.distances`."""
    condition = Description.in_folder(READY).recipe["condition"]
    ready = [
        _gain(row, f"{row['measure'].partition(',')[0]} in {row['target']} text")
        for row in record["adapting"]
        if (row["condition"], row["against"]) == (condition, "unadapted")
        and row["measure"] in ("chunks", _GIVEN)
    ]
    matches = far.across_domains(of_main(runs))
    study = [
        _gain(row, f"{row['task']} over {far.basis(row, f'{reach} pair')}")
        for reach in ("near", "far")
        for row in far.by_task([m for m in matches if far.reach(m.run) == reach]).to_dict("records")
    ]
    told = foretelling.finding(foretelling.judged(points, far.DISTANCES), "the gain")
    return {"format": FORMAT, "ready": ready, "study": study, "foretelling": told}
