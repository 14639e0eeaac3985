"""Reading a labelled file or folder whose format is not given."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tlm.corpus.columns import BRACKET_CELL, split_fields
from tlm.corpus.conll2012 import parse_conll2012, parse_propbank
from tlm.corpus.lines import NOT_TEXT, files_under, read_lines, suffix_of
from tlm.corpus.roles import parse_lone_props, parse_pasted, parse_with_props
from tlm.corpus.sentence import Sentence
from tlm.corpus.tags import CONLLU, LINES_EXAMINED, TAG, Columns, find_layout
from tlm.corpus.trees import parse_trees, starts_with_a_tree
from tlm.errors import InputError

AS_FOUND = Columns()
NO_WORDS = "a props file has no words: name the file beside it that has"
_ROWS_EXAMINED = 500
_COLUMN_SUFFIXES = re.compile(r"conll|\.(words|props|iob[12]?|iobes|bio|bioes|bmes)$")
_FULL_STOPS = {".", "!", "?"}
# Prose has I, T-shirt and B-12, but seldom these.
_PLAINLY_A_TAG = re.compile(r"O$|.-[A-Z]{2}|[BI]-[a-z]{3}|.*[A-Z]{2}[-_][BI]$")


class Format(NamedTuple):
    """`about` says where the words and labels are, and `props` is the file of roles beside it."""

    name: str
    parse: Callable[[Iterable[str], Path], Iterator[Sentence]]
    about: str = ""
    is_labelled: bool = True
    props: Path | None = None

    def __str__(self) -> str:
        return f"{self.name}: {self.about}" if self.about else self.name


class CorpusFile(NamedTuple):
    path: Path
    format: Format
    sentences: list[Sentence]


def _parse_text(lines: Iterable[str], _: Path) -> Iterator[Sentence]:
    return (Sentence(tuple(words)) for words in map(split_fields, lines) if words)


TEXT = Format("text", _parse_text, "a tokenised sentence to a line", is_labelled=False)
TREES = Format("trees", parse_trees, "chunks from the lowest phrases")
PROPS = Format("props", parse_lone_props)
_PASTED = Format("conll2005", parse_pasted)
_PROPBANK, _CONLL2012 = Format("propbank", parse_propbank), Format("conll2012", parse_conll2012)


def _bracket_format(row: list[str]) -> Format | None:
    is_bracket = [bool(BRACKET_CELL.fullmatch(field)) for field in row]
    if len(row) >= 8 and row[1].isdigit() and row[2].isdigit() and is_bracket[5]:
        return _PROPBANK if all(is_bracket[8:]) else _CONLL2012
    if len(row) == 1 or TAG.fullmatch(row[-1]):
        return PROPS if row == ["-"] else None
    return PROPS if all(is_bracket[1:]) else _PASTED if any(is_bracket[1:]) else None


def _props_beside(path: Path) -> Path | None:
    """``a.props`` beside ``a.txt``, or CoNLL-2005's ``props/a.props`` beside ``words/a.words``."""
    name = Path(path.name.removesuffix(".gz")).stem + ".props"
    folders = [path.parent, *([path.parent.parent / "props"] * (path.parent.name == "words"))]
    candidates = (folder / (name + packed) for folder in folders for packed in ("", ".gz"))
    return next((one for one in candidates if one.is_file() and one != path), None)


def _first_lines(path: Path) -> Iterator[str]:
    characters = 0
    for line in itertools.islice(read_lines(path), LINES_EXAMINED):
        yield line[: LINES_EXAMINED * 5]
        if (characters := characters + len(line)) > LINES_EXAMINED * 50:
            return


def detect_format(path: Path, told: Columns = AS_FOUND, is_declared: bool = False) -> Format:
    """The format that most of the first rows have, so that one bad row gets its own error.

    Prose must not pass for columns by chance, unless the user or the file's name declares them.
    """
    lines = list(_first_lines(path))
    if not any(line.strip() for line in lines):
        return TEXT
    if starts_with_a_tree(lines):
        return TREES
    props = _props_beside(path)
    is_declared |= told != AS_FOUND or bool(props or _COLUMN_SUFFIXES.search(suffix_of(path)))
    found = (split_fields(line) for line in lines if not line.startswith("#"))
    rows = list(itertools.islice(filter(None, found), _ROWS_EXAMINED))
    bracketed = Counter(map(_bracket_format, rows)).most_common(1)[0][0] if rows else None
    opens = any(BRACKET_CELL.fullmatch(cell) and "(" in cell for row in rows for cell in row[1:])
    if bracketed in (_PROPBANK, _CONLL2012) or (bracketed and (opens or is_declared)):
        return bracketed
    layout, cells, is_even = find_layout(lines, path, told)
    if not rows and not layout.tags and layout.width > 1:
        return TEXT
    is_conllu = layout.is_numbered and layout.width == CONLLU.width and not layout.tags
    is_conllu = is_conllu and all(re.fullmatch(r"\d+|_", head) for head in cells[6])
    has_lone_stop = not _FULL_STOPS.isdisjoint(cells[layout.word])
    tags = {cell for n in layout.tags for cell in cells[n]}
    is_tagged = any(map(_PLAINLY_A_TAG.match, tags)) and (len(rows) != 1 or layout.width <= 4)
    # In a table with tabs, some column is of several words.
    is_table = sum(" " in cell for column in cells for cell in column) > len(cells[0]) / 2
    is_plain = has_lone_stop and is_even and len(rows) > 1 and layout.width <= CONLLU.width
    is_tagged = is_tagged and (is_even or has_lone_stop or layout.width <= 4) and not is_table
    if not (is_declared or is_conllu or is_tagged or is_plain):
        return TEXT
    name = "conllu" if is_conllu else "conll2000" if layout.tags else "words"
    if props and not is_conllu:
        parse = partial(parse_with_props, layout, props)
        return Format(f"{name}+props", parse, str(layout), props=props)
    return Format(name, layout.parse, str(layout), is_labelled=bool(layout.tags))


def read_file(path: Path, format: Format) -> CorpusFile:
    return CorpusFile(path, format, list(format.parse(read_lines(path), path)))


def _corpus_files(folder: Path, told: Columns) -> Iterator[CorpusFile]:
    for path in files_under(folder):
        twin = path.with_name(path.name.replace("_skel", "_conll"))
        try:
            format = detect_format(path)
        except InputError as error:
            if error.cause == "no sentences" or NOT_TEXT in error.cause:
                continue
            raise
        if format.name not in ("text", "words") and (twin == path or not twin.exists()):
            yield read_file(path, format if told == AS_FOUND else detect_format(path, told))


def read_any(path: Path | str, told: Columns = AS_FOUND) -> list[CorpusFile]:
    """One file in any known format, or every file of columns or trees under a folder."""
    if not (path := Path(path)).is_dir():
        file = read_file(path, detect_format(path, told))
        is_text = file.format == TEXT
        if all(is_text and sentence.words[0].startswith("#") for sentence in file.sentences):
            raise InputError(path, None, "no sentences")
        return [file]
    if not (files := list(_corpus_files(path, told))):
        raise InputError(path, None, "no corpus file in a known column format")
    joined = {file.format.props for file in files}
    return [file for file in files if file.path not in joined]


def read_labelled(path: Path | str, told: Columns = AS_FOUND) -> list[Sentence]:
    """The sentences of a file or folder that must have words and labels."""
    path = Path(path)
    if path.is_dir():
        files = read_any(path, told)
    else:
        if (format := detect_format(path, told, is_declared=True)) == TEXT:
            raise InputError(path, None, "no sentences")
        files = [read_file(path, format)] if format.is_labelled else []
    sentences = [sentence for file in files for sentence in file.sentences]
    if not any(s.chunks or s.propositions for s in sentences):
        cause = "no chunk, entity or role is labelled here (--label-column names a column of tags)"
        raise InputError(path, None, cause)
    if not any(word for sentence in sentences for word in sentence.words):
        raise InputError(path, None, NO_WORDS)
    return sentences
