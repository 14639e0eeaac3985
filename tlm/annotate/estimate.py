"""How long annotating will take, from a short trial of each kind of work on this machine."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import cast

from tlm.annotate.crew import Crew
from tlm.annotate.labeller import Teacher
from tlm.corpus.sentence import Labelling, Text, gold_spans, text_of
from tlm.lm.finetune import count_updates
from tlm.lm.interface import LanguageModel
from tlm.lm.vectors import Vectors
from tlm.study import stages
from tlm.study.store import Stage, pending
from tlm.tasks.train import train_head

_TRIAL_SENTENCES = 96
_TRIAL_UPDATES = 2
# A head's forward pass and decoding, against a step of its training.
_LABELLING_SHARE = 0.4


def _seconds(work: Callable[[], object]) -> float:
    """Of the second time, since the first compiles kernels."""
    work()
    started = time.monotonic()
    work()
    return time.monotonic() - started


def _head_rate(teacher: Teacher, model: LanguageModel, task: Labelling) -> float:
    lesson = teacher.lesson(task)
    usable = [sentence for sentence in lesson.train if any(gold_spans([sentence], task))]
    # Training puts sentences of one length together, so the trial takes those of middling length.
    usable.sort(key=lambda sentence: len(sentence.words))
    sentences = usable[len(usable) // 2 :][:_TRIAL_SENTENCES]
    vectors = Vectors.blank(text_of(sentences), model.vector_shape)
    settings = lesson.settings.changed(epochs=1)
    took = _seconds(
        lambda: train_head(task, sentences, vectors, lambda _: 0, settings, 0, model.device)
    )
    return took / stages.training_work(task, sentences, settings).words


def _embedding_rate(teacher: Teacher, model: LanguageModel, documents: Text) -> float:
    # A lone sentence costs many times as much for each word, and most of the work is the source.
    text = [*documents, *text_of(teacher.source.train)]
    trial = random.Random(0).sample(text, min(len(text), _TRIAL_SENTENCES))
    return _seconds(lambda: model.embed(trial)) / sum(map(len, trial))


def _finetuning_rate(teacher: Teacher, model: LanguageModel, documents: Text) -> float:
    settings = teacher.profile.finetuning_for(teacher.base.pretrained.kind).changed(epochs=1)
    trial = random.Random(0).sample(documents, min(len(documents), 8 * _TRIAL_SENTENCES))
    took = _seconds(lambda: model.finetune(trial, settings, updates=_TRIAL_UPDATES))
    return took / _TRIAL_UPDATES * count_updates(model, trial, settings) / sum(map(len, trial))


def estimate(
    teacher: Teacher,
    wanted: Iterable[Stage],
    documents: Text,
    words_to_label: int,
    voters: int = 1,
    crew: Crew | None = None,
) -> dict[str, float]:
    """Seconds for each kind of work that is left."""
    words: Counter[str] = Counter()
    for stage in pending(wanted):
        words.update(dict([stage.work]) if stage.work else {})
    model = teacher.base.load()
    rates = {"embed": _embedding_rate(teacher, model, documents)}
    for task in {*teacher.tasks, *words.keys() & {"predicate"}}:
        rates[task] = _head_rate(teacher, model, cast(Labelling, task))
    if "finetune" in words:
        rates["finetune"] = _finetuning_rate(teacher, model, documents)
    source_words = sum(len(sentence.words) for sentence in teacher.source.train)
    heads = voters * sum(
        rates[task]
        * stages.training_work(task, lesson.train, lesson.settings.changed(epochs=1)).words
        for task, lesson in ((task, teacher.lesson(task)) for task in teacher.tasks)
    )
    if crew and crew.size > 1:
        with crew.as_a_member():
            for task in words.keys() - {"embed", "finetune"}:
                rates[task] = _head_rate(teacher, model, cast(Labelling, task)) / crew.size
    seconds = {kind: count * rates[kind] for kind, count in words.items()}
    return {
        "fine-tuning": seconds.pop("finetune", 0.0),
        "training": sum(seconds.values()),
        "labelling": words_to_label * (rates["embed"] + _LABELLING_SHARE * heads / source_words),
    }
