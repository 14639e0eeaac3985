"""Files with one token to a line and a blank line between sentences."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tlm.corpus import limits
from tlm.corpus.lines import read_lines
from tlm.errors import InputError

# Not str.split(): a no-break space belongs to its word.
_FIELD = re.compile(r"[^ \t]+")
_BOUNDARY_MARKERS = {"-X-", "-DOCSTART-"}
_MASKED_WORD = "[WORD]"


@dataclass(frozen=True)
class Block:
    """One sentence's rows, which remember their line numbers for error messages."""

    path: Path | str
    lines: tuple[int, ...]
    rows: tuple[list[str], ...]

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


def parse_blocks(
    lines: Iterable[str], path: Path | str, split: Callable[[str], list[str] | None] = split_fields
) -> Iterator[Block]:
    """Group lines into sentences. `split` returns None for a line to pass over."""
    numbers: list[int] = []
    rows: list[list[str]] = []

    def finished() -> Iterator[Block]:
        if rows:
            block = Block(path, tuple(numbers), tuple(rows))
            block.require_rectangle()
            yield block
        numbers.clear()
        rows.clear()

    for number, line in enumerate(lines, 1):
        fields = split(line) if line.strip() else []
        if fields is None:
            continue
        if not fields or fields[0] in _BOUNDARY_MARKERS:
            yield from finished()
        elif len(rows) == limits.SENTENCE_WORDS:
            cause = f"a sentence of over {len(rows):,} words: is a blank line missing?"
            raise InputError(path, numbers[0], cause)
        else:
            numbers.append(number)
            rows.append(fields)
    yield from finished()


def read_blocks(path: Path | str) -> Iterator[Block]:
    return parse_blocks(read_lines(path), path)


def pair_blocks(
    first: Iterable[Block], second: Iterable[Block], paths: tuple[Path | str, Path | str]
) -> Iterator[tuple[Block, Block]]:
    """Pair the sentences of two files that must agree token for token."""
    sides = list(first), list(second)
    for one, other in zip(*sides, strict=False):
        if len(one) != len(other):
            place = f"{one.path}:{one.lines[0]}"
            raise other.error(0, f"a sentence of {len(other)} tokens, but {len(one)} at {place}")
        yield one, other
    if len(sides[0]) != len(sides[1]):
        shorter = int(len(sides[1]) < len(sides[0]))
        extra = sides[1 - shorter][len(sides[shorter])]
        cause = f"this sentence has no partner: {paths[shorter]} ends after {len(sides[shorter])}"
        raise extra.error(0, cause)
