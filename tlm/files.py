"""Where tlm keeps its files, how it fingerprints them, and how it writes them safely."""

import hashlib
import itertools
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tlm.errors import InputError, TlmError

PACKAGE = Path(__file__).resolve().parent


def home() -> Path:
    """The folder for downloads and stage results: ``TLM_HOME``, or the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(os.environ.get("TLM_HOME") or cache / "tlm").expanduser().resolve()


def checkout() -> Path | None:
    """The repository that tlm runs from or is run in, if there is one."""
    candidates = [PACKAGE.parent, Path.cwd(), *Path.cwd().parents]
    marks = ["_toc.yml", "notebooks/03_transductive_finetune.md"]
    return next((path for path in candidates if all((path / m).exists() for m in marks)), None)


def digest(value: Any) -> str:
    """A SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def digest_files(paths: Iterable[Path]) -> str:
    """A SHA-256 of the files' contents, wherever they lie."""
    hashes = []
    for path in paths:
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(hashes)


@contextmanager
def atomic(destination: Path) -> Iterator[Path]:
    """Give a scratch path, which becomes `destination` only if the block succeeds."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{destination.name}.", dir=destination.parent))
    try:
        yield scratch / destination.name
        (scratch / destination.name).replace(destination)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def require_new(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise TlmError(f"{folder} already exists; choose a new folder")


@contextmanager
def new_folder(destination: Path) -> Iterator[Path]:
    """Like `atomic`, for a folder. It never replaces one that holds something."""
    require_new(destination)
    with atomic(destination) as scratch:
        scratch.mkdir()
        yield scratch


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(path, None, error.strerror or str(error)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(path, getattr(error, "lineno", None), f"not JSON ({error})") from None


def write_json(path: Path, value: Any) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def check_format(path: Path, document: Any, supported: int) -> None:
    """Refuse a stored document that has no format version, or a later one than we read."""
    version = document.get("format") if isinstance(document, dict) else None
    if not isinstance(version, int):
        raise InputError(path, None, "no format version: tlm did not write this file")
    if version > supported:
        raise InputError(path, None, f"format {version} is newer than this tlm reads; upgrade tlm")


def free_name(path: Path) -> Path:
    """The first of ``name-1.txt``, ``name-2.txt`` and so on that is not taken."""
    numbered = (path.with_stem(f"{path.stem}-{n}") for n in itertools.count(1))
    return next(other for other in numbered if not os.path.lexists(other))


class WrittenFiles:
    """The files that tlm wrote under a folder, with checksums that show if one was changed since.

    `facts` is the caller's own record of the job that wrote them. Nothing is kept until `save`.
    """

    FORMAT = 1

    def __init__(self, folder: Path, manifest: str = ".tlm-written.json") -> None:
        self.folder, self._manifest = folder, folder / manifest
        try:
            stored = read_json(self._manifest)
        except InputError:
            # With no record, every file counts as somebody else's.
            stored = {"format": self.FORMAT}
        check_format(self._manifest, stored, self.FORMAT)
        self.checksums: dict[str, str] = stored.get("files", {})
        self.facts: dict[str, Any] = stored.get("facts", {})

    def is_untouched(self, name: str) -> bool:
        path = self.folder / name
        is_plain = name in self.checksums and path.is_file() and not path.is_symlink()
        return is_plain and digest_files([path]) == self.checksums[name]

    def remove(self, name: str) -> None:
        """Delete the file if it is as tlm wrote it."""
        if self.is_untouched(name):
            (self.folder / name).unlink()
        self.checksums.pop(name, None)

    def place(self, source: Path, name: str) -> Path | None:
        """Move `source` to `name`. Anybody else's file of that name is renamed, and returned."""
        path, kept = self.folder / name, None
        if os.path.lexists(path) and not self.is_untouched(name):
            kept = path.rename(free_name(path.with_stem(f"{path.stem}-kept")))
        path.parent.mkdir(parents=True, exist_ok=True)
        self.checksums[name] = digest_files([source])
        source.replace(path)
        return kept

    def write(self, name: str, text: str) -> Path | None:
        """`place` a file of this text."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=self.folder) as scratch:
            Path(scratch, "new").write_text(text, encoding="utf-8")
            return self.place(Path(scratch, "new"), name)

    def save(self) -> None:
        record = {"format": self.FORMAT, "facts": self.facts, "files": self.checksums}
        write_json(self._manifest, record)
