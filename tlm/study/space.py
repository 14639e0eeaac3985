"""The store's size. Only vectors are cleared unasked: they are quick to make again, and exact."""

import logging
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from tlm.errors import TlmError
from tlm.files import atomic, home

REPORT = "stage.json"
VECTORS = "embed"
_DEFAULT_GB = 20
_spared: ContextVar[frozenset[Path]] = ContextVar("spared", default=frozenset())
_log = logging.getLogger(__name__)


class Stored(NamedTuple):
    """One stage's result."""

    last_used: float
    folder: Path
    size: int

    @property
    def stage(self) -> str:
        return self.folder.parent.name


def stages_folder() -> Path:
    return home() / "stages"


def lock_of(folder: Path) -> Path:
    return folder.with_suffix(".lock")


def kept_report(folder: Path) -> Path:
    return folder.with_suffix(".json")


def limit() -> float:
    """In bytes, from ``TLM_STORE_GB``."""
    written = os.environ.get("TLM_STORE_GB") or _DEFAULT_GB
    try:
        gigabytes = float(written)
    except ValueError:
        gigabytes = math.nan
    if not gigabytes >= 0:
        raise TlmError(f"TLM_STORE_GB is {written!r}; give a number of gigabytes, such as 20")
    return gigabytes * 1e9


def _size(folder: Path) -> int:
    return sum(
        Path(top, name).stat().st_size for top, _, names in os.walk(folder) for name in names
    )


def contents() -> list[Stored]:
    """Every finished result, the longest unused first."""
    found = []
    for folder in stages_folder().glob("*/[!.]*"):
        # Another process may be clearing it.
        with suppress(FileNotFoundError):
            if not folder.suffix:
                found.append(Stored(folder.stat().st_mtime, folder, _size(folder)))
    return sorted(found)


@contextmanager
def sparing(*folders: Path) -> Iterator[None]:
    """Within the block, this process does not clear these results to meet the limit."""
    token = _spared.set(_spared.get() | set(folders))
    try:
        yield
    finally:
        _spared.reset(token)


def _remove(folder: Path) -> bool:
    """Take a result away at one stroke. A process that has mapped its files can still read them."""
    try:
        with FileLock(lock_of(folder), timeout=0):
            leaving = folder.with_name(f".{folder.name}.leaving")
            shutil.rmtree(leaving, ignore_errors=True)
            if folder.parent.name == VECTORS and not kept_report(folder).exists():
                # A link takes no space, so this works on a full disk.
                _link_or_copy(folder / REPORT, kept_report(folder))
            folder.rename(leaving)
            shutil.rmtree(leaving, ignore_errors=True)
    except (Timeout, FileNotFoundError):
        return False
    return True


def _link_or_copy(source: Path, destination: Path) -> None:
    try:
        destination.hardlink_to(source)
    except OSError:
        with atomic(destination) as scratch:
            shutil.copy(source, scratch)


def _remove_abandoned() -> None:
    """Scratch folders whose process has died, and so no longer holds their lock."""
    for scratch in stages_folder().glob("*/.*.*"):
        key = scratch.name.split(".")[1]
        with suppress(Timeout), FileLock(lock_of(scratch.with_name(key)), timeout=0):
            shutil.rmtree(scratch, ignore_errors=True)


def keep_within_limit() -> None:
    """Clear the vectors that have lain unused longest, until the store fits."""
    stored = contents()
    excess = sum(result.size for result in stored) - limit()
    for result in stored:
        is_clearable = result.stage == VECTORS and result.folder not in _spared.get()
        if excess > 0 and is_clearable and _remove(result.folder):
            excess -= result.size
    if sum(result.size for result in stored if result.stage != VECTORS) > limit():
        _warn_once(stages_folder())


@cache
def _warn_once(folder: Path) -> None:
    _log.warning(
        "The models in %s exceed TLM_STORE_GB, so vectors will be made again and again. "
        "Raise it, or run: tlm store --clear all",
        folder,
    )


def clear(everything: bool = False) -> int:
    """Remove all vectors, or every stage's results. Returns the bytes freed."""
    _remove_abandoned()
    chosen = (result for result in contents() if everything or result.stage == VECTORS)
    freed = sum(result.size for result in chosen if _remove(result.folder))
    for report in stages_folder().glob(f"{VECTORS}/*.json") if everything else ():
        report.unlink(missing_ok=True)
    return freed
