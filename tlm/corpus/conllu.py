"""CoNLL-U, of which tlm needs only the words."""

import re
from collections.abc import Iterable
from pathlib import Path

from tlm.corpus.columns import parse_blocks, split_fields
from tlm.corpus.sentence import Sentence

_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")


def split_conllu(line: str) -> list[str] | None:
    """A word's ten fields, or None for a comment, a range or an empty node."""
    line = line.strip(" \t")
    fields = re.split(r" *\t[ \t]*", line) if "\t" in line else split_fields(line)
    return None if line.startswith("#") or _RANGE_OR_EMPTY_NODE.fullmatch(fields[0]) else fields


def parse_conllu(lines: Iterable[str], path: Path | str) -> list[Sentence]:
    sentences = []
    for block in parse_blocks(lines, path, split_conllu):
        block.require_width(10, "CoNLL-U")
        for row, word_id in enumerate(block.column(0)):
            if word_id != str(row + 1):
                raise block.error(row, f"word id {word_id!r} where {row + 1} was expected")
        sentences.append(Sentence(block.words(1)))
    return sentences
