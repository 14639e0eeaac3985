"""Errors that a user can mend. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable
from pathlib import Path


class TlmError(Exception):
    """A problem with an input, a setting or the machine."""


class InputError(TlmError):
    """A fault in a file, reported as ``file:line: cause``."""

    def __init__(self, path: Path | str, line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path, self.line, self.cause = path, line, cause

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.cause}"


def unknown(kind: str, name: object, known: Iterable[str]) -> TlmError:
    """The error for a name that is not one of `known`, with the nearest that is."""
    choices = {choice.lower(): choice for choice in known}
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1)
    if nearest:
        return TlmError(f"unknown {kind} {name!r}; did you mean {choices[nearest[0]]!r}?")
    return TlmError(f"unknown {kind} {name!r}; choose from {', '.join(choices.values())}")
