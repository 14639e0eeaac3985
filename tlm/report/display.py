"""Tables and sentences as HTML, in which a user's text stays text."""

import html
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real

import pandas as pd

from tlm.corpus.sentence import Spans, Words

# Translucent, so that they read on light and dark pages. Wrong spans also get a dashed border.
_SPAN = "padding:1px 4px;border-radius:4px;"
_RIGHT = _SPAN + "background:rgba(1,115,178,.16);border:1px solid #0173b2"
_WRONG = _SPAN + "background:rgba(222,143,5,.2);border:1px dashed #d55e00"
_SIGNED_COLUMNS = ("gain", "change")


@dataclass(frozen=True)
class Html:
    markup: str

    def _repr_html_(self) -> str:
        return f'<div class="tlm tex2jax_ignore mathjax_ignore">{self.markup}</div>'

    def __repr__(self) -> str:
        return "<HTML>"

    def __add__(self, other: "Html") -> "Html":
        return Html(self.markup + other.markup)


def escape(text: object) -> str:
    # JupyterLab would typeset whatever lies between two dollar signs of one text node.
    return html.escape(str(text)).replace("$", "<span>$</span>")


def paragraph(text: str) -> Html:
    return Html(f"<p>{escape(text)}</p>")


def _cell(value: object, column: str, decimals: int) -> str:
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if not isinstance(value, Real):
        return escape(value)
    if pd.isna(value):
        return "–"
    if column in ("p", "Holm p"):
        return f"{float(value):.4f}"
    return f"{float(value):{'+' if column.endswith(_SIGNED_COLUMNS) else ''},.{decimals}f}"


def table(frame: pd.DataFrame, decimals: int = 2, empty: str = "Nothing to show.") -> Html:
    """`frame` without its index, with numbers to the right."""
    if frame.empty:
        return paragraph(empty)
    sides = ["right" if pd.api.types.is_numeric_dtype(t) else "left" for t in frame.dtypes]

    def row(tag: str, cells: list[str]) -> str:
        pairs = zip(cells, sides, strict=True)
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align:{s}">{c}</{tag}>' for c, s in pairs)
            + "</tr>"
        )

    body = "".join(
        row("td", [_cell(v, str(c), decimals) for v, c in zip(values, frame.columns, strict=True)])
        for values in frame.itertuples(index=False)
    )
    head = row("th", [escape(column) for column in frame.columns])
    markup = f'<table class="dataframe"><thead>{head}</thead><tbody>{body}</tbody></table>'
    return Html(f'<div style="overflow-x:auto;margin-bottom:.8em">{markup}</div>')


def caption(text: str) -> Html:
    return Html(f'<p style="margin-bottom:.3em"><b>{escape(text)}</b></p>')


def folded(summary: str, content: Html) -> Html:
    return Html(f"<details><summary>{escape(summary)}</summary>{content.markup}</details>")


def _highlighted(words: Words, spans: Spans, gold: Spans, predicate: int | None) -> str:
    marked = [escape(word) for word in words]
    if predicate is not None:
        marked[predicate] = f"<b><u>{marked[predicate]}</u></b>"
    for span in spans:
        style = _RIGHT if span in gold else _WRONG
        marked[span.start] = f'<span style="{style}">{marked[span.start]}'
        marked[span.end] += f' <b style="font-size:70%">{escape(span.label)}</b></span>'
    return " ".join(marked)


def draw(words: Words, layers: Mapping[str, Spans], predicate: int | None = None) -> Html:
    """One line for each named set of spans. Those that a layer ``gold`` lacks are marked wrong."""
    lines = (
        '<div style="display:flex;gap:.6em;line-height:1.9">'
        f'<i style="flex:0 0 3em">{escape(name)}</i>'
        f"<span>{_highlighted(words, spans, layers.get('gold', spans), predicate)}</span></div>"
        for name, spans in layers.items()
    )
    return Html(f'<div style="margin:.4em 0 1.2em">{"".join(lines)}</div>')
