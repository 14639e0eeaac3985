"""Lines of text from a file, whatever its compression, encoding and line endings."""

import codecs
import gzip
import io
import math
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from tlm.corpus import limits
from tlm.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"
_MARK = "\ufeff"
_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("tlm-windows-1252", _as_windows_1252)


def _encoding(start: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if start.startswith(mark):
            return encoding
    # Without a mark, UTF-16 of Latin text shows as a zero in every other byte.
    if start[1::2].count(0) > len(start) / 4:
        return "utf-16-le"
    if start[0::2].count(0) > len(start) / 4:
        return "utf-16-be"
    return "utf-8"


def _decoded(stream: io.BufferedReader, name: Path | str, most: float) -> Iterator[str]:
    try:
        if stream.peek(2).startswith(_GZIP_MAGIC):
            stream = io.BufferedReader(gzip.GzipFile(fileobj=stream))
        encoding = _encoding(stream.peek(256)[:256])
        errors = "tlm-windows-1252" if encoding == "utf-8" else "strict"
        with io.TextIOWrapper(stream, encoding, errors) as text:
            lines, size = iter(partial(text.readline, limits.LINE_CHARACTERS + 1), ""), 0
            for number, whole in enumerate(lines, 1):
                line, size = whole.rstrip("\n"), size + len(whole)
                if "\0" in line:
                    raise InputError(name, number, "a NUL byte: this is not a text file")
                if len(line) > limits.LINE_CHARACTERS:
                    cause = f"a line of over {limits.LINE_CHARACTERS:,} characters"
                    raise InputError(name, number, cause)
                if size > most:
                    raise _too_large(name)
                yield line.removeprefix(_MARK) if number == 1 else line
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise InputError(name, None, f"damaged or cut short ({error})") from None


def _too_large(name: Path | str) -> InputError:
    return InputError(name, None, f"over {limits.FILE_BYTES:,} bytes; split it into several files")


def _without_marks(lines: Iterable[str]) -> Iterator[str]:
    """Files that were concatenated carry a byte-order mark on later lines too."""
    return (line.removeprefix(_MARK) for line in lines)


def decode_lines(stream: io.BufferedReader, name: Path | str) -> Iterator[str]:
    """Lines without their endings. Bytes that are not UTF-8 are read as Windows-1252."""
    return _without_marks(_decoded(stream, name, limits.FILE_BYTES))


def read_lines(path: Path | str, any_size: bool = False) -> Iterator[str]:
    return _without_marks(read_exact_lines(path, any_size))


def read_exact_lines(path: Path | str, any_size: bool = False) -> Iterator[str]:
    """With every character but the line endings and the file's first byte-order mark."""
    most = math.inf if any_size else limits.FILE_BYTES
    try:
        with Path(path).open("rb") as stream:
            if Path(path).stat().st_size > most:
                raise _too_large(path)
            yield from _decoded(stream, path, most)
    except OSError as error:
        raise InputError(path, None, error.strerror or str(error)) from None


def files_under(path: Path) -> list[Path]:
    """`path` itself, or the files below it that are not hidden, in a fixed order."""
    if not path.exists():
        raise InputError(path, None, "no such file or folder")
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(path).parts)
    )
