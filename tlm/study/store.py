"""The store: each stage's result lies under a hash of everything that determines it."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from filelock import FileLock

from tlm.errors import InputError
from tlm.files import check_format, digest, new_folder, read_json, write_json
from tlm.study import space

FORMAT = 1
Loaded = TypeVar("Loaded")


class Work(NamedTuple):
    """For an estimate of time: so many words, counted again in each epoch, of one kind of work."""

    kind: str
    words: int


@dataclass(frozen=True)
class Stage:
    """Work that is done at most once. Making a stage, or asking for its key, does none of it.

    `build` writes its files to the folder it is given, and returns facts for the report.
    """

    name: str
    inputs: Mapping[str, Any]
    build: Callable[[Path], Mapping[str, Any]]
    upstream: tuple["Stage", ...] = ()
    work: Work | None = None

    @cached_property
    def key(self) -> str:
        return digest([self.name, self.inputs, [stage.key for stage in self.upstream]])[:24]

    @property
    def path(self) -> Path:
        """Where the result lies, or will."""
        return space.stages_folder() / self.name / self.key

    def folder(self) -> Path:
        """The finished result, computed now if no process has computed it before."""
        folder = self.path
        if not folder.exists():
            with space.sparing(folder, *(stage.path for stage in self.upstream)):
                for stage in self.upstream:
                    stage.folder()
                folder.parent.mkdir(parents=True, exist_ok=True)
                with FileLock(space.lock_of(folder)):
                    if not folder.exists():
                        self._compute(folder)
                if self.name == space.VECTORS:
                    space.keep_within_limit()
        # The time of last use decides which vectors are cleared first.
        with suppress(OSError):
            os.utime(folder)
        return folder

    def read(self, load: Callable[[Path], Loaded]) -> Loaded:
        """`load` of the result, even if another process clears it at that moment."""
        while True:
            folder = self.folder()
            try:
                return load(folder)
            except (OSError, InputError):
                if folder.exists():
                    raise

    def report(self) -> dict[str, Any]:
        """It outlives cleared vectors, so asking for it does not compute them again."""
        kept = space.kept_report(self.path)
        return _read_report(kept) if kept.exists() else self.read(_report_in)

    def _compute(self, folder: Path) -> None:
        # We hold the lock, so any scratch folder was left by a process that was killed.
        for abandoned in folder.parent.glob(f".{self.key}.*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        started = time.monotonic()
        with new_folder(folder) as scratch:
            facts = self.build(scratch)
            seconds = round(time.monotonic() - started, 1)
            report = {"format": FORMAT, "inputs": self.inputs, "seconds": seconds, **facts}
            write_json(scratch / space.REPORT, report)


def pending(wanted: Iterable[Stage], seen: set[str] | None = None) -> Iterator[Stage]:
    """The stages that must still be computed to give `wanted`, each once."""
    seen = set() if seen is None else seen
    for stage in wanted:
        if stage.key not in seen and not stage.path.exists():
            seen.add(stage.key)
            yield from pending(stage.upstream, seen)
            yield stage


def _report_in(folder: Path) -> dict[str, Any]:
    return _read_report(folder / space.REPORT)


def _read_report(path: Path) -> dict[str, Any]:
    report = read_json(path)
    check_format(path, report, FORMAT)
    return report
