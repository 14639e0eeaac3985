"""What a user may choose about the method, and the labelled data that those choices name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from tlm.corpus.catalog import load_corpus
from tlm.corpus.corpus import POOLED, Corpus, Domain, Split
from tlm.corpus.sentence import Sentence, Spans
from tlm.corpus.tags import Columns
from tlm.errors import TlmError, unknown
from tlm.lm.catalog import DEFAULT_MASKED_LM
from tlm.method.profiles import Profile, load_profile
from tlm.registry import CONDITIONS, CORPORA, LM_KINDS, TASKS, Registry, load_plugin
from tlm.settings import Settings

GROUPS = ("head", "finetuning", "continuation", "sentences")


def as_list(value: Any, table: Registry | None = None) -> list[Any]:
    """``papermill -p`` can pass only a single value, so ``0,1,2`` is a list too."""
    if isinstance(value, str):
        value = [item.strip() for item in value.split(",")]
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, dict) else [value]
    for item in values:
        if table is not None and item not in table:
            raise unknown(table.kind, item, table)
    if len(set(map(str, values))) < len(values):
        raise ValueError("an item is repeated")
    return values


class ColumnChoice(Settings):
    """For the user's files with a word to a line. A column that is None is found by its looks."""

    word_column: str | int | None = None
    label_column: str | int | None = None

    @property
    def columns(self) -> Columns:
        return Columns(self.word_column, self.label_column)


class MethodSettings(ColumnChoice):
    """`head`, `finetuning`, `continuation` and `sentences` change settings of the `profile`.

    `labels` renames labels, and drops those that it maps to None. `plugins` are Python files of the
    user's that add tasks, corpora, conditions or kinds of language model.
    """

    # First, since the other values may name what these files add.
    plugins: tuple[str, ...] = ()
    lm: str = DEFAULT_MASKED_LM
    profile: str = "laptop"
    head: dict[str, Any] = Field(default_factory=dict)
    finetuning: dict[str, Any] = Field(default_factory=dict)
    continuation: dict[str, Any] = Field(default_factory=dict)
    sentences: dict[str, Any] = Field(default_factory=dict)
    labels: dict[str, str | None] = Field(default_factory=dict)
    device: str = "auto"

    @field_validator("plugins", mode="before")
    @classmethod
    def _load(cls, value: Any) -> list[str]:
        paths = list(map(str, as_list(value)))
        for path in paths:
            load_plugin(path)
        return paths

    @field_validator(
        "corpus", "target_corpus", "lm", "extra_text", mode="before", check_fields=False
    )
    @classmethod
    def _path_as_name(cls, value: Any) -> Any:
        return str(value) if isinstance(value, Path) else value

    @model_validator(mode="after")
    def _check_the_changes(self) -> Self:
        self.resolved_profile().finetuning_for(next(iter(LM_KINDS)))
        return self

    def resolved_profile(self) -> Profile:
        profile = load_profile(self.profile)
        return profile.changed(
            heads={task: head.changed(**self.head) for task, head in profile.heads.items()},
            finetuning=profile.finetuning | self.finetuning,
            continuation=profile.continuation.changed(**self.continuation),
            sentences={**profile.sentences, **self.sentences},
        )

    def domain(self, corpus: Corpus, name: str) -> Domain:
        """The part of a domain that the profile uses, with the labels renamed."""
        is_pooled = name == POOLED and name not in corpus.domains
        domains = list(corpus.domains.values()) if is_pooled else [corpus.domain(name)]
        parts = self.resolved_profile().part_of(domains)
        return Domain(*(relabelled(part, self.labels) for part in parts))


class Training(MethodSettings):
    """How a labeller is trained. `corpus` and `source` name the labelled data.

    With no `tasks`, it does all that the data has labels for. Of more than `adapt_words` words, an
    even sample adapts the models.
    """

    corpus: str = "ewt"
    split: Split = "official"
    source: str = POOLED
    tasks: tuple[str, ...] | None = Field(default=None, min_length=1)
    condition: str = "T-self"
    seed: NonNegativeInt = 0
    adapt_words: PositiveInt = 100_000

    @field_validator("tasks", mode="before")
    @classmethod
    def _as_tasks(cls, value: Any) -> list[str] | None:
        return None if value is None else as_list(value, TASKS)

    @field_validator("condition", mode="before")
    @classmethod
    def _needs_only_the_documents(cls, name: Any) -> Any:
        if CONDITIONS[name].needs_spare:
            raise TlmError(f"{name} needs other text of the documents' domain, and there is none")
        return name

    def labelled_data(self) -> tuple[Domain, list[str]]:
        """The source without its test set, and the tasks to do, each after any that it needs."""
        corpus = load_corpus(self.corpus, self.split, self.columns)
        train, dev, _ = self.domain(corpus, self.source)
        usable = [name for name, task in TASKS.items() if task.labels(train) and task.labels(dev)]
        for name in self.tasks or usable or [next(iter(TASKS))]:
            if name not in usable:
                cause = f"{self.corpus} has too few labels to train and check {name!r} on"
                others = [n for n, own in CORPORA.items() if name in own.tasks and n != self.corpus]
                raise TlmError(cause + "".join(f"; the corpus {n!r} has some" for n in others[:1]))
        return Domain(train, dev, []), with_needed(self.tasks or _distinct(usable, train))


def with_needed(tasks: Sequence[str]) -> list[str]:
    """The tasks, each after any that it needs."""
    ordered = (step for name in TASKS if name in tasks for step in (TASKS[name].needs, name))
    return list(dict.fromkeys(filter(None, ordered)))


def _distinct(tasks: Iterable[str], sentences: Sequence[Sentence]) -> list[str]:
    """A file's only column of tags may serve two tasks, and one of them is enough."""
    golds = {name: TASKS[name].gold_spans(sentences) for name in tasks}
    return [
        name for name, gold in golds.items() if name == next(n for n in golds if golds[n] == gold)
    ]


def relabelled(sentences: list[Sentence], names: Mapping[str, str | None]) -> list[Sentence]:
    def renamed(spans: Spans) -> Spans:
        pairs = ((span, names.get(span.label, span.label)) for span in spans)
        return tuple(span._replace(label=label) for span, label in pairs if label)

    def changed(one: Sentence) -> Sentence:
        roles = tuple(p._replace(arguments=renamed(p.arguments)) for p in one.propositions)
        layers = {name: renamed(spans) for name, spans in one.layers.items()}
        chunks = one.chunks and renamed(one.chunks)
        return replace(one, chunks=chunks, propositions=roles, layers=layers)

    return list(map(changed, sentences)) if names else sentences
