"""From a user's options to the method that trains a labeller, or adapts one."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tlm.corpus.sentence import Text, text_of
from tlm.errors import TlmError
from tlm.lm.catalog import identify
from tlm.method import stages
from tlm.method.conditions import Texts
from tlm.method.description import LM, Description, Recipe
from tlm.method.inputs import Model, Source
from tlm.method.method import Method
from tlm.method.options import Training
from tlm.pipeline import disk
from tlm.registry import CONDITIONS, CORPORA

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


def plan_adapting(
    saved: Path, options: Training, source: Source, documents: Text, private: Path
) -> Method:
    """The method that fine-tunes the model of the labeller in `saved`, and continues its heads."""
    stored = Description.in_folder(saved)
    profile = stored.profile.changed(
        finetuning=stored.profile.finetuning | options.finetuning,
        continuation=stored.profile.continuation.changed(**options.continuation),
    )
    starts = {
        task: [stages.given(folder, private) for folder in folders]
        for task, folders in stored.head_folders(saved).items()
    }
    method = plan(options.changed(lm=saved / LM), source, documents, private)
    return replace(method, profile=profile, starts=starts)
