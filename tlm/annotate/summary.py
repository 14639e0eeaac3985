"""``summary.json``: what was annotated, how, and how well."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tlm.errors import InputError

FORMAT = 1
_MOST_SKIPPED_SHOWN = 20


@dataclass(frozen=True)
class Summary:
    """`source_f1` is on development sentences of the labelled corpus.

    `gold` has a row for each measure on the user's labelled sentences. Its ``base`` is the control,
    with as many heads and steps as ``adapted``; a job that trains nothing has ``F1`` alone.
    `labeller` says how the labeller was made, and `advice` whether to adapt it.
    `read` says how each kind of file was read, and `skipped` what was not, where and why.
    """

    files: int
    sentences: int
    words: int
    tasks: list[str]
    options: dict[str, Any]
    notes: list[str]
    estimate: dict[str, float]
    source_f1: dict[str, float] = field(default_factory=dict)
    gold_sentences: int = 0
    gold: list[dict[str, Any]] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    skipped: list[dict[str, Any]] = field(default_factory=list)
    source_sentences: int = 0
    labeller: str = ""
    advice: list[str] = field(default_factory=list)

    @property
    def account(self) -> str:
        return (
            f"Files: {self.files:,}. Sentences: {self.sentences:,}. Words: {self.words:,}. "
            f"The labels are a model's: {self.labeller}."
        )

    @property
    def reading(self) -> list[str]:
        """`read` and the first of `skipped`, as lines."""
        lines = [f"Read {way}" for way in self.read]
        for one in self.skipped[:_MOST_SKIPPED_SHOWN]:
            lines.append(f"Skipped {InputError(one['file'], one['line'], one['cause'])}")
        if (more := len(self.skipped) - _MOST_SKIPPED_SHOWN) > 0:
            lines.append(f"Skipped {more:,} more, which summary.json and --json list.")
        return lines

    def tables(self) -> dict[str, pd.DataFrame]:
        covered = "; the 95% interval (low to high) and p cover the sentences, not the seed"
        gold = pd.DataFrame(self.gold)
        by_title = {
            "F1 on the labelled corpus's development sentences; expect less on other text": (
                pd.DataFrame(self.source_f1.items(), columns=["measure", "F1"])
            ),
            f"F1 on your {self.gold_sentences:,} labelled sentences{covered * ('p' in gold)}": gold,
        }
        return {title: frame for title, frame in by_title.items() if not frame.empty}

    def __str__(self) -> str:
        formats = {"p": "{:.4f}".format}
        tables = (
            f"{title}:\n{frame.to_string(index=False, formatters=formats, float_format='%.2f')}"
            for title, frame in self.tables().items()
        )
        parts = ["\n".join([self.account, *self.reading]), *tables, "\n".join(self.advice)]
        return "\n\n".join(filter(None, parts))
