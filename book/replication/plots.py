"""The figures of the result chapters."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from replication.choices import CHOICES, HOUR
from replication.claims import EVERYWHERE, pairs_in_words
from replication.minutes import MINUTES
from replication.study import MAIN
from tlm.report.figures import PALETTE, Picture, extremes, panel, picture, side_by_side

_GAIN = "gain in F1, with its 95% interval"
_HOLE: dict[str, Any] = {"color": "white", "mec": "0.25", "mew": 0.5, "ms": 4, "zorder": 3}
_ZERO: dict[str, Any] = {"color": "0.3", "linewidth": 1}
_TASKS = "chunks", "roles", "entities"
_NAMED_GAIN = 2


def claims(judged: pd.DataFrame) -> Picture:
    """The tested claims about a mean, from `claims.claims`, marked if they lack pairs or seeds."""
    tested = judged[(judged["seeds"] > 0) & (judged["claim"] != EVERYWHERE)]
    names, models, shown = list(tested["claim"].unique()), list(tested["LM"].unique()), []
    offsets = {model: 0.6 / len(models) * n for n, model in enumerate(models, 1)}
    for task, rows in tested.groupby("task", sort=False):
        axes, places = panel(str(task), 1.6 + 0.5 * len(names)), rows["claim"].map(names.index)
        rows = rows.assign(place=places - 0.3 + rows["LM"].map(offsets))
        axes.axvline(0, **_ZERO)
        axes.plot(rows["the paper's gain"], places - 0.3, "D", color="0.25", label="the paper")
        for n, model in enumerate(models):
            ours = rows[rows["LM"] == model]
            margins = ours["high"] - ours["gain"]
            axes.errorbar(ours["gain"], ours["place"], xerr=margins, fmt="os^v"[n % 4], label=model)
        for own in rows[rows["pairs"] < rows["planned pairs"]].to_dict("records"):
            part = pairs_in_words(own["pairs"], own["planned pairs"])
            _note(axes, part, own["gain"], own["place"], (0, 5), ha="center")
        if len(alone := rows[rows["seeds"] == 1]):
            # A legend lists plots before error bars, and this entry belongs after the models.
            axes.errorbar(alone["gain"], alone["place"], fmt="o", label="one seed only", **_HOLE)
        axes.set(xlabel="gain in F1", ylim=(len(names) - 0.5, -0.5))
        axes.set_xlim(min(tested["low"].min(), 0) - 0.1, max(tested["high"].max(), 1) + 0.1)
        axes.set_yticks(range(len(names)), [_in_two_lines(name) for name in names])
        axes.set_yticks(np.arange(len(names) - 1) + 0.5, minor=True)
        axes.grid(False, axis="y")
        axes.grid(True, "minor", "y")
        told = extremes(rows.set_index(rows["claim"] + ", " + rows["LM"])["gain"])
        shown.append(picture(axes, f"our gain for each claim beside the paper's. Ours lie {told}."))
    return side_by_side(shown)


def _note(axes: Axes, text: str, x: float, y: float, gap: tuple[int, int], **options: Any) -> None:
    axes.annotate(text, (x, y), gap, textcoords="offset points", size=8, **options)


def _in_two_lines(text: str) -> str:
    words = text.split()
    half = (len(words) + 1) // 2
    return text if len(text) < 20 else f"{' '.join(words[:half])}\n{' '.join(words[half:])}"


def intervals(tables: Mapping[str, pd.DataFrame], by: Sequence[str], joint: str = " → ") -> Picture:
    """A panel for each title: the gains, named by the columns `by`, with every seed's own."""
    tables, shown = {title: rows for title, rows in tables.items() if len(rows)}, []
    ends = [(min(rows["low"].min(), 0), max(rows["high"].max(), 0)) for rows in tables.values()]
    # On a common scale, the wide intervals of two seeds would crush another panel to a line.
    are_alike = bool(ends) and np.ptp(ends, axis=1).max() <= 2 * np.ptp(ends, axis=1).min()
    for title, rows in tables.items():
        rows = rows.assign(place=range(len(rows))).set_index(rows[list(by)].agg(joint.join, axis=1))
        axes = panel(title, 1.3 + 0.22 * len(rows))
        seeds, margins = rows.explode("by seed"), rows["high"] - rows["gain"]
        axes.axvline(0, **_ZERO)
        axes.errorbar(
            rows["gain"], rows["place"], xerr=margins, fmt="o", label="mean, 95% interval"
        )
        axes.plot(seeds["by seed"], seeds["place"], "|", color=PALETTE[3], mew=1.5, label="a seed")
        axes.set_yticks(rows["place"], rows.index)
        axes.set(xlabel="gain in F1", ylim=(len(rows) - 0.5, -0.5))
        if are_alike:
            axes.set_xlim(np.min(ends) - np.ptp(ends) / 20, np.max(ends) + np.ptp(ends) / 20)
        axes.locator_params(axis="x", nbins=4)
        sure = f"{(rows['low'] > 0).sum()} of {len(rows)} intervals lie above zero"
        shown.append(picture(axes, f"gains in F1 {extremes(rows['gain'])}; {sure}."))
    return side_by_side(shown)


def _scatter_in_words(rows: pd.DataFrame, measure: str) -> str:
    named = rows.set_index(rows["task"] + ", " + rows["source"] + " to " + rows["target"])
    return f"Each pair's gain in F1 against {measure}. The gains lie {extremes(named['gain'])}."


def factors(table: pd.DataFrame, names: Sequence[str]) -> Picture:
    """From `analysis.factor_table`: a point for each pair, task and model."""
    shown = []
    for factor in names if len(table) else ():
        axes = panel(height=3)
        axes.axhline(0, **_ZERO)
        for n, (own, rows) in enumerate(table.groupby(["task", "LM"])):
            label = ", ".join(own)
            axes.plot(rows[factor], rows["gain"], "os^v"[n % 4], ms=4, alpha=0.8, label=label)
        axes.set(xlabel=factor, ylabel="gain in F1")
        shown.append(picture(axes, _scatter_in_words(table, factor)))
    return side_by_side(shown)


def _against(axes: Axes, points: pd.DataFrame, measure: str) -> None:
    axes.axhline(0, **_ZERO)
    for n, task in enumerate(_TASKS):
        for domain, own in points[points["task"] == task].groupby("domain"):
            fill, size = (PALETTE[n], 6) if domain == "far" else ("none", 4)
            style: dict[str, Any] = {"color": PALETTE[n], "mfc": fill, "ms": size}
            axes.plot(own[measure], own["gain"], "os^"[n], label=f"{task}, {domain}", **style)
    axes.set(xlabel=measure, ylabel="gain in F1")


def gains_by_measure(points: pd.DataFrame, measures: Sequence[str]) -> Picture:
    """A panel for each model and measure: each pair's gain against the measure."""
    shown = []
    for model, own in points.groupby("LM", sort=False) if len(points) else ():
        for measure in measures:
            _against(axes := panel(str(model), 3.2), own, measure)
            shown.append(picture(axes, _scatter_in_words(own, measure)))
    return side_by_side(shown)


def gain_by_distance(points: pd.DataFrame, measure: str) -> Picture:
    """The main model's `points`, among which the far targets that stand out are named."""
    if points.empty or (points := points[points["LM"] == str(MAIN)]).empty:
        return side_by_side([])
    _against(axes := panel(height=2.9), points, measure)
    axes.margins(y=0.1)
    middle = np.mean(axes.get_xlim())
    far = points[points["domain"] == "far"]
    named = far[(far["gain"].abs() > _NAMED_GAIN) | (far[measure] == points[measure].max())]
    for one in named.drop_duplicates("target").to_dict("records"):
        gap, side = (-6, "right") if one[measure] > middle else (6, "left")
        _note(axes, one["target"], one[measure], one["gain"], (gap, 4), ha=side)
    axes.set_ylabel(f"gain in F1 ({MAIN})")
    axes.set_xlabel("distance: test words unseen in training (%)")
    return picture(axes, _scatter_in_words(points, measure))


def gains_by_cost(choices: pd.DataFrame) -> Picture:
    """From `choices.table`: a panel for each task."""
    shown = []
    for task, own in choices.groupby("task") if len(choices) else ():
        axes = panel(str(task), 3.2)
        axes.axhline(0, **_ZERO)
        axes.axvline(HOUR, **_ZERO, linestyle=":", label="one hour")
        for one in own.dropna(subset=MINUTES).to_dict("records"):
            n = list(CHOICES).index(one["choice"])
            point = one[MINUTES], one["gain"], one["high"] - one["gain"]
            axes.errorbar(*point, fmt="os^Dv"[n], color=PALETTE[n], label=one["choice"])
        axes.set(xlabel=MINUTES, xlim=0, ylabel=_GAIN)
        told = extremes(own.set_index("choice")["gain"])
        shown.append(picture(axes, f"each choice's gain against its cost. The gains lie {told}."))
    return side_by_side(shown)


def gains_by_setting(gained: pd.DataFrame) -> Picture:
    """A panel for each setting, and in it a line for each task and pair."""
    shown = []
    for setting, own in gained.groupby("setting", sort=False) if len(gained) else ():
        own, axes = own.sort_values("value"), panel()
        ticks, lines = own["value"].unique(), own.groupby(["task", "pair"])
        axes.axhline(0, **_ZERO)
        for n, (names, line) in enumerate(lines):
            places = np.searchsorted(ticks, line["value"]) + 0.08 * (n - (len(lines) - 1) / 2)
            margins, style = line.high - line.gain, "os^D"[n % 4] + "-"
            axes.errorbar(places, line.gain, margins, fmt=style, capsize=3, label=", ".join(names))
        axes.set_xticks(range(len(ticks)), [f"{value:g}" for value in ticks])
        name = "target sentences" if setting == "sentences.test" else str(setting).partition(".")[2]
        name = name.replace("_", " ")
        axes.set(xlabel=name, ylabel="gain in F1", xlim=(-0.4, len(ticks) - 0.6))
        axes.set_ylim(min(gained["low"].min(), 0) - 0.2, gained["high"].max() + 0.2)
        told = extremes(own.set_index(own["task"] + own["value"].map(" at {:g}".format))["gain"])
        shown.append(picture(axes, f"Gains with 95% intervals against the {name}, {told}."))
    return side_by_side(shown)
