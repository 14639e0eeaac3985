"""From a user's options to the method that trains a labeller, or adapts one."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tlm.corpus.sentence import Sentence, Text, text_of
from tlm.errors import TlmError
from tlm.lm.catalog import identify
from tlm.method import stages
from tlm.method.conditions import Texts
from tlm.method.description import LM, Recipe, head_folders
from tlm.method.inputs import Model, Source
from tlm.method.method import Method
from tlm.method.options import Training
from tlm.pipeline import disk
from tlm.registry import CONDITIONS, CORPORA, TASKS

if TYPE_CHECKING:
    from tlm.method.labeller import Labeller

_KEPT = {"lm", "profile", "head"}


def plan(options: Training, source: Source, documents: Text, private: Path) -> Method:
    """The method that `options` choose, for these labels and this target."""
    base = Model(identify(options.lm), options.device)
    target = Texts(documents, source=text_of(source.train))
    profile, condition = options.resolved_profile(), CONDITIONS[options.condition]
    return Method(base, source, target, profile, condition, options.seed, private)


def labelled_source(options: Training) -> tuple[Source, list[str]]:
    """With the tasks to do. Heads that learn from a user's own files are private to that user."""
    (train, dev, _), tasks = options.labelled_data()
    return Source(train, dev, None if options.corpus in CORPORA else disk.private_root()), tasks


def adapting_options(recipe: Recipe, given: dict[str, Any]) -> Training:
    """The options that a user has `given`, and for the rest a labeller's own `recipe`."""
    defaults: dict[Any, Any] = {"condition": "T-warm", **recipe}
    chosen = Training(**defaults | given)
    if refused := given.keys() & _KEPT:
        raise TlmError(f"adapting keeps a labeller's {min(refused)}; train another to change it")
    if not CONDITIONS[chosen.condition].heads.are_continued:
        raise TlmError("adapting continues the heads: choose a condition such as T-warm")
    return chosen


def _adapting_source(labeller: Labeller, options: Training) -> Source | None:
    """The labels that the heads go on training with, if there are any."""
    if "corpus" not in options.model_fields_set:
        return labeller.source
    return labelled_source(options.changed(tasks=labeller.tasks))[0]


def _own_answers(labeller: Labeller, text: Text, private: Path) -> Source:
    sentences = []
    for words, labels in zip(text, labeller.label(text), strict=True):
        sentence = Sentence(tuple(words))
        for task, answers in labels.items():
            spans = {at: answer.spans for at, answer in answers.items()}
            sentence = TASKS[task].with_answers(sentence, spans)
        sentences.append(sentence)
    return Source(sentences, sentences, private)


def plan_adapting(
    labeller: Labeller, saved: Path, options: Training, text: Text, private: Path
) -> tuple[Method, Source | None]:
    """The method that fine-tunes the model of the labeller in `saved`, and continues its heads.

    With it comes the labelled corpus that they learn from, or None if they repeat their answers.
    """
    corpus = _adapting_source(labeller, options)
    source = corpus or _own_answers(labeller, text, private)
    for name, committee in labeller.heads.items():
        labels = TASKS[name].labels(source.train)
        if new := labels - set(committee.heads[0].labels):
            raise TlmError(f"the labeller never learnt the labels {', '.join(sorted(new))}")
        if not labels:
            raise TlmError(
                f"there are no {TASKS[name].plural} to go on training with; give more text"
            )
    profile = labeller.profile.changed(
        finetuning=labeller.profile.finetuning | options.finetuning,
        continuation=labeller.profile.continuation.changed(**options.continuation),
    )
    starts = {
        task: [stages.given(folder, private) for folder in folders]
        for task, folders in head_folders(saved).items()
    }
    method = plan(options.changed(lm=saved / LM), source, text, private)
    return replace(method, profile=profile, starts=starts), corpus
