"""The results that stand in plain files. ``make readme`` rewrites them from the stored runs."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib.pyplot as plt

from replication import claims, plots
from replication.ready import card
from replication.study import study_runs
from tlm.annotate.advice import FINDINGS
from tlm.files import atomic, digest, read_json, write_json
from tlm.report import figures
from tlm.study.ledger import Ledger
from tlm.study.run import Run

FIGURE = "book/_static/claims.png"
CARD, CARD_FIGURE = "book/manual/model_card.md", "book/_static/calibration.png"


def filled(page: str, parts: Mapping[str, str]) -> str:
    """With each part between its comments ``<!-- NAME -->`` and ``<!-- end of NAME -->``."""
    marked = r"(<!-- (\w+) -->\n).*?(<!-- end of \2 -->)"
    return re.sub(marked, lambda m: m[1] + parts[m[2]] + m[3], page, flags=re.DOTALL)


def with_results(readme: str, runs: Sequence[Run]) -> str:
    alternative = "Our gain in F1 for each claim that was tested, beside the paper's"
    results = f"**{claims.headline(claims.claims(runs))}**\n\n![{alternative}]({FIGURE})\n"
    return filled(readme, {"results": results})


def with_measures(page: str, record: card.Record) -> str:
    return filled(page, {name: f"\n{table}\n" for name, table in card.parts(record).items()})


def figure_stamp(runs: Sequence[Run]) -> str:
    """Stored in the figure, so that a test can tell whether it is out of date."""
    return digest(sorted(run.key for run in runs))


def update(root: Path, runs: Sequence[Run]) -> None:
    record = read_json(card.RECORD)
    pages = {
        "README.md": with_results((root / "README.md").read_text("utf-8"), runs),
        CARD: with_measures((root / CARD).read_text("utf-8"), record),
    }
    for name, page in pages.items():
        with atomic(root / name) as scratch:
            scratch.write_text(page, "utf-8")
    write_json(FINDINGS, card.findings(record, runs, Ledger()))
    figures.use_style()
    plots.claims(claims.claims(runs))
    plt.savefig(root / FIGURE, metadata={"Source": figure_stamp(runs)})
    card.draw_reliability(record)
    plt.savefig(root / CARD_FIGURE, metadata={"Source": digest(record["reliability"])})
    plt.close("all")


if __name__ == "__main__":
    update(Path(__file__).parents[2], study_runs())
