"""The two spellings of PropBank roles: ``A0`` and ``AM-TMP``, or ``ARG0`` and ``ARGM-TMP``."""

import re
from collections.abc import Callable, Iterable

from tlm.corpus.sentence import Proposition

CORE_ROLES = frozenset(f"ARG{n}" for n in range(6))
_SHORT_SPELLING = re.compile(r"^((?:[CR]-)*)A(?=[0-9AM](?:-|$))")


def long_spelling(role: str) -> str:
    return _SHORT_SPELLING.sub(r"\1ARG", role)


def respell(
    propositions: Iterable[Proposition], spelling: Callable[[str], str]
) -> tuple[Proposition, ...]:
    return tuple(
        p._replace(arguments=tuple(a._replace(label=spelling(a.label)) for a in p.arguments))
        for p in propositions
    )
