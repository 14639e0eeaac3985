"""The ledger: one compressed JSON file for each run, written once and never changed."""

import json
import lzma
import os
import re
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from tlm.corpus.sentence import Span
from tlm.errors import InputError
from tlm.evaluation.f1 import Counts
from tlm.files import atomic, check_format, checkout, home
from tlm.study.run import Run

FORMAT = 1
_DAMAGE = OSError, lzma.LZMAError, ValueError, KeyError, TypeError, StopIteration, RecursionError
_SUFFIX = ".json.xz"


def default_folder() -> Path:
    """``TLM_LEDGER``; else ``book/results`` in a checkout; else a folder in the store."""
    if chosen := os.environ.get("TLM_LEDGER"):
        return Path(chosen).expanduser()
    root = checkout()
    return root / "book" / "results" if root else home() / "ledger"


class Ledger:
    """Runs that the book does not report go to the sub-folder ``local``, which git ignores."""

    def __init__(self, folder: Path | str | None = None) -> None:
        self.folder = default_folder() if folder is None else Path(folder)

    def path_of(self, run: Run) -> Path:
        name = f"{run.task}_{run.source}_{run.target}_{run.condition}_{run.seed}"
        folder = run.corpus if run.is_in_study else "tuning" if run.is_in_tuning_study else "local"
        return self.folder / folder / (re.sub(r"[^\w+-]", "-", name)[:80] + f"_{run.key}{_SUFFIX}")

    def append(self, run: Run) -> bool:
        """Add a run, unless one with its key is there. Returns whether it was added."""
        path = self.path_of(run)
        if path.exists():
            return False
        with atomic(path) as scratch:
            document = json.dumps(_to_document(run), separators=(",", ":"))
            scratch.write_bytes(lzma.compress(document.encode()))
        return True

    def runs(self, with_spans: bool = True) -> list[Run]:
        """Every run, current or superseded, oldest first. The spans take most of the time."""
        paths = [p for p in self.folder.glob(f"*/*{_SUFFIX}") if not p.name.startswith(".")]
        runs = (read_run(path, with_spans) for path in paths)
        return sorted(runs, key=lambda run: (run.recorded, run.key))

    def current(self) -> list[Run]:
        """The runs that tables use: those not outdated, and of two with one identity the later."""
        return current_among(self.runs())

    def trials(self) -> list[Run]:
        """The runs of the ``tuning`` split that are not outdated, oldest first."""
        return trials_among(self.runs())


def current_among(runs: Iterable[Run]) -> list[Run]:
    usable = (run for run in runs if not (run.is_outdated or run.is_trial))
    latest = {tuple(run.identity.values()): run for run in usable}
    return [latest[identity] for identity in sorted(latest)]


def trials_among(runs: Iterable[Run]) -> list[Run]:
    return [run for run in runs if run.is_trial and not run.is_outdated]


def _to_document(run: Run) -> dict[str, Any]:
    # Columns compress to about half the size of rows.
    spans = [span for answer in run.predicted for span in answer]
    predicted = {
        "spans_per_query": [len(answer) for answer in run.predicted],
        "start": [span.start for span in spans],
        "width": [span.end - span.start + 1 for span in spans],
        "label": [span.label for span in spans],
    }
    counts = dict(zip(Counts._fields, zip(*run.counts, strict=True), strict=True))
    return {"format": FORMAT, **vars(run), "predicted": predicted, "counts": counts}


def _from_document(document: dict[str, Any], with_spans: bool) -> Run:
    values = {field.name: document[field.name] for field in fields(Run) if field.name in document}
    stored = document["predicted"]
    rows = zip(stored["start"], stored["width"], stored["label"], strict=True)
    spans = (Span(start, start + width - 1, label) for start, width, label in rows)
    sizes = stored["spans_per_query"] if with_spans else []
    values["predicted"] = [tuple([next(spans) for _ in range(n)]) for n in sizes]
    columns = (document["counts"][name] for name in Counts._fields)
    values["counts"] = [Counts(*row) for row in zip(*columns, strict=True)]
    values["slices"] = {
        name: {group: Counts(*row) for group, row in groups.items()}
        for name, groups in document["slices"].items()
    }
    values["mended"] = {kind: Counts(*row) for kind, row in document.get("mended", {}).items()}
    return Run(**values)


def read_run(path: Path, with_spans: bool = True) -> Run:
    try:
        document = json.loads(lzma.decompress(path.read_bytes()))
        check_format(path, document, FORMAT)
        return _from_document(document, with_spans)
    except _DAMAGE as error:
        raise InputError(path, None, f"not a readable run ({error!r})") from None
