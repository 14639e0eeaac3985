"""A set of named files that may be a folder, a zip file or a tar archive."""

import io
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from tlm.corpus.lines import decode_lines, read_lines
from tlm.errors import InputError


class Bundle:
    """Names are relative to an archive's single top folder. Nothing is unpacked to disk."""

    def __init__(self, path: Path, prefixes: tuple[str, ...] = ("",)) -> None:
        """Only an archive's files that start with one of `prefixes` are held in memory."""
        self.path = path
        self._members: dict[str, bytes] | None = None
        if not path.is_dir():
            try:
                self._members = dict(_read_archive(path, prefixes))
            except (OSError, EOFError, zlib.error, tarfile.TarError, zipfile.BadZipFile):
                raise InputError(
                    path, None, "not a readable archive: damaged or cut short"
                ) from None

    def __contains__(self, name: str) -> bool:
        return (self.path / name).is_file() if self._members is None else name in self._members

    def open(self, name: str) -> tuple[Iterator[str], Path]:
        """A file's lines, and the path by which errors should call it."""
        path = self.path / name
        if name not in self:
            raise InputError(self.path, None, f"{name} is missing from it")
        if self._members is None:
            return read_lines(path), path
        return decode_lines(io.BufferedReader(io.BytesIO(self._members[name])), path), path


def _read_archive(path: Path, prefixes: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                name = _below_top(entry.filename)
                if not entry.is_dir() and name.startswith(prefixes):
                    yield name, archive.read(entry)
        return
    with tarfile.open(path) as tar:
        for member in tar:
            name = _below_top(member.name)
            if member.isfile() and name.startswith(prefixes) and (file := tar.extractfile(member)):
                yield name, file.read()


def _below_top(name: str) -> str:
    return name.removeprefix("./").split("/", 1)[-1]
