"""The results that stand in plain files. ``make readme`` rewrites them from the stored runs."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from replication import examples, far, findings, plots
from replication.ready import card
from replication.study import study_runs
from tlm.annotate.advice import FINDINGS
from tlm.files import atomic, digest, read_json, write_json
from tlm.report import figures
from tlm.study.ledger import Ledger
from tlm.study.run import Run

FIGURE, CARD = "book/_static/gain_by_distance.png", "book/manual/model_card.md"


def filled(page: str, parts: Mapping[str, str]) -> str:
    """With each part between its comments ``<!-- NAME -->`` and ``<!-- end of NAME -->``."""
    marked = r"(<!-- (\w+) -->\n).*?(<!-- end of \2 -->)"
    return re.sub(marked, lambda m: m[1] + parts[m[2]] + m[3], page, flags=re.DOTALL)


def _bracketed(case: examples.Case) -> str:
    lines = []
    for name, spans in case.answers.items():
        words = list(case.asked.words)
        if (predicate := case.asked.query.predicate) is not None:
            words[predicate] = f"*{words[predicate]}*"
        for start, end, label in spans:
            words[start] = f"[{words[start]}"
            words[end] += f"]{label}"
        lines.append(f"{'before' if name == 'base' else 'after':<7}{' '.join(words)}\n")
    return f"```text\n{''.join(lines)}```\n\n{examples.ON_THE_FIRST_PAGE} {case.origin}\n"


def with_results(readme: str, runs: Sequence[Run], points: pd.DataFrame, ledger: Ledger) -> str:
    """`points` are from `far.distances`."""
    found = findings.first_page(runs, points)
    results = "".join(f"- **{one.lead}** {one.figures}\n" for one in found)
    alternative = "Each pair's gain in F1, against the share of its test words that training lacks"
    results += f'\n<img src="{FIGURE}" width="420" alt="{alternative}">\n\n'
    case = examples.best_mended(examples.cross_domain_cases(runs, ledger))
    return filled(readme, {"results": results + (_bracketed(case) if case else "")})


def with_measures(page: str, record: card.Record) -> str:
    return filled(page, {name: f"\n{table}\n" for name, table in card.parts(record).items()})


def figure_stamp(runs: Sequence[Run]) -> str:
    """Stored in the figure, so that a test can tell whether it is out of date."""
    return digest(sorted(run.key for run in runs))


def _save(axes: Any, path: Path, stamp: str) -> None:
    axes.figure.savefig(path, dpi=200, metadata={"Source": stamp})


def update(root: Path, runs: Sequence[Run]) -> None:
    record, ledger = read_json(card.RECORD), Ledger()
    points = far.distances(runs, ledger)
    pages = {
        "README.md": with_results((root / "README.md").read_text("utf-8"), runs, points, ledger),
        CARD: with_measures((root / CARD).read_text("utf-8"), record),
    }
    for name, page in pages.items():
        with atomic(root / name) as scratch:
            scratch.write_text(page, "utf-8")
    write_json(FINDINGS, card.findings(record, runs, points))
    figures.use_style()
    (axes,) = plots.gain_by_distance(points, far.DISTANCES[0]).axes
    _save(axes, root / FIGURE, figure_stamp(runs))
    for path, axes in card.reliability(record).items():
        _save(axes, root / "book" / path, digest(record["reliability"]))


if __name__ == "__main__":
    update(Path(__file__).parents[2], study_runs())
