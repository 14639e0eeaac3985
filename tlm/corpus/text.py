"""Unlabelled text: one tokenised sentence to a line, as in the One Billion Word benchmark."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from tlm.corpus.columns import split_fields
from tlm.corpus.lines import read_lines
from tlm.corpus.sentence import Words
from tlm.files import atomic


def read_text(files: Iterable[Path]) -> Iterator[list[str]]:
    for path in files:
        yield from filter(None, map(split_fields, read_lines(path, any_size=True)))


def write_text(sentences: Iterable[Words], path: Path) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(words) + "\n" for words in sentences)
