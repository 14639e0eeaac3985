"""The study's runs, and the settings in which the book reports them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from replication import paper
from tlm.corpus.ewt import DOMAINS as WEB_DOMAINS
from tlm.lm.catalog import DEFAULT_MASKED_LM
from tlm.study.ledger import Ledger
from tlm.study.run import Run

TASKS = ("chunk", "srl")
DOMAINS = {"ewt": WEB_DOMAINS, "conll2012": paper.DOMAINS}
_SHORT_NAMES = {"bilm": "BiLM", DEFAULT_MASKED_LM: "DistilBERT", "elmo-original": "ELMo"}
_HEADS = {"laptop": "", "encoder": ", trained", "recipe": ", recipe"}


class Setup(NamedTuple):
    """A language model, with the size of the heads on it."""

    lm: str
    profile: str

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(run.lm, run.profile)

    def __str__(self) -> str:
        name = _SHORT_NAMES.get(self.lm, self.lm.rsplit("/", 1)[-1])
        return name + _HEADS.get(self.profile, f", {self.profile} heads")


# A summary speaks of this one alone, so that it compares like with like.
MAIN = Setup(DEFAULT_MASKED_LM, "laptop")
SMALL = Setup("bilm", "laptop")
PLANNED = (SMALL, MAIN)


def study_runs(ledger: Ledger | None = None) -> list[Run]:
    """The current runs of the study, without their predicted spans."""
    return [run for run in (ledger or Ledger()).current(with_spans=False) if run.is_in_study]


def of_main(runs: Iterable[Run]) -> list[Run]:
    return [run for run in runs if Setup.of(run) == MAIN]


def setups(runs: Iterable[Run], planned: Sequence[Setup] = PLANNED) -> list[Setup]:
    """The planned ones, whether or not they were run, and then any other of `runs`."""
    return list(dict.fromkeys([*planned, *sorted(map(Setup.of, runs))]))


def in_a_row(items: Iterable[str], last_joined_by: str = "and") -> str:
    """As a list within a sentence: "a, b and c"."""
    *others, last = list(items) or [""]
    return f" {last_joined_by} ".join(filter(None, [", ".join(others), last]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
