"""The PropBank release's columns: file, sentence, token, word, tag, tree, frame, roleset, roles."""

from collections.abc import Iterable
from pathlib import Path

from tlm.corpus.brackets import read_propositions
from tlm.corpus.columns import Block, parse_blocks
from tlm.corpus.sentence import Sentence
from tlm.corpus.trees import chunks_from_tree

_WORD, _TAG, _TREE, _ROLESET, _ROLES = 3, 4, 5, 7, 8


def propbank_sentence(block: Block, words: tuple[str, ...] | None = None) -> Sentence:
    """One sentence. A skeleton file masks its words, so they must be given."""
    block.require_width(_ROLES, "file, sentence, token, word, tag, tree, frame, roleset")
    words = words or block.words(_WORD)
    lemmas = [roleset.rsplit(".", 1)[0] for roleset in block.column(_ROLESET)]
    return Sentence(
        words,
        chunks_from_tree(block, _TAG, _TREE),
        read_propositions(block, lemmas, range(_ROLES, block.width)),
        document=block.rows[0][0],
    )


def parse_propbank(lines: Iterable[str], path: Path | str) -> list[Sentence]:
    return [propbank_sentence(block) for block in parse_blocks(lines, path)]
