"""The CoNLL-2000 chunk format: the word first, a chunk tag last."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tlm.corpus.columns import Block, parse_blocks, read_blocks
from tlm.corpus.sentence import Sentence, Span, Spans

CHUNK_TAG = re.compile(r"O|[BIESLU](-.+)?")


def chunks_from_tags(block: Block, column: int) -> Spans:
    """Read one column of IOB1, IOB2, IOBES or BILOU tags."""
    spans: list[Span] = []
    is_open = False
    for position, tag in enumerate(block.column(column)):
        if not CHUNK_TAG.fullmatch(tag):
            raise block.error(position, f"{tag!r} is not a chunk tag such as B-NP, I-NP or O")
        prefix, _, label = tag.partition("-")
        if is_open and prefix in "IEL" and spans[-1].label == label:
            spans[-1] = spans[-1]._replace(end=position)
        elif prefix != "O":
            spans.append(Span(position, position, label))
        is_open = prefix in "BI"
    return tuple(spans)


def _of_one_width(blocks: Iterable[Block], least: int, layout: str) -> Iterator[Block]:
    width = None
    for block in blocks:
        block.require_width(least, layout)
        width = width or block.width
        block.require_rectangle(width)
        yield block


def parse_conll2000(lines: Iterable[str], path: Path | str) -> list[Sentence]:
    blocks = _of_one_width(parse_blocks(lines, path), 2, "word ... chunk tag")
    return [Sentence(block.words(0), chunks_from_tags(block, -1)) for block in blocks]


def read_chunk_predictions(path: Path | str) -> list[tuple[Spans, Spans]]:
    """Each sentence's gold and predicted chunks, from the last two columns."""
    blocks = _of_one_width(read_blocks(path), 2, "... gold tag, predicted tag")
    return [(chunks_from_tags(block, -2), chunks_from_tags(block, -1)) for block in blocks]
