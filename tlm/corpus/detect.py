"""Reading a corpus file or folder whose format is not given."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tlm.corpus.brackets import BRACKET_CELL
from tlm.corpus.columns import parse_blocks, split_fields
from tlm.corpus.conll2000 import CHUNK_TAG, parse_conll2000
from tlm.corpus.conll2005 import parse_pasted, parse_words
from tlm.corpus.conll2012 import parse_conll2012
from tlm.corpus.conllu import parse_conllu
from tlm.corpus.lines import files_under, read_lines
from tlm.corpus.propbank import parse_propbank
from tlm.corpus.props import add_props, parse_props
from tlm.corpus.sentence import Sentence
from tlm.errors import InputError

_LINES_EXAMINED = 500
_LINES_IN_A_PART = 20_000


class CorpusFile(NamedTuple):
    path: Path
    format: str
    sentences: list[Sentence]


def _parse_lone_props(lines: Iterable[str], path: Path) -> list[Sentence]:
    return [Sentence(("",) * len(b), None, parse_props(b)) for b in parse_blocks(lines, path)]


def _parse_text(lines: Iterable[str], _: Path) -> list[Sentence]:
    return [Sentence(tuple(words)) for words in map(split_fields, lines) if words]


_PARSERS: dict[str, Callable[[Iterable[str], Path], list[Sentence]]] = {
    "conll2000": parse_conll2000,
    "conll2005": parse_pasted,
    "conll2012": parse_conll2012,
    "conllu": parse_conllu,
    "propbank": parse_propbank,
    "props": _parse_lone_props,
    "text": _parse_text,
    "words": parse_words,
}


def _format_of_row(fields: list[str]) -> str:
    is_bracket = [bool(BRACKET_CELL.fullmatch(field)) for field in fields]
    if len(fields) >= 8 and fields[1].isdigit() and fields[2].isdigit() and is_bracket[5]:
        return "propbank" if all(is_bracket[8:]) else "conll2012"
    if len(fields) >= 10 and re.fullmatch(r"\d+([-.]\d+)?", fields[0]):
        return "conllu" if re.fullmatch(r"\d+|_", fields[6]) else "text"
    if len(fields) == 1:
        return "props" if fields == ["-"] else "words"
    if CHUNK_TAG.fullmatch(fields[-1]):
        return "conll2000"
    if all(is_bracket[1:]):
        return "props"
    return "conll2005" if any(is_bracket[1:]) else "text"


def _usual_format(lines: Iterable[str]) -> str | None:
    rows = itertools.islice(filter(None, map(split_fields, lines)), _LINES_EXAMINED)
    votes = Counter(map(_format_of_row, rows))
    return votes.most_common(1)[0][0] if votes else None


def detect_format(path: Path) -> str:
    """The format that most of the first rows have, so that one bad row gets its own error."""
    if format := _usual_format(line for line in read_lines(path) if not line.startswith("#")):
        return format
    # Every line looks like a comment, but in these formats a word such as a hashtag comes first.
    if (format := _usual_format(read_lines(path))) in ("conll2000", "conll2005", "words"):
        return format
    raise InputError(path, None, "no sentences")


def _props_beside(path: Path) -> Path | None:
    """``a.props`` beside ``a.txt``, or CoNLL-2005's ``props/a.props`` beside ``words/a.words``."""
    name = Path(path.name.removesuffix(".gz")).stem + ".props"
    folders = [path.parent, *([path.parent.parent / "props"] * (path.parent.name == "words"))]
    candidates = (folder / (name + packed) for folder in folders for packed in ("", ".gz"))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _read(path: Path, format: str) -> tuple[CorpusFile, Path | None]:
    sentences = _PARSERS[format](read_lines(path), path)
    props = _props_beside(path) if format in ("words", "conll2000") else None
    if props:
        return CorpusFile(path, f"{format}+props", add_props(sentences, path, props)), props
    return CorpusFile(path, format, sentences), None


def _parts(path: Path) -> Iterator[list[str]]:
    part: list[str] = []
    for line in read_lines(path):
        part.append(line)
        # With no blank line for so long, the parser will refuse the sentence.
        if len(part) >= _LINES_IN_A_PART * (2 if line.strip() else 1):
            yield part
            part = []
    yield part


def stream_sentences(path: Path, format: str) -> Iterator[Sentence]:
    """A file's sentences, a part of it in memory at a time, unless it has props beside it."""
    if format in ("words", "conll2000") and _props_beside(path):
        yield from _read(path, format)[0].sentences
        return
    lines_before = 0
    for part in _parts(path):
        try:
            yield from _PARSERS[format](part, path)
        except InputError as error:
            raise InputError(path, error.line and error.line + lines_before, error.cause) from None
        lines_before += len(part)


def _column_files(folder: Path) -> Iterator[tuple[Path, str]]:
    for path in files_under(folder):
        is_twin = (
            "_skel" in path.name and path.with_name(path.name.replace("_skel", "_conll")).exists()
        )
        try:
            format = detect_format(path)
        except InputError as error:
            if "damaged" in error.cause:
                raise
            continue
        is_column_file = format != "text" and (format != "words" or _props_beside(path))
        if is_column_file and not is_twin:
            yield path, format


def read_any(path: Path | str) -> list[CorpusFile]:
    """One file in any known format, or every annotated file under a folder."""
    path = Path(path)
    found = list(_column_files(path)) if path.is_dir() else [(path, detect_format(path))]
    if not found:
        raise InputError(path, None, "no corpus file in a known column format")
    read = [_read(*file) for file in found]
    joined = {props for _, props in read}
    return [file for file, _ in read if file.path not in joined]
