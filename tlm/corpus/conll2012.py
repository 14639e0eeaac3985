"""CoNLL-2012 (OntoNotes): eleven fixed columns, one for each predicate, then coreference."""

from collections.abc import Iterable
from pathlib import Path

from tlm.corpus.brackets import read_propositions
from tlm.corpus.columns import parse_blocks, split_fields
from tlm.corpus.sentence import Sentence
from tlm.corpus.trees import chunks_from_tree

_WORD, _TAG, _TREE, _LEMMA, _FRAMESET, _ROLES = 3, 4, 5, 6, 7, 11


def _split(line: str) -> list[str]:
    fields = split_fields(line)
    return [] if fields[0] in ("#begin", "#end") else fields


def parse_conll2012(lines: Iterable[str], path: Path | str) -> list[Sentence]:
    sentences = []
    for block in parse_blocks(lines, path, _split):
        block.require_width(_ROLES + 1, "CoNLL-2012")
        # A lemma alone marks a word sense; it takes a frameset to mark a predicate.
        lemmas = [
            "-" if row[_FRAMESET] == "-" else row[_WORD if row[_LEMMA] == "-" else _LEMMA]
            for row in block.rows
        ]
        propositions = read_propositions(block, lemmas, range(_ROLES, block.width - 1))
        chunks = chunks_from_tree(block, _TAG, _TREE)
        sentences.append(Sentence(block.words(_WORD), chunks, propositions, block.rows[0][0]))
    return sentences
