"""Bracket columns, in which ``(A0*`` opens a span, ``*)`` closes one and ``*`` does neither."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tlm.corpus import limits
from tlm.corpus.columns import Block
from tlm.corpus.sentence import Proposition, Span

BRACKET_CELL = re.compile(r"((?:\([^()*]+)*)\*((?:[^()*]*\))*)")
_PREDICATE_LABELS = {"V", "C-V"}


class Bracket(NamedTuple):
    span: Span
    depth: int


def read_brackets(block: Block, column: int) -> list[Bracket]:
    """A column's brackets in the order that they close, so inner before outer."""
    closed = []
    stack: list[tuple[int, str]] = []
    for row, cell in enumerate(block.column(column)):
        if cell == "*":
            continue
        match = BRACKET_CELL.fullmatch(cell)
        if not match:
            raise block.error(row, f"column {column + 1}: {cell!r} is not like (A0*, * or *)")
        stack += [(row, label) for label in match[1].split("(")[1:]]
        if len(stack) > limits.BRACKET_DEPTH:
            cause = f"brackets nest more than {limits.BRACKET_DEPTH} deep"
            raise block.error(row, f"column {column + 1}: {cause}")
        for _ in range(match[2].count(")")):
            if not stack:
                raise block.error(row, f"column {column + 1}: ')' closes nothing")
            start, label = stack.pop()
            closed.append(Bracket(Span(start, row, label), len(stack)))
    if stack:
        start, label = stack[-1]
        raise block.error(start, f"column {column + 1}: '({label}' is never closed")
    return closed


def read_propositions(
    block: Block, lemmas: Sequence[str], columns: range
) -> tuple[Proposition, ...]:
    """Give each row whose lemma is not ``-`` the outermost brackets of the next column."""
    predicates = [row for row, lemma in enumerate(lemmas) if lemma != "-"]
    if not predicates and all(set(block.column(column)) == {"*"} for column in columns):
        return ()
    if len(predicates) != len(columns):
        raise block.error(0, f"{len(predicates)} predicates but {len(columns)} argument columns")
    return tuple(
        Proposition(
            row,
            lemmas[row],
            tuple(
                span
                for span, depth in read_brackets(block, column)
                if depth == 0 and span.label not in _PREDICATE_LABELS
            ),
        )
        for row, column in zip(predicates, columns, strict=True)
    )
