"""Each long stage's work, and a short trial that says how fast this machine does that kind."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import torch

from tlm.corpus.sentence import Sentence, Text, text_of
from tlm.lm import cpu
from tlm.lm.catalog import Identity
from tlm.lm.finetune import count_updates
from tlm.lm.settings import FineTuning
from tlm.lm.vectors import LiveVectors, Vectors
from tlm.method.inputs import Labelled, Model, Unlabelled
from tlm.pipeline.cost import Work, timed
from tlm.progress import silenced
from tlm.tasks.settings import HeadSettings
from tlm.tasks.train import Reading, train_head

FINE_TUNING, EMBEDDING, TRAINING = "fine-tuning", "embedding", "training"
_SENTENCES = 96
_UPDATES = 2
# A head's forward pass and decoding, against a step of its training.
_LABELLING_SHARE = 0.4


def seconds(work: Work, threads: int | None = None) -> float:
    """On so many threads, or else on the caller's."""
    threads = threads or torch.get_num_threads()
    with cpu.threads(threads), silenced():
        return work.seconds(threads)


def _sample(text: Text, size: int) -> Text:
    return random.Random(0).sample(text, min(len(text), size))


def _middling(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Training puts sentences of one length together, so a trial takes some of middling length."""
    ordered = sorted(sentences, key=lambda sentence: len(sentence.words))
    return ordered[len(ordered) // 2 :][:_SENTENCES]


def _pretrained(model: Model) -> Model:
    return replace(model, finetuning=None)


@cache
def _vector_shape(lm: Identity) -> tuple[int, int]:
    return lm.load("cpu").vector_shape


def finetuning(base: Model, text: Text, settings: FineTuning) -> Work:
    once = settings.changed(epochs=1)

    def trial() -> float:
        lm, part = base.load(), _sample(text, 8 * _SENTENCES)
        took = timed(lambda: lm.finetune(part, once, updates=_UPDATES))
        return took / _UPDATES * count_updates(lm, part, once) / sum(map(len, part))

    kind = FINE_TUNING, base.pretrained, base.device_name, once
    return Work(FINE_TUNING, kind, settings.epochs * sum(map(len, text)), trial)


def embedding(model: Model, words: Unlabelled) -> Work:
    def trial() -> float:
        lm, part = _pretrained(model).load(), _sample(words.text, _SENTENCES)
        return timed(lambda: lm.embed(part)) / max(1, sum(map(len, part)))

    # A few sentences cost many times as much for each word, and so are a kind of their own.
    kind = EMBEDDING, model.pretrained, model.device_name, min(len(words.text), _SENTENCES)
    return Work(EMBEDDING, kind, words.words, trial)


def training(
    model: Model, labelled: Labelled, settings: HeadSettings, reading: Reading | None = None
) -> Work:
    task = labelled.task
    once = settings.changed(epochs=1, learning_rate=1e-3, halve_after=1, halve_every=1)

    def trial() -> float:
        part = _middling([one for one in labelled.sentences if any(task.answers(one).values())])
        features = (
            LiveVectors(_pretrained(model).load(), text_of(part))
            if settings.encoder_rate
            else Vectors.blank(text_of(part), _vector_shape(model.pretrained))
        )
        read = reading and reading._replace(text=_sample(reading.text, _SENTENCES))
        rest = once, 0, model.device, read
        took = timed(lambda: train_head(task.name, part, features, lambda _: 0, *rest))
        return took / Labelled(task, part).words

    kind = task.name, model.pretrained, model.device_name, once
    return Work(TRAINING, kind, settings.epochs * labelled.words, trial)


def labelling(model: Model, heads: Sequence[tuple[Labelled, HeadSettings]]) -> float:
    """The seconds for each word of a text like the one that `heads` learn from."""
    text = heads[0][0].unlabelled
    epochs = sum(seconds(training(model, *head)) / head[1].epochs for head in heads)
    return (seconds(embedding(model, text)) + _LABELLING_SHARE * epochs) / text.words
