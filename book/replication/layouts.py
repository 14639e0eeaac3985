"""Figures set out as the paper's tables set them out, ours and its own alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from replication import paper
from replication.benchmarks import BENCHMARKS, OPEN
from replication.grid import Grid
from replication.study import PLANNED, TASKS
from tlm.report.tables import task_name

NOT_RUN, MEAN = "not run", "mean"


def mark(row: Mapping[Any, Any]) -> str:
    """A star for a significant gain, and an arrow for a significant loss."""
    return ("*" if row["gain"] > 0 else "↓") if row.get("Holm p", 1) < 0.05 else ""


def sizes(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Table 1, from the rows of a `corpus_table`."""
    table: dict[str, dict[str, Any]] = {}
    for row in rows:
        cells = table.setdefault(row["domain"], {"domain": row["domain"]})
        cells |= {f"{row['part']} {n}": row[n] for n in ("sentences", "predicates") if n in row}
    return pd.DataFrame(table.values())


def with_means(
    by_pair: pd.DataFrame, by_source: pd.DataFrame, domains: Sequence[str]
) -> pd.DataFrame:
    """The cells of Table 2. A source has a mean only if all its targets were run."""
    whole = by_source[by_source["targets"] == len(domains)].drop(columns="targets")
    parts = [by_pair, whole.assign(target=MEAN)]
    return pd.concat(parts, ignore_index=True) if len(whole) else by_pair


def square(
    cells: pd.DataFrame, domains: Sequence[str], text: Callable[[Any], str], *more: str
) -> pd.DataFrame:
    """A row for each source, and a column for each target and each of `more`."""
    texts = {(row["source"], row["target"]): text(row) for row in cells.to_dict("records")}
    return pd.DataFrame(
        {"source": source, **{t: texts.get((source, t), NOT_RUN) for t in [*domains, *more]}}
        for source in domains
    )


def pairs(cells: pd.DataFrame, domains: Sequence[str]) -> pd.DataFrame:
    """Table 2, from `with_means`."""
    return square(cells, domains, lambda r: f"{r['base']:.1f} / {r['T']:.1f}{mark(r)}", MEAN)


def sources(
    by_task: Mapping[str, pd.DataFrame], conditions: tuple[str, str], domains: Sequence[str]
) -> pd.DataFrame:
    """Table 3 or 4, from each task's `Grid.by_source`. A mean over only some targets says so."""
    columns = [f"{task_name(task)}, {c}" for task in TASKS for c in conditions]
    table = pd.DataFrame(NOT_RUN, list(domains), columns)
    for task, frame in by_task.items():
        for row in frame.to_dict("records"):
            part = (
                "" if row["targets"] == len(domains) else f" ({row['targets']} of {len(domains)})"
            )
            for c, star in zip(conditions, ["", mark(row)], strict=True):
                table.loc[row["source"], f"{task_name(task)}, {c}"] = f"{row[c]:.1f}{star}{part}"
    return table.reset_index(names="source")


def our_sources(grids: Sequence[Grid]) -> pd.DataFrame:
    """`sources` for one setup's grids."""
    by_task = {grid.task: grid.by_source for grid in grids}
    return sources(by_task, grids[0].conditions, grids[0].domains)


def benchmarks(gained: pd.DataFrame) -> pd.DataFrame:
    """Table 5 from `benchmark_gains`: the paper's rows, ours, and the systems that it quotes."""
    found = {(row["LM"], row["benchmark"]): row for row in gained.to_dict("records")}
    names, table = [benchmark.name for benchmark in BENCHMARKS], {}
    printed = paper.BENCHMARKS.reindex(columns=names).map("{:.1f}".format, na_action="ignore")
    # The paper stars every gain but that on CoNLL-2000.
    printed.loc["T", [b.name for b in BENCHMARKS if b not in OPEN]] += "*"
    theirs = {system: row.tolist() for system, row in printed.astype(object).fillna("–").iterrows()}
    for c in ("base", "T"):
        table[f"the paper, {c}"] = theirs.pop(c)
    for lm in dict.fromkeys([*map(str, PLANNED), *(lm for lm, _ in found)]):
        rows = [found.get((lm, benchmark.name)) for benchmark in BENCHMARKS]
        for c in ("base", "T"):
            table[f"our {lm}, {c}"] = [
                f"{row[c]:.1f}{mark(row) * (c == 'T')}" if row else NOT_RUN for row in rows
            ]
    return pd.DataFrame.from_dict(table | theirs, "index", columns=names).reset_index(
        names="system"
    )
