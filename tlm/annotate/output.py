"""The output folder. Work in progress lies hidden in it, so that an interrupted job can resume."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout

from tlm.annotate import conll
from tlm.annotate.page import write_page
from tlm.annotate.records import read_records
from tlm.annotate.summary import FORMAT, Summary
from tlm.errors import TlmError
from tlm.files import write_json

ANNOTATIONS, PAGE, SUMMARY = "annotations.jsonl", "index.html", "summary.json"
_NAMES = (SUMMARY, ANNOTATIONS, PAGE, conll.WORDS, conll.PROPS)
_MARK, _WORK = ".tlm-annotations", ".work"


@contextmanager
def working_in(out: Path) -> Iterator[Path]:
    """The hidden folder, for this process alone. Only files that tlm wrote are ever replaced."""
    if out.exists() and not out.is_dir():
        raise TlmError(f"{out} is a file; --out names a folder")
    if out.exists() and not (out / _MARK).exists() and any(out.iterdir()):
        raise TlmError(f"{out} holds other files; choose a new folder")
    is_new, work = not out.exists(), out / _WORK
    (out / _MARK).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / _MARK / "lock", timeout=0):
            work.mkdir(exist_ok=True)
            try:
                yield work
            finally:
                # With no labelled part in it, there is nothing to resume.
                if not any(work.glob("*/*.jsonl")):
                    shutil.rmtree(work, ignore_errors=True)
    except Timeout:
        raise TlmError(f"another tlm annotate is writing to {out}") from None
    finally:
        if [path.name for path in out.iterdir()] == [_MARK] and not work.exists():
            shutil.rmtree(out / _MARK)
            if is_new:
                with suppress(OSError):
                    out.rmdir()


def publish(parts: list[Path], summary: Summary, with_conll: bool, work: Path) -> None:
    """Write every file in full before any replaces an earlier job's."""
    with (work / ANNOTATIONS).open("wb") as whole:
        for part in parts:
            whole.write(part.read_bytes())
    write_page(read_records(work / ANNOTATIONS), summary, work / PAGE)
    for name in (conll.WORDS, conll.PROPS):
        (work / name).unlink(missing_ok=True)
    if with_conll:
        conll.write_conll(read_records(work / ANNOTATIONS), work, "srl" in summary.tasks)
    write_json(work / SUMMARY, {"format": FORMAT, **asdict(summary)})
    for name in _NAMES:
        if (work / name).exists():
            (work / name).replace(work.parent / name)
        else:
            (work.parent / name).unlink(missing_ok=True)
    shutil.rmtree(work)
