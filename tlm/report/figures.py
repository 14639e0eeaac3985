"""Figures, in one palette that colour-blind readers can tell apart.

Each panel is an image of its own, as wide as a phone, so that panels stand side by side or one
above another as the page allows.
"""

import html
import io
import itertools
from base64 import b64encode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tlm.corpus.sentence import Words
from tlm.lm.settings import Curve
from tlm.registry import CONDITIONS
from tlm.report.display import Html
from tlm.report.tables import in_order

PALETTE = sns.color_palette("colorblind")
_WIDTH = 3.5


@dataclass(frozen=True, repr=False)
class Picture(Html):
    axes: tuple[Axes, ...] = ()


def use_style() -> None:
    # Words such as $ are text, and the salt makes one figure always the same file.
    settings = {"text.parse_math": False, "svg.hashsalt": "tlm", "legend.frameon": False}
    sns.set_theme(
        context="notebook", style="whitegrid", palette=PALETTE, font_scale=0.8, rc=settings
    )


def panel(title: str = "", height: float = 2.8, width: float = _WIDTH) -> Axes:
    return Figure((width, height), layout="constrained").add_subplot(title=title)


def picture(axes: Axes, alternative: str) -> Picture:
    """The finished panel, with any legend beneath it. `alternative` is for those who cannot see."""
    figure, drawn = axes.figure, io.BytesIO()
    assert isinstance(figure, Figure)
    handles, labels = axes.get_legend_handles_labels()
    if own := axes.get_legend():
        handles, labels = [*filter(None, own.legend_handles)], [t.get_text() for t in own.texts]
        own.remove()
    if handles:
        columns = max(1, int(13 * figure.get_figwidth()) // (max(map(len, labels)) + 5))
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, columnspacing=1)
    figure.savefig(drawn, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
    told = html.escape(": ".join(filter(None, [axes.get_title(), alternative])))
    source = f"data:image/svg+xml;base64,{b64encode(drawn.getvalue()).decode()}"
    style = 'class="plot dark-light" style="max-width:100%;vertical-align:top;margin:0 4px 8px 0"'
    return Picture(f'<img {style} alt="{told}" src="{source}">', (axes,))


def side_by_side(pictures: Iterable[Picture]) -> Picture:
    parts = list(pictures)
    markup = "".join(part.markup for part in parts)
    # Panels shrink a little if that lets one more stand in a row.
    style = "display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,285px),1fr))"
    return Picture(
        markup and f'<div style="{style}">{markup}</div>', sum((part.axes for part in parts), ())
    )


def extremes(values: pd.Series) -> str:
    """The least and the greatest, named by the index, for a figure's alternative text."""
    if (values := values.dropna()).empty:
        return "with no value"
    least, most = (
        f"{values.iloc[n]:,.2f} ({values.index[n]})" for n in values.argsort().iloc[[0, -1]]
    )
    return f"from {least} to {most}" if len(values) > 1 else f"at {least}"


def lm_curve(curve: Curve) -> Picture:
    points, axes = pd.DataFrame(curve).drop(columns="update").set_index("epoch"), panel()
    sns.lineplot(points, markers=True, ax=axes)
    axes.set(xlabel="passes over the fine-tuning text", ylabel="loss (nats a word)")
    ends = (f"from {v.iloc[0]:.2f} to {v.iloc[-1]:.2f} on the {n}" for n, v in points.items())
    return picture(axes, f"Lines of the loss during fine-tuning. It goes {', and '.join(ends)}.")


def pretraining_curve(curve: Curve) -> Picture:
    points, axes = pd.DataFrame(curve[1:]), panel()
    perplexity = np.exp(points["held_out"].to_numpy())
    axes.plot(points["words"] / 1e6, perplexity, marker="o")
    axes.set(xlabel="words trained on (millions)", ylabel="held-out perplexity")
    ends = f"from {perplexity[0]:,.0f} to {perplexity[-1]:,.0f}"
    return picture(axes, f"A line of the held-out perplexity during pre-training, {ends}.")


def _panels(frame: pd.DataFrame, hue: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """A title and seaborn's options for each task, LM and settings. A `hue` keeps its colour."""
    named = frame.filter([name for name in ("task", "LM", "settings") if name != hue])
    titles = [", ".join(filter(None, row)) for row in named.itertuples(index=False)]
    known = in_order([*frame[hue], *(CONDITIONS if hue == "condition" else ())])
    palette = dict(zip(known, itertools.cycle(PALETTE)))
    for title, own in frame.groupby(np.array(titles)):
        options = {"data": own, "hue": hue, "hue_order": in_order(own[hue]), "palette": palette}
        yield str(title), options


def learning_curves(curves: pd.DataFrame) -> Picture:
    """One line for each task, pair, condition and seed."""
    curves, shown = curves.assign(line=curves["seed"].astype(str) + curves.get("pair", "")), []
    for title, options in _panels(curves, "condition"):
        axes = panel(title, 2.8 + 0.05 * len(options["hue_order"]))
        lines = {"units": "line", "linewidth": 1, "estimator": None}
        sns.lineplot(**options, **lines, x="epoch", y="dev_f1", ax=axes)
        axes.set(ylabel="F1 on the source's dev set")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        best = extremes(options["data"].groupby("condition")["dev_f1"].max())
        shown.append(picture(axes, f"lines of development F1 by epoch. Their peaks lie {best}."))
    return side_by_side(shown)


def by_group(
    frame: pd.DataFrame, group: str, value: str, hue: str = "condition", **labels: str
) -> Picture:
    """Bars of `value` for each `group`. A bar is the mean of the seeds; its line is their range."""
    shown, x, y = [], labels.get("x", value), labels.get("y", group)
    for title, options in _panels(frame, hue) if len(frame) else ():
        axes, lines = panel(title), {"errorbar": ("pi", 100), "err_kws": {"linewidth": 1}}
        sns.barplot(**options, **lines, y=group, x=value, orient="h", ax=axes)
        axes.axvline(0, color="0.3", linewidth=1)
        axes.set(xlabel=x, ylabel=y)
        own = options["data"]
        means = own.groupby(own[group] + ", " + own[hue])[value].mean()
        shown.append(picture(axes, f"bars of {x} by {y or group}, {extremes(means)}."))
    return side_by_side(shown)


def swapped_gains(swapped: np.ndarray, observed: float) -> Picture:
    axes = sns.histplot(x=swapped, bins=40, label="outputs swapped", ax=panel())
    axes.axvline(observed, color=PALETTE[3], label="observed")
    axes.axvline(-observed, color=PALETTE[3], linestyle=":", label="its mirror image")
    axes.set(xlabel="gain in F1", ylabel="swaps")
    spread = "{:+.2f} and {:+.2f}".format(*np.quantile(swapped, [0.025, 0.975]))
    told = f"A histogram of the gains after swapping, 95% of them between {spread}."
    return picture(axes, f"{told} A line marks the observed {observed:+.2f}.")


def span_scores(words: Words, scores: np.ndarray, title: str) -> Picture:
    """`scores[i, j]` is for the span from word i to word j."""
    # Hopeless spans score so low that they would leave no colour for the contenders.
    axes, limit = panel(height=4.2, width=4.2), max(np.triu(scores).max(), 1)
    sns.heatmap(
        scores,
        mask=np.tri(len(words), k=-1, dtype=bool),
        cmap="vlag_r",
        vmin=-limit,
        vmax=limit,
        xticklabels=list(words),
        yticklabels=list(words),
        cbar_kws={"label": title, "extend": "min", "location": "top"},
        ax=axes,
    )
    axes.grid(False)
    axes.set(xlabel="last word", ylabel="first word")
    above = "; ".join(" ".join(words[i : j + 1]) for i, j in np.argwhere(np.triu(scores) > 0)[:12])
    return picture(axes, f"A heat map of each span's {title}. Above zero: {above or 'none'}.")


def confidences(values: list[float]) -> Picture:
    axes = sns.histplot(x=values, bins=10, binrange=(0, 1), ax=panel())
    axes.set(xlabel="confidence", ylabel="spans", xlim=(0, 1))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    sure = sum(value >= 0.9 for value in values)
    return picture(axes, f"A histogram of {len(values):,} confidences, {sure:,} of them over 0.9.")
