"""The explorer: each pair's gain, seeds, errors and examples, all within one static page."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from replication import examples
from replication.examples import BROKEN, KEPT, MENDED, Case
from replication.study import Setup, counted
from tlm.evaluation.mistakes import KINDS
from tlm.report.display import Html, aside, caption, joined, paragraph, table
from tlm.report.gains import Match, gains, grouped, paired
from tlm.report.tables import task_name
from tlm.study.ledger import Ledger
from tlm.study.run import Run

_FIELDS = {"task": "Task", "LM": "Language model", "pair": "Source → target", "kind": "Error"}
HEADINGS = {MENDED: "T mends it", BROKEN: "T brings it in", KEPT: "Both make it"}


def address(names: Mapping[str, str], source: str, target: str) -> str:
    """`names` has the ``task`` and the ``LM``."""
    return f"explore.html?{urlencode({**names, 'pair': f'{source} → {target}'})}"


def _summary(row: Mapping[Any, Any], matches: Sequence[Match]) -> Html:
    told = (
        "T changes F1 by {gain:+.2f}, with a 95% interval from {low:+.2f} to {high:+.2f} over "
        "{basis}. The permutation test gives p = {p:.4f}."
    ).format(**row, basis=counted(row["seeds"], "seed"))
    seeds = pd.DataFrame(
        {"seed": run.seed, "base": base.f1, "T": run.f1, "gain": run.f1 - base.f1}
        for base, run in matches
    )
    made = np.mean([[[run.mistakes[k] for k in KINDS] for run in match] for match in matches], 0)
    errors = pd.DataFrame({"error": KINDS, "base": made[0], "T": made[1]})
    parts = [
        caption("F1 by seed") + table(seeds),
        caption("Errors, as the seeds' mean") + table(errors.assign(change=made[1] - made[0]), 1),
    ]
    beside = "".join(f"<div>{part.markup}</div>" for part in parts)
    return paragraph(told) + Html(f'<div class="beside">{beside}</div>')


def sentences(found: Sequence[Case], kind: str, most: int = 1, with_origin: bool = True) -> Html:
    """The clearest cases in which T mends the `kind` of error, and in which it makes one."""
    chosen = {way: examples.clearest(found, kind, way, most) for way in (MENDED, BROKEN)}
    if not any(chosen.values()):
        chosen = {KEPT: examples.clearest(found, kind, KEPT, most)}
    return joined(
        caption(HEADINGS[way])
        + joined((case.drawn(with_origin) for case in own), "In none of the example sentences.")
        for way, own in chosen.items()
    )


def views(runs: Iterable[Run], ledger: Ledger) -> Iterator[dict[str, Any]]:
    pool, families = examples.read_pool(), defaultdict(list)
    for match in paired([run for run in runs if run.source != "all"], "base", "T"):
        run = match.run
        families[run.task, str(Setup.of(run)), run.corpus != "ewt", run.corpus].append(match)
    for (task, lm, *_), matches in sorted(families.items()):
        for cells, row in zip(grouped(matches), gains(matches).to_dict("records"), strict=True):
            (by_seed,) = cells.values()
            own = [by_seed[seed] for seed in sorted(by_seed)]
            found = list(examples.cases(own[0], pool, ledger))
            shown = {
                kind: sentences(found, kind, 2, with_origin=False) + aside(found[0].origin)
                if found
                else paragraph("The book holds no sentence of this target.")
                for kind in KINDS
            }
            yield {
                "task": task_name(task),
                "LM": lm,
                "pair": f"{row['source']} → {row['target']}",
                "summary": _summary(row, own).markup,
                "examples": {kind: part.markup for kind, part in reversed(shown.items())},
            }


def explorer(runs: Iterable[Run], ledger: Ledger) -> Html:
    """``_static/explorer.js`` fills it in."""
    if not (found := list(views(runs, ledger))):
        return paragraph("No pair of domains has been run.")
    fields = "".join(
        f'<label>{label}<select name="{name}"></select></label>' for name, label in _FIELDS.items()
    )
    # Within a script, "</" would end it and "<!" might keep it from ending.
    data = json.dumps(found).replace("</", r"<\/").replace("<!", r"\u003c!")
    return Html(
        f'<div id="explorer"><form class="beside">{fields}</form><div aria-live="polite"></div>'
        f'<script type="application/json">{data}</script></div>'
        "<noscript>The explorer needs JavaScript.</noscript>"
    )
