"""Tables on a page, with links to all that they show as CSV and as LaTeX."""

import re
from base64 import b64encode

import pandas as pd

from tlm.report.display import Html, aside, caption, escape, paragraph, table
from tlm.report.formats import as_csv, as_latex, written
from tlm.report.gains import readable

_COLUMNS_ON_A_PHONE = 6
_CONTEXT = ["task", "LM", "condition", "control", "pairs", "seeds", "unlike"]


def folded(summary: str, content: Html, is_open: bool = False) -> Html:
    opening = f"<details{' open' * is_open}><summary>{escape(summary)}</summary>"
    return Html(f"{opening}{content.markup}</details>")


def as_latex_table(shown: pd.DataFrame, decimals: int = 2) -> str:
    """With each figure as the page writes it."""
    sides = "".join("lr"[pd.api.types.is_numeric_dtype(kind)] for kind in shown.dtypes)
    return as_latex(written(shown, decimals), alignment=sides)


def downloads(name: str, data: pd.DataFrame, *latex: str) -> Html:
    """Links to `data` as CSV, and to the `latex` tables or else `data`. The page holds both."""
    if data.empty:
        return Html("")
    plain = name.lower().replace("+", " plus ").replace("'", "")
    stem = re.sub(r"\W+", "_", f"tlm {plain}", flags=re.ASCII).strip("_")
    tables = "\n".join(latex or [as_latex_table(data)])
    files = [
        ("CSV", "csv", as_csv(data)),
        ("LaTeX", "tex", f"% \\usepackage{{booktabs}}\n{tables}"),
    ]
    links = " · ".join(
        f'<a download="{stem}.{suffix}" '
        f'href="data:text/plain;charset=utf-8;base64,{b64encode(text.encode()).decode()}">{kind}</a>'
        for kind, suffix, text in files
    )
    return Html(f'<p class="downloads" style="font-size:80%">Download: {links}</p>')


def _narrowed(shown: pd.DataFrame, decimals: int) -> Html:
    """For a phone: what all rows of a wide table share is said once, and a setting may wrap."""
    is_wide = len(shown) > 1 and shown.shape[1] > _COLUMNS_ON_A_PHONE
    alike = [name for name in shown.filter(_CONTEXT) if is_wide and shown[name].nunique() == 1]
    told = " · ".join(f"{name}: {shown[name].iloc[0]}" for name in alike if shown[name].iloc[0])
    if "change" in shown and pd.api.types.is_string_dtype(shown["change"]):
        wrapping = (re.sub(r"(?<=[a-z][._])", "<wbr>", escape(text)) for text in shown["change"])
        shown = shown.assign(change=pd.Series(map(Html, wrapping), shown.index))
    return aside(told and f"In every row, {told}") + table(shown.drop(columns=alike), decimals)


def listed(name: str, data: pd.DataFrame, decimals: int = 2, empty: str = "Not run.") -> Html:
    """`data` with any interval in one column, and its downloads under `name`."""
    shown = readable(data) if "low" in data else data
    links = downloads(name, data, as_latex_table(shown, decimals))
    return (_narrowed(shown, decimals) if len(shown) else paragraph(empty)) + links


def titled(title: str, laid_out: pd.DataFrame, data: pd.DataFrame, decimals: int = 1) -> Html:
    links = downloads(title, data, as_latex_table(laid_out, decimals))
    return caption(title) + table(laid_out, decimals) + links
