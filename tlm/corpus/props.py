"""CoNLL-2005 props files: a column of predicate lemmas, then one bracket column for each."""

from dataclasses import replace
from pathlib import Path

from tlm.corpus.brackets import read_propositions
from tlm.corpus.columns import Block, pair_blocks, read_blocks
from tlm.corpus.roles import long_spelling, respell
from tlm.corpus.sentence import Proposition, Sentence


def parse_props(block: Block) -> tuple[Proposition, ...]:
    """A sentence's propositions, with the roles spelt as in the file."""
    return read_propositions(block, block.column(0), range(1, block.width))


def add_props(sentences: list[Sentence], words_path: Path, props_path: Path) -> list[Sentence]:
    """Add the roles in `props_path` to the sentences that were read from `words_path`."""
    pairs = pair_blocks(read_blocks(words_path), read_blocks(props_path), (words_path, props_path))
    return [
        replace(sentence, propositions=respell(parse_props(block), long_spelling))
        for (_, block), sentence in zip(list(pairs), sentences, strict=True)
    ]
