"""CoNLL-2005, with its columns pasted into one file or its words in a file of their own."""

from collections.abc import Iterable
from pathlib import Path

from tlm.corpus.brackets import read_propositions
from tlm.corpus.columns import parse_blocks
from tlm.corpus.roles import long_spelling, respell
from tlm.corpus.sentence import Sentence


def parse_pasted(lines: Iterable[str], path: Path | str) -> list[Sentence]:
    """The word comes first, and the lemma is in the last column that holds no brackets."""
    sentences = []
    for block in parse_blocks(lines, path):
        plain = [n for n in range(1, block.width) if not any("*" in c for c in block.column(n))]
        if not plain:
            raise block.error(0, "no column of predicate lemmas")
        roles = range(plain[-1] + 1, block.width)
        propositions = read_propositions(block, block.column(plain[-1]), roles)
        sentences.append(Sentence(block.words(0), None, respell(propositions, long_spelling)))
    return sentences


def parse_words(lines: Iterable[str], path: Path | str) -> list[Sentence]:
    return [Sentence(block.words(0)) for block in parse_blocks(lines, path)]
