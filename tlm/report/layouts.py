"""Figures set out as the paper's tables set them out, ours and its own alike."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from tlm.corpus.sentence import Task
from tlm.report import paper
from tlm.report.benchmarks import BENCHMARKS, OPEN
from tlm.report.grid import Grid
from tlm.report.study import PLANNED
from tlm.report.tables import TASK_NAMES

NOT_RUN = "not run"
_TASKS: tuple[Task, ...] = ("chunk", "srl")
_PARTS = ("train", "dev", "test")


def _star(row: Mapping[Any, Any]) -> str:
    return "*" if row.get("Holm p", 1) < 0.05 else ""


def sizes(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Table 1, from the rows of a `corpus_table`."""
    table: dict[str, dict[str, Any]] = {}
    for row in rows:
        cells = table.setdefault(row["domain"], {"domain": row["domain"]})
        cells |= {f"{row['part']} {n}": row[n] for n in ("sentences", "predicates") if n in row}
    return pd.DataFrame(table.values())


def papers_sizes() -> pd.DataFrame:
    names = [f"{part} {unit}" for part in _PARTS for unit in ("sentences", "predicates")]
    return pd.DataFrame(paper.SIZES.values(), paper.SIZES, names).reset_index(names="domain")


def papers_pairs(task: Task) -> pd.DataFrame:
    """The paper's Table 2, with the columns of `Grid.by_pair` that it has."""
    frame = pd.DataFrame(
        {"source": source, "target": target}
        | {c: paper.licensed_f1("conll2012", task, source, target, c) for c in ("base", "T")}
        for source, target in itertools.product(paper.DOMAINS, repeat=2)
    )
    return frame.assign(gain=frame["T"] - frame["base"])


def papers_sources(task: Task, conditions: tuple[str, str]) -> pd.DataFrame:
    """The paper's means over the targets, like `Grid.by_source`."""
    means = dict(zip(conditions, paper.SOURCE_MEANS[task, *conditions], strict=True))
    return pd.DataFrame({"source": paper.DOMAINS, "targets": len(paper.DOMAINS), **means})


def pairs(by_pair: pd.DataFrame, by_source: pd.DataFrame, domains: Sequence[str]) -> pd.DataFrame:
    """Table 2. A source has a mean only if all its targets were run."""
    whole = [row for row in by_source.to_dict("records") if row["targets"] == len(domains)]
    cells = {
        (
            row["source"],
            row.get("target", "mean"),
        ): f"{row['base']:.1f} / {row['T']:.1f}{_star(row)}"
        for row in by_pair.to_dict("records") + whole
    }
    return pd.DataFrame(
        {"source": source, **{t: cells.get((source, t), NOT_RUN) for t in [*domains, "mean"]}}
        for source in domains
    )


def sources(
    by_task: Mapping[Task, pd.DataFrame], conditions: tuple[str, str], domains: Sequence[str]
) -> pd.DataFrame:
    """Table 3 or 4, from each task's `Grid.by_source`. A mean over only some targets says so."""
    columns = [f"{TASK_NAMES[task]}, {c}" for task in _TASKS for c in conditions]
    table = pd.DataFrame(NOT_RUN, list(domains), columns)
    for task, frame in by_task.items():
        for row in frame.to_dict("records"):
            part = (
                "" if row["targets"] == len(domains) else f" ({row['targets']} of {len(domains)})"
            )
            for c, star in zip(conditions, ["", _star(row)], strict=True):
                table.loc[row["source"], f"{TASK_NAMES[task]}, {c}"] = f"{row[c]:.1f}{star}{part}"
    return table.reset_index(names="source")


def our_sources(grids: Sequence[Grid]) -> pd.DataFrame:
    """`sources` for one setup's grids."""
    by_task = {grid.task: grid.by_source for grid in grids}
    return sources(by_task, grids[0].conditions, grids[0].domains)


def benchmarks(gained: pd.DataFrame) -> pd.DataFrame:
    """Table 5 from `benchmark_gains`: the paper's rows, ours, and the systems that it quotes."""
    found = {(row["LM"], row["benchmark"]): row for row in gained.to_dict("records")}
    table = {}
    for c in ("base", "T"):
        # The paper stars every gain but that on CoNLL-2000.
        table[f"the paper, {c}"] = [
            "–" if f1 is None else f"{f1:.1f}" + "*" * (c == "T" and benchmark not in OPEN)
            for benchmark in BENCHMARKS
            for f1 in [benchmark.papers_f1(c)]
        ]
    for lm in dict.fromkeys([*map(str, PLANNED), *(lm for lm, _ in found)]):
        rows = [found.get((lm, benchmark.name)) for benchmark in BENCHMARKS]
        for c in ("base", "T"):
            table[f"our {lm}, {c}"] = [
                f"{row[c]:.1f}{_star(row) * (c == 'T')}" if row else NOT_RUN for row in rows
            ]
    for system, scores in paper.OTHER_SYSTEMS.items():
        table[system] = ["–" if f1 is None else f"{f1:.1f}" for f1 in (*scores, None)]
    names = [benchmark.name for benchmark in BENCHMARKS]
    return pd.DataFrame(table.values(), table, names).reset_index(names="system")
