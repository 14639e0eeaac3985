"""Chunks from phrase-structure trees, after Ponvert, Baldridge and Erk (2011)."""

import re

from tlm.corpus.brackets import read_brackets
from tlm.corpus.columns import Block
from tlm.corpus.sentence import Span, Spans

# Traces, punctuation (HYPH and NFP are the newer treebanks' tags for it) and currency signs.
_NOT_WORDS = {"-NONE-", ",", ".", ":", "``", "''", "-LRB-", "-RRB-", "HYPH", "NFP", "$", "#"}
_UNPARSED_TAGS = {"XX", "VERB"}
_ROOTS = {"TOP", "ROOT", "S1"}


def chunks_from_tree(block: Block, tag_column: int, tree_column: int) -> Spans | None:
    """The lowest constituents of two or more words, or None if the sentence has no tree.

    Punctuation is no word here, but it keeps its place in the sentence: a chunk runs from its
    first word to its last.
    """
    tags = block.column(tag_column)
    constituents = [
        span for span, _ in read_brackets(block, tree_column) if span.label not in _ROOTS
    ]
    if not constituents and set(tags) <= _UNPARSED_TAGS:
        return None
    chunks: list[Span] = []
    for start, end, label in constituents:
        words = [n for n in range(start, end + 1) if tags[n] not in _NOT_WORDS]
        holds_a_chunk = bool(chunks) and chunks[-1].start >= start
        if len(words) >= 2 and not holds_a_chunk:
            chunks.append(Span(words[0], words[-1], re.split("[-=]", label)[0]))
    return tuple(chunks)
