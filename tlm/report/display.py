"""Tables and sentences as HTML, in which a user's text stays text."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from tlm.corpus.sentence import Spans, Words
from tlm.method.highlight import Mark, escape, highlight, in_notebook
from tlm.method.meanings import meaning
from tlm.report.formats import written

# Translucent, so that they read on light and dark pages. Wrong spans also get a dashed border.
_SPAN = "color:inherit;padding:1px 4px;border-radius:4px;"
_RIGHT = _SPAN + "background:rgba(1,115,178,.16);border:1px solid #0173b2"
_WRONG = _SPAN + "background:rgba(222,143,5,.2);border:1px dashed #d55e00"
_PREDICATE = "color:inherit;padding:0;background:none;font-weight:bold;text-decoration:underline"


@dataclass(frozen=True)
class Html:
    markup: str

    def _repr_html_(self) -> str:
        return in_notebook(self.markup)

    def __repr__(self) -> str:
        return "<HTML>"

    def __add__(self, other: "Html") -> "Html":
        return Html(self.markup + other.markup)


def joined(parts: Iterable[Html], otherwise: str = "") -> Html:
    markup = "".join(part.markup for part in parts)
    return Html(markup) if markup or not otherwise else paragraph(otherwise)


def paragraph(text: str) -> Html:
    return Html(f"<p>{escape(text)}</p>")


def caption(text: str) -> Html:
    return Html(f'<p style="margin-bottom:.3em"><b>{escape(text)}</b></p>')


def aside(text: str) -> Html:
    return Html(f'<p style="font-size:80%">{escape(text)}</p>' if text else "")


def table(frame: pd.DataFrame, decimals: int = 2, empty: str = "Nothing to show.") -> Html:
    """`frame` without its index, with numbers to the right. A cell may be `Html`."""
    if frame.empty:
        return paragraph(empty)
    sides = ["right" if pd.api.types.is_numeric_dtype(t) else "left" for t in frame.dtypes]

    def row(tag: str, values: Iterable[object], texts: Iterable[str]) -> str:
        shown = (
            v.markup if isinstance(v, Html) else escape(t)
            for v, t in zip(values, texts, strict=True)
        )
        cells = (
            f'<{tag} style="text-align:{side}">{cell}</{tag}>'
            for side, cell in zip(sides, shown, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    texts = written(frame, decimals)
    head = row("th", frame.columns, texts.columns)
    body = "\n".join(row("td", *own) for own in zip(frame.values, texts.values, strict=True))
    markup = f'<table class="dataframe"><thead>{head}</thead><tbody>{body}</tbody></table>'
    return Html(f'<div class="scrolls" style="overflow-x:auto;margin-bottom:.8em">{markup}</div>')


def explained(labels: Iterable[str]) -> Html:
    """What each label means. Those of a user's own scheme are left out."""
    told = ((label, meaning(label).partition(":")[0]) for label in sorted(set(labels)))
    return aside(" · ".join(f"{label}: {words}" for label, words in told if words))


def tint(share: float) -> str:
    """A background that is blue for a positive `share` of the scale, and orange for a negative."""
    colour = "1 115 178" if share > 0 else "213 94 0"
    return f"background:rgb({colour} / {50 * min(abs(share), 1):.0f}%)"


def _line(name: str, words: Words, styled: Iterable[tuple[int, int, str, str]]) -> str:
    starts = [0, *itertools.accumulate(len(word) + 1 for word in words)]
    marks = [Mark(starts[i], starts[j + 1] - 1, label, None, s) for i, j, label, s in styled]
    return (
        '<div style="display:flex;gap:.6em;line-height:1.9">'
        f'<i style="flex:0 0 3em">{escape(name)}</i>'
        f"<span>{highlight(' '.join(words), marks)}</span></div>"
    )


def draw(
    words: Words, layers: Mapping[str, Spans], predicate: int | None = None, truth: str = "gold"
) -> Html:
    """One line for each named set of spans. Those that the layer `truth` lacks are marked wrong."""
    lines = []
    for name, spans in layers.items():
        styled = [(*s, _RIGHT if s in layers.get(truth, spans) else _WRONG) for s in spans]
        if predicate is not None:
            styled.append((predicate, predicate, "", _PREDICATE))
        lines.append(_line(name, words, styled))
    key = explained(span.label for spans in layers.values() for span in spans)
    return Html(f'<div style="margin:.4em 0 1.2em">{"".join(lines)}{key.markup}</div>')


def shade(name: str, words: Words, shares: Iterable[float]) -> Html:
    """A line in which each word is as orange as its share, from 0 to 1."""
    styled = ((n, n, "", f"color:inherit;padding:1px;{tint(-s)}") for n, s in enumerate(shares))
    return Html(_line(name, words, styled))
