"""Documents that are rows: of a CSV file, or of JSON Lines."""

import csv
import itertools
import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tlm.corpus import limits
from tlm.corpus.lines import read_lines
from tlm.errors import InputError, unknown

_DELIMITERS = ",;\t|"
_LINES_ABOVE_THE_HEADER = 20
_ID = "id"


class Row(NamedTuple):
    line: int
    text: str
    id: str | float | None = None


def _no_column(path: Path, line: int, kind: str, column: str, names: Iterable[str]) -> InputError:
    known = [name[:40] for name in names if name.strip()]
    cause = unknown(kind, column, known) if known else f"no {kind} {column!r}"
    return InputError(path, line, f"{cause} (--column names the text)")


def read_jsonl(path: Path, column: str) -> Iterator[Row]:
    """Each line is an object with the field `column`, or a string."""
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deeply nested, or too long a number")
            raise InputError(path, number, f"not a JSON value on one line ({cause})") from None
        fields = {column: value} if isinstance(value, str) else value
        if not isinstance(fields, dict):
            raise InputError(path, number, "expected one JSON object to a line")
        if column not in fields:
            raise _no_column(path, number, "field", column, fields)
        if not isinstance(fields[column], str | None):
            raise InputError(path, number, f"the field {column!r} is not a string")
        given = fields.get(_ID)
        is_id = isinstance(given, str | int) or (isinstance(given, float) and math.isfinite(given))
        yield Row(number, fields[column] or "", given if is_id else None)


def _plain(names: Iterable[str]) -> list[str]:
    return [" ".join(name.split()).casefold() for name in names]


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _find_header(path: Path, column: str) -> tuple[int, str, list[str]]:
    """Its line, delimiter and names. Spreadsheets may put a title or ``sep=;`` above it."""
    start = list(itertools.islice(read_lines(path), _LINES_ABOVE_THE_HEADER + 1))
    delimiters = "\t" if ".tsv" in path.name.lower() else _DELIMITERS
    readings = [(n, d, _cells(line, d)) for n, line in enumerate(start, 1) for d in delimiters]
    for number, delimiter, names in readings:
        if _plain([column])[0] in _plain(names):
            return number, delimiter, names
    number, _, names = max(readings[: len(delimiters)], key=lambda reading: len(reading[2]))
    raise _no_column(path, number, "column", column, names)


def read_csv(path: Path, column: str) -> Iterator[Row]:
    if not any(line.strip() for line in read_lines(path)):
        return
    csv.field_size_limit(limits.LINE_CHARACTERS)
    header, delimiter, cells = _find_header(path, column)
    names, (wanted,) = _plain(cells), _plain([column])
    if names.count(wanted) > 1:
        raise InputError(path, header, f"two columns are named {column!r}")
    width = max(n for n, name in enumerate(names, 1) if name)
    lines = (line + "\n" for line in itertools.islice(read_lines(path), header, None))
    # A header that puts a space after each delimiter shows that the spaces are not text.
    is_spaced = delimiter + " " in next(itertools.islice(read_lines(path), header - 1, None))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    number = header + 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row) and _plain(row) != names:
                if len(row) < width or any(cell.strip() for cell in row[len(names) :]):
                    raise InputError(path, number, f"{len(row)} cells, but {width} in the header")
                given = row[names.index(_ID)].strip() if _ID in names else None
                yield Row(number, row[names.index(wanted)], given)
            number = header + reader.line_num + 1
    except csv.Error as error:
        raise InputError(path, number, f"a quotation mark is out of place ({error})") from None
