"""Columns of words and of tags such as ``B-NP``: CoNLL-2000, CoNLL-2003, CoNLL-U and their kin."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from tlm.corpus.columns import BOUNDARY_MARKERS, DOCUMENT_START, Block, parse_blocks, split_fields
from tlm.corpus.sentence import Sentence, Span, Spans
from tlm.errors import InputError, unknown

TAG = re.compile(r"O|[BIESLU](-.+)?|[MW]-.+")
LINES_EXAMINED = 20_000
_ENTITY = "entity"
_PHRASE_TYPES = re.compile(
    "(WH)?(NP|PP|ADJP|ADVP)|VP|SBARQ?|PRT|CONJP|INTJ|LST|UCP|S|SINV|SQ|NML|QP|NX|NAC|FRAG|PRN|RRC|X"
)
_NUMBER = re.compile(r"\d+([-.]\d+)?")
_NAMES_FOR_WORDS = {"word", "words", "token", "tokens", "form", "text"}
_SETTING_COMMENT = re.compile(r"# ?\w\S* =( |$)")
_NEARLY_ALL = 0.9


class Columns(NamedTuple):
    """Where the user says that words and labels are: a number from 1, or a name in the header."""

    word: str | int | None = None
    label: str | int | None = None


def _usual_tag(cell: str) -> str:
    """``PER-B``, ``B_PER`` and ``b-PER`` as ``B-PER``, and a bare ``PER`` as ``I-PER``."""
    if found := re.fullmatch(r"([BIESLUbi])[-_](.+)", cell):
        return f"{found[1].upper()}-{found[2]}"
    if found := re.fullmatch(r"(.+)-([BIESLU])", cell):
        return f"{found[2]}-{found[1]}"
    return cell if cell == "O" else f"I-{cell}"


def _share(test: Callable[[str], object], cells: Sequence[str]) -> float:
    return sum(n for cell, n in Counter(cells).items() if test(cell)) / max(len(cells), 1)


def _tab_fields(line: str) -> list[str]:
    return [cell.strip(" ") for cell in line.split("\t")]


@dataclass(frozen=True)
class Layout:
    """Columns count from 0. `tags` are all that hold tags, and `unusual` need `_usual_tag`.

    One column may give both `chunks` and `entities`, since a chunker can learn any labels.
    `documents` says what tells them apart: lines that open one, a name in every row, or nothing.
    """

    width: int = 1
    word: int = 0
    tags: tuple[int, ...] = ()
    chunks: int | None = None
    entities: int | None = None
    unusual: frozenset[int] = frozenset()
    is_numbered: bool = False
    header: tuple[str, ...] = ()
    documents: Literal["lines", "rows", None] = "lines"

    def fields(self, line: str) -> list[str]:
        """Tabs let a word hold spaces, yet some files mix them with spaces between columns."""
        spaced, tabbed = split_fields(line), _tab_fields(line)
        return tabbed if len(spaced) != len(tabbed) == self.width > 1 else spaced

    def _row(self, line: str) -> list[str] | None:
        """None for a comment, the header, a blank word, or CoNLL-U's ranges and empty nodes."""
        row = self.fields(line)
        fits = len(row) == self.width
        if line.startswith("#"):
            is_tagged = fits and all(n in self.unusual or TAG.fullmatch(row[n]) for n in self.tags)
            if self.is_numbered or not is_tagged or _SETTING_COMMENT.match(line):
                return None
        is_no_word = self.is_numbered and _NUMBER.fullmatch(row[0]) and not row[0].isdigit()
        is_blank = fits and not row[self.word].strip()
        return None if is_no_word or is_blank or tuple(row) == self.header else row

    def blocks(self, lines: Iterable[str], path: Path | str) -> Iterator[Block]:
        for block in parse_blocks(lines, path, self._row):
            block.require_rectangle(self.width)
            if block.column(self.word) != [DOCUMENT_START]:
                yield block

    def spans(self, block: Block, column: int) -> Spans:
        """From tags in IO, IOB1, IOB2, IOE, IOBES, BILOU or BMES."""
        spans: list[Span] = []
        is_open = False
        for position, cell in enumerate(block.column(column)):
            tag = _usual_tag(cell) if column in self.unusual else cell
            if not TAG.fullmatch(tag):
                raise block.error(position, f"{cell!r} is not a chunk tag such as B-NP, I-NP or O")
            prefix, _, label = tag.partition("-")
            if is_open and prefix in "IMEL" and spans[-1].label == label:
                spans[-1] = spans[-1]._replace(end=position)
            elif prefix != "O":
                spans.append(Span(position, position, label))
            is_open = prefix in "BIM"
        return tuple(spans)

    def sentence(self, block: Block) -> Sentence:
        spans = {n: self.spans(block, n) for n in {self.chunks, self.entities} if n is not None}
        chunks = None if self.chunks is None else spans[self.chunks]
        layers = {} if self.entities is None else {_ENTITY: spans[self.entities]}
        document = {"lines": block.document, "rows": block.rows[0][0], None: ""}[self.documents]
        return Sentence(block.words(self.word), chunks, document=document, layers=layers)

    def parse(self, lines: Iterable[str], path: Path | str) -> Iterator[Sentence]:
        return map(self.sentence, self.blocks(lines, path))

    def column(self, given: str | int, path: Path | str) -> int:
        if str(given) in self.header:
            return self.header.index(str(given))
        if str(given) not in (numbers := [str(n + 1) for n in range(self.width)]):
            raise InputError(path, None, str(unknown("column", given, [*self.header, *numbers])))
        return int(given) - 1

    def __str__(self) -> str:
        one = "labels" if self.chunks == self.entities else None
        found = {"words": self.word, one or "chunks": self.chunks, one or "entities": self.entities}
        parts = [f"{name} in column {n + 1}" for name, n in found.items() if n is not None]
        if unused := [str(n + 1) for n in self.tags if n not in found.values()]:
            parts.append(f"tags in column {' and '.join(unused)} not read (see --label-column)")
        return ", ".join(parts)


CONLLU = Layout(width=10, word=1, is_numbered=True)


def _width(lines: Sequence[str]) -> int:
    """By spaces and tabs alike, unless tabs alone make the rows clearly more even."""
    width, rows = Counter(len(split_fields(line)) for line in lines).most_common(1)[0]
    by_tabs, tabbed_rows = Counter(line.count("\t") + 1 for line in lines).most_common(1)[0]
    is_uneven = rows < _NEARLY_ALL * len(lines)
    return by_tabs if by_tabs > 1 and is_uneven and tabbed_rows > rows else width


def _word_column(cells: Sequence[Sequence[str]], tags: Sequence[int]) -> int:
    """The first of words, or the one after a row's number if a document's name comes first."""
    numbers = [
        n
        for n, column in enumerate(cells)
        if _share(_NUMBER.fullmatch, column) >= _NEARLY_ALL and {"0", "1"} & set(column)
    ]
    plain = [n for n in range(len(cells)) if n not in tags and n not in numbers] or [0]
    after_a_number = [n for n in plain if n - 1 in numbers][:1]
    return max([plain[0], *after_a_number], key=lambda n: len(set(cells[n])))


def phrase_share(cells: Iterable[str]) -> float | None:
    """How many of the labels are types of phrase, or None if there is no label."""
    labelled = [cell for cell in cells if cell != "O"]
    is_phrase = _PHRASE_TYPES.fullmatch
    return _share(lambda cell: is_phrase(_usual_tag(cell)[2:]), labelled) if labelled else None


def find_layout(
    lines: Iterable[str], path: Path | str, told: Columns
) -> tuple[Layout, list[tuple[str, ...]], bool]:
    """From the first lines: the layout, its columns' cells, and whether its rows are even."""
    sample = [line for line in itertools.islice(lines, LINES_EXAMINED) if line.strip()]
    starts = sum(DOCUMENT_START in line for line in sample)
    sample = [line for line in sample if split_fields(line)[0] not in BOUNDARY_MARKERS]
    # A hashtag is a word, but where there are other rows, they show the layout.
    if not (sample := [line for line in sample if not line.startswith("#")] or sample):
        raise InputError(path, None, "no sentences")
    layout = Layout(_width(sample))
    rows = [row for row in map(layout.fields, sample) if len(row) == layout.width]
    is_even = len(rows) >= _NEARLY_ALL * len(sample)
    is_named = _NAMES_FOR_WORDS & {cell.lower() for cell in rows[0]}
    if is_named and not any(map(TAG.fullmatch, rows[0])) and any("O" in row for row in rows[1:]):
        layout = replace(layout, header=tuple(rows.pop(0)))
    cells = list(zip(*rows, strict=True))

    # Where O is usual but prefixes are not, the labels are bare or spelt in another way.
    labelled = [[cell for cell in column if cell != "O"] for column in cells]
    usual = [n for n, own in enumerate(labelled) if not own or _share(TAG.fullmatch, own) >= 0.5]
    has_labels = any(labelled[n] for n in usual if n)
    unusual = [n for n, own in enumerate(labelled) if n not in usual and len(own) < len(rows) * 0.7]
    tags = sorted(usual + ([] if has_labels else unusual))
    # The first column holds tags only if the last does not: I is also a word.
    tags = [n for n in tags if n or layout.width - 1 not in tags]
    named = [n for n, name in enumerate(layout.header) if name.lower() in _NAMES_FOR_WORDS]
    word = named[0] if named else _word_column(cells, tags)
    word = word if told.word is None else layout.column(told.word, path)
    tags = (
        [n for n in tags if n != word] if told.label is None else [layout.column(told.label, path)]
    )

    shares = {n: share for n in tags if (share := phrase_share(cells[n])) is not None}
    phrases = [n for n in shares if shares[n] > 0.5][-1:]
    # Further columns of entities hold inner or figurative ones.
    entities = [n for n in shares if shares[n] <= 0.5][:1]
    follows_a_number = word > 1 and _share(_NUMBER.fullmatch, cells[word - 1]) >= _NEARLY_ALL
    has_names = follows_a_number and 0 not in usual and len(set(cells[0])) > 1
    layout = replace(
        layout,
        word=word,
        tags=tuple(tags),
        chunks=next(iter(phrases + entities + tags[-1:]), None),
        entities=next(iter(entities), None),
        unusual=frozenset(tags) - set(usual),
        is_numbered=word > 0 and _share(_NUMBER.fullmatch, cells[0]) >= _NEARLY_ALL,
        # Tools for labelling write one -DOCSTART- above a whole export.
        documents="rows" if has_names else None if starts == 1 else "lines",
    )
    return layout, cells, is_even
