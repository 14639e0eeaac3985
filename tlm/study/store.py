"""The store: each stage's result lies under a hash of everything that determines it."""

import shutil
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

from tlm.files import check_format, digest, home, new_folder, read_json, write_json

FORMAT = 1
_REPORT = "stage.json"


@dataclass(frozen=True)
class Stage:
    """Work that is done at most once. Making a stage, or asking for its key, does none of it.

    `build` writes its files to the folder it is given, and returns facts for the report.
    """

    name: str
    inputs: Mapping[str, Any]
    build: Callable[[Path], Mapping[str, Any]]
    upstream: tuple["Stage", ...] = ()

    @cached_property
    def key(self) -> str:
        return digest([self.name, self.inputs, [stage.key for stage in self.upstream]])[:24]

    def folder(self) -> Path:
        """The finished result, computed now if no process has computed it before."""
        folder = home() / "stages" / self.name / self.key
        if not folder.exists():
            for stage in self.upstream:
                stage.folder()
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if not folder.exists():
                    self._compute(folder)
        return folder

    def report(self) -> dict[str, Any]:
        path = self.folder() / _REPORT
        report = read_json(path)
        check_format(path, report, FORMAT)
        return report

    def _compute(self, folder: Path) -> None:
        # We hold the lock, so any scratch folder was left by a process that was killed.
        for abandoned in folder.parent.glob(f".{self.key}.*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        started = time.monotonic()
        with new_folder(folder) as scratch:
            facts = self.build(scratch)
            seconds = round(time.monotonic() - started, 1)
            report = {"format": FORMAT, "inputs": self.inputs, "seconds": seconds, **facts}
            write_json(scratch / _REPORT, report)
