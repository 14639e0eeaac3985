"""The labelled sentences that the heads learn from, and those that they are scored on."""

from pathlib import Path
from typing import get_args

from tlm.annotate.options import Options
from tlm.corpus.catalog import load_corpus
from tlm.corpus.corpus import POOLED, Domain
from tlm.corpus.detect import read_any
from tlm.corpus.sentence import Sentence, Task, gold_spans
from tlm.errors import InputError, TlmError

_NAMES_BEFORE_PATHS = ("ewt", "conll2000", "conll2005", "conll2012", "sample")
_ONE_HELD_OUT_IN = 10


def read_labelled(path: Path) -> list[Sentence]:
    sentences = [sentence for file in read_any(path) for sentence in file.sentences]
    if not any(any(gold_spans(sentences, task)) for task in get_args(Task)):
        raise InputError(path, None, "no chunk or role is labelled here")
    if not any(word for sentence in sentences for word in sentence.words):
        raise InputError(path, None, "a props file has no words: name the file beside it that has")
    return sentences


def _load(options: Options) -> Domain:
    path = Path(options.corpus).expanduser()
    is_loose = path.exists() and not any(path.glob("*/train.txt*"))
    if options.corpus in _NAMES_BEFORE_PATHS or not is_loose:
        return load_corpus(options.corpus, options.split).domain(options.source)
    if options.source != POOLED:
        raise TlmError(f"{path} has no domains, so there is no source {options.source!r} to choose")
    sentences = read_labelled(path)
    kept = len(sentences) - max(1, len(sentences) // _ONE_HELD_OUT_IN)
    return Domain(sentences[:kept], sentences[kept:], [])


def load_source(options: Options) -> tuple[Domain, list[Task]]:
    """The corpus without its test set, and the tasks to do."""
    train, dev, _ = options.params().resolved_profile().part_of(_load(options))
    usable = [t for t in get_args(Task) if any(gold_spans(train, t)) and any(gold_spans(dev, t))]
    for task in options.tasks or usable or ["chunk"]:
        if task not in usable:
            raise TlmError(f"{options.corpus} has too few labels to train and check {task!r} on")
    return Domain(train, dev, []), [t for t in usable if t in (options.tasks or usable)]
