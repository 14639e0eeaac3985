"""Tables as CSV and LaTeX files, carried inside the page that offers them."""

import re
from base64 import b64encode

import pandas as pd

from tlm.report.display import Html

# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def as_csv(frame: pd.DataFrame) -> str:
    inert = frame.astype(object).map(_inert).rename(columns=_inert).infer_objects()
    return inert.to_csv(index=False, float_format="%.4f")


def as_latex(frame: pd.DataFrame, decimals: int = 2) -> str:
    """A ``tabular`` for the package booktabs."""
    return frame.to_latex(index=False, escape=True, na_rep="--", float_format=f"%.{decimals}f")


def downloads(
    name: str, data: pd.DataFrame, laid_out: pd.DataFrame | None = None, decimals: int = 2
) -> Html:
    """Links to `data` as CSV, and to `laid_out`, or else `data`, as LaTeX."""
    if data.empty:
        return Html("")
    stem = re.sub(r"\W+", "_", name.lower(), flags=re.ASCII).strip("_")
    files = [
        ("CSV", "csv", as_csv(data)),
        ("LaTeX", "tex", as_latex(data if laid_out is None else laid_out, decimals)),
    ]
    links = " · ".join(
        f'<a download="{stem}.{suffix}" '
        f'href="data:text/plain;charset=utf-8;base64,{b64encode(text.encode()).decode()}">{kind}</a>'
        for kind, suffix, text in files
    )
    return Html(f'<p style="font-size:80%">Download: {links}</p>')
