"""Files with one token to a line and a blank line between sentences."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tlm.corpus import limits
from tlm.corpus.lines import read_lines
from tlm.corpus.sentence import Span
from tlm.errors import InputError

# Not str.split(): a no-break space belongs to its word.
_FIELD = re.compile(r"[^ \t]+")
DOCUMENT_START = "-DOCSTART-"
BOUNDARY_MARKERS = {"-X-", DOCUMENT_START}
# CoNLL-U's comment, whose name may be left out, and that of the HIPE corpora.
_NEW_DOCUMENT = re.compile(r"# newdoc\s*$|# ?(?:newdoc id|hipe2022:document_id) *=(.*)")
_MASKED_WORD = "[WORD]"
# `(A0*` opens a span, `*)` closes one, and some systems write `(A0)` for `(A0*)`.
BRACKET_CELL = re.compile(
    r"(?:\([^()*]+)*\*(?:[^()*]*\))*|\((?:[CR]-)?(?:V|A(?:RG)?[0-9AM](?:-[A-Z]+)?)\)"
)
_OPENED_LABEL = re.compile(r"\(([^()*]+)")
_END_OF_SENTENCE = "EndOfSentence"


@dataclass(frozen=True)
class Block:
    """One sentence's rows, which remember their line numbers for error messages."""

    path: Path | str
    lines: tuple[int, ...]
    rows: tuple[list[str], ...]
    document: str = ""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows]

    def words(self, index: int) -> tuple[str, ...]:
        words = tuple(self.column(index))
        if set(words) == {_MASKED_WORD}:
            raise self.error(
                0,
                "the words are missing: this is a skeleton file. Fill them in from the licensed "
                "text with the corpus's own script, or use the corpus 'ewt', which joins them",
            )
        return words

    def brackets(self, column: int) -> list[tuple[Span, int]]:
        """A column's spans with their depths, in the order that they close: inner before outer."""
        closed = []
        stack: list[tuple[int, str]] = []

        def error(row: int, cause: str) -> InputError:
            return self.error(row, f"column {column + 1}: {cause}")

        for row, cell in enumerate(self.column(column)):
            if cell == "*":
                continue
            if not BRACKET_CELL.fullmatch(cell):
                raise error(row, f"{cell!r} is not like (A0*, * or *)")
            stack += [(row, label) for label in _OPENED_LABEL.findall(cell)]
            if len(stack) > limits.BRACKET_DEPTH:
                raise error(row, f"brackets nest more than {limits.BRACKET_DEPTH} deep")
            for _ in range(cell.count(")")):
                if not stack:
                    raise error(row, "')' closes nothing")
                start, label = stack.pop()
                closed.append((Span(start, row, label), len(stack)))
        if stack:
            raise error(stack[-1][0], f"'({stack[-1][1]}' is never closed")
        return closed

    def error(self, row: int, cause: str) -> InputError:
        return InputError(self.path, self.lines[row], cause)

    def require_width(self, least: int, layout: str) -> None:
        if self.width < least:
            raise self.error(0, f"expected {least} or more columns ({layout}), found {self.width}")

    def require_rectangle(self, width: int | None = None) -> None:
        usual = width or Counter(map(len, self.rows)).most_common(1)[0][0]
        for n, row in enumerate(self.rows):
            if len(row) != usual:
                raise self.error(n, f"{len(row)} columns where other rows have {usual}")


def split_fields(line: str) -> list[str]:
    return _FIELD.findall(line)


def _document_opened_by(line: str) -> str | None:
    """Its name, which may be empty, or None if the line opens no document."""
    if found := _NEW_DOCUMENT.match(line):
        return (found[1] or "").strip()
    return "" if DOCUMENT_START in line and DOCUMENT_START in split_fields(line) else None


def parse_blocks(
    lines: Iterable[str], path: Path | str, split: Callable[[str], list[str] | None] = split_fields
) -> Iterator[Block]:
    """Group lines into sentences. `split` returns None for a line to pass over."""
    numbers: list[int] = []
    rows: list[list[str]] = []
    document = ""

    def finished() -> Iterator[Block]:
        if rows:
            block = Block(path, tuple(numbers), tuple(rows), document)
            block.require_rectangle()
            yield block
        numbers.clear()
        rows.clear()

    for number, line in enumerate(lines, 1):
        if (name := _document_opened_by(line)) is not None:
            yield from finished()
            document = name or f"{path}:{number}"
        fields = split(line) if line.strip() else []
        if fields is None:
            continue
        if not fields or fields[0] in BOUNDARY_MARKERS:
            yield from finished()
        elif len(rows) == limits.SENTENCE_WORDS:
            cause = f"a sentence of over {len(rows):,} words: is a blank line missing?"
            raise InputError(path, numbers[0], cause)
        else:
            numbers.append(number)
            rows.append(fields)
            # The HIPE corpora have no blank lines, and flag a sentence's last word instead.
            if len(fields) > 2 and _END_OF_SENTENCE in fields[-1]:
                yield from finished()
    yield from finished()


def read_blocks(path: Path | str) -> Iterator[Block]:
    return parse_blocks(read_lines(path), path)


def pair_blocks(
    first: Iterable[Block], second: Iterable[Block], paths: tuple[Path | str, Path | str]
) -> Iterator[tuple[Block, Block]]:
    """Pair the sentences of two files that must agree token for token."""
    for count, (one, other) in enumerate(itertools.zip_longest(first, second)):
        if one is None or other is None:
            cause = f"this sentence has no partner: {paths[other is None]} ends after {count}"
            raise (one or other).error(0, cause)
        if len(one) != len(other):
            place = f"{one.path}:{one.lines[0]}"
            raise other.error(0, f"a sentence of {len(other)} tokens, but {len(one)} at {place}")
        yield one, other
