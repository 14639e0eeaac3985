"""Where a job's labeller comes from: it is trained anew, or loaded and perhaps adapted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tlm.annotate.options import TRAINING, Options
from tlm.corpus.corpus import POOLED
from tlm.corpus.lines import files_under
from tlm.corpus.segment import encodable, splits_hyphens
from tlm.corpus.sentence import Sentence, Text
from tlm.files import digest_files
from tlm.method import planning
from tlm.method.description import READY, Description
from tlm.method.labeller import Labeller
from tlm.method.method import Method
from tlm.method.options import Training
from tlm.pipeline import disk
from tlm.pipeline.store import Stage
from tlm.registry import CONDITIONS, TASKS


@dataclass(frozen=True)
class Making:
    """A `method` to carry out, a labeller to `start` from, or both.

    `labels` are those of each task, and `account` says in words how the labeller came to be.
    `checked` are sentences of the labelled corpus on which to score it.
    """

    labels: dict[str, set[str]]
    account: str
    method: Method | None = None
    start: Labeller | None = None
    fingerprint: str = ""
    checked: Sequence[Sentence] = ()

    @property
    def tasks(self) -> list[str]:
        return list(self.labels)

    @cached_property
    def votes(self) -> list[list[Stage]]:
        """Each task's heads that are to be trained."""
        return [self.method.heads(task) for task in self.tasks] if self.method else []

    @property
    def control(self) -> "Making | None":
        """With as many heads and steps, and no adapting."""
        if not self.method:
            return None
        condition = CONDITIONS[self.method.condition.control]
        return replace(self, method=replace(self.method, condition=condition))

    def labeller(self) -> Labeller:
        if self.start:
            return self.start.continued_by(self.method) if self.method else self.start
        assert self.method
        return Labeller.made_by(self.method, self.tasks)


class Trained:
    def __init__(self, options: Options) -> None:
        self.options = self.training = options
        self.source, self.tasks = planning.labelled_source(options)
        self.splits_hyphens = splits_hyphens(self.source.train)

    def making(self, text: Text) -> Making:
        options, train = self.options, self.source.train
        method = planning.plan(options, self.source, text, disk.private_root())
        account = (
            f"{options.lm} under the condition {options.condition}, with heads trained on "
            f"{len(train):,} sentences of {_corpus_of(options)}"
        )
        labels = {task: TASKS[task].labels(train) for task in self.tasks}
        return Making(labels, account, method, checked=_checked(method, self.tasks[0]))


class Loaded:
    """The models are read only in `making`, so that a bad document is found first."""

    def __init__(self, options: Options, folder: Path) -> None:
        self.options, self.folder = options, folder
        stored, self.training = Description.in_folder(folder), None
        self.splits_hyphens = stored.splits_hyphens
        if options.adapt:
            given = options.given(*Training.model_fields.keys() - {"tasks"})
            self.training = planning.adapting_options(stored.recipe, given)

    def making(self, text: Text) -> Making:
        start, chosen = Labeller.load(self.folder, self.options.device), self.training
        start = start.only(self.options.tasks or start.tasks)
        made = Making(
            start.labels,
            "the ready labeller"
            if self.folder == READY
            else f"the labeller {self.options.labeller}",
            start=start,
            fingerprint=digest_files(files_under(self.folder)),
        )
        if not chosen:
            return made
        method, source = start.adapting(self.folder, chosen, text, disk.private_root())
        learnt = f"the labels of {_corpus_of(chosen)}" if source else "its own answers"
        return replace(
            made,
            account=f"{made.account}, adapted under the condition {chosen.condition} with {learnt}",
            method=method,
            checked=_checked(method, made.tasks[0]) if source else (),
        )


def maker_for(options: Options) -> Trained | Loaded:
    return Loaded(options, folder) if (folder := options.saved) else Trained(options)


def options_in_force(maker: Trained | Loaded) -> dict[str, Any]:
    """For the summary. A default of training that the job did not use is left out."""
    values = maker.options.model_dump(mode="json")
    if isinstance(maker, Loaded):
        values = {name: value for name, value in values.items() if name not in TRAINING}
        if own := maker.training:
            used = TRAINING & {*own.model_fields_set, "seed", "adapt_words"}
            values |= own.model_dump(mode="json", include=used)
    return {name: encodable(v) if isinstance(v, str) else v for name, v in values.items()}


def _corpus_of(options: Training) -> str:
    return options.corpus + ("" if options.source == POOLED else f" ({options.source})")


def _checked(method: Method, task: str) -> Sequence[Sentence]:
    return method.source.labelled(TASKS[task], method.profile.continuation.sentences)[1].sentences
