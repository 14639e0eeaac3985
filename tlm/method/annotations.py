"""A labelled sentence as users get it: a dictionary whose spans have offsets into their text."""

import itertools
import reprlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from tlm.corpus import limits
from tlm.corpus.segment import Extent, Segment, as_read, segment
from tlm.corpus.sentence import Span, Words, unescape
from tlm.errors import TlmError
from tlm.method.highlight import for_notebook
from tlm.registry import TASKS

WORDS_IN_A_PART = 10_000
Item = TypeVar("Item")
Annotation = dict[str, Any]
# One sentence's answers for each task: under each predicate's position, or else under None.
Labels = Mapping[str, Mapping[int | None, Any]]


class ShownSentence(dict):
    """An annotation, which a notebook shows highlighted."""

    def _repr_html_(self) -> str:
        return for_notebook([self])


class ShownList(list):
    """Annotations, or lists of them, which a notebook shows highlighted."""

    def _repr_html_(self) -> str:
        return for_notebook([one for item in self for one in as_sentences(item)])


def as_sentences(result: Annotation | list[Annotation]) -> list[Annotation]:
    """A text's result is its sentences, and that of a list of words is one sentence."""
    return result if isinstance(result, list) else [result]


def words_for_models(words: Words) -> tuple[str, ...]:
    return tuple(as_read(unescape(word)) for word in words)


def sentences_of(given: str | Words, split_hyphens: bool) -> list[Segment]:
    """Those of a text. Words are one sentence, whose text has a space between two of them."""
    if isinstance(given, str):
        found = list(segment(given.split("\n"), split_hyphens, "auto"))
    elif isinstance(given, Collection) and all(isinstance(word, str) for word in given):
        starts = itertools.accumulate((len(word) + 1 for word in given), initial=0)
        tokens = [(at, at + len(word)) for word, at in zip(given, starts, strict=False)]
        found = [Segment(1, 0, " ".join(given), tokens)]
    else:
        raise TlmError(f"expected a text or a list of words, but got {reprlib.repr(given)}")
    if any(len(sentence.tokens) > limits.SENTENCE_WORDS for sentence in found):
        raise TlmError(f"a sentence has over {limits.SENTENCE_WORDS:,} words: break it up")
    return found


def in_parts(
    sentences: Iterable[Item], size: Callable[[Item], int], most: int = 0
) -> Iterator[list[Item]]:
    """So that the vectors of only one part are in memory at a time."""
    part, words = [], 0
    for sentence in sentences:
        part.append(sentence)
        if (words := words + size(sentence)) >= (most or WORDS_IN_A_PART):
            yield part
            part, words = [], 0
    if part:
        yield part


def annotation(start: int, text: str, tokens: Sequence[Extent], labels: Labels) -> Annotation:
    """The sentence `text` lies at `start` in its document, and its `tokens` count from there."""

    def spans(task: str, at: int | None) -> Iterator[dict[str, Any]]:
        for (first, last, label), confidence in zip(*labels[task][at], strict=True):
            begins, ends = tokens[first][0], tokens[last][1]
            span = {"label": label, "start": start + begins, "end": start + ends}
            span |= {"text": text[begins:ends], "confidence": round(confidence, 4)}
            asking = (TASKS[other] for other in labels if TASKS[other].needs == task)
            yield span | {other.annotated_as: list(spans(other.name, first)) for other in asking}

    written = {"start": start, "end": start + len(text), "text": text}
    written["tokens"] = [[start + first, start + last] for first, last in tokens]
    whole = (TASKS[name] for name in labels if not TASKS[name].needs)
    return written | {task.annotated_as: list(spans(task.name, None)) for task in whole}


def words_of(one: Annotation) -> list[str]:
    return [one["text"][start - one["start"] : end - one["start"]] for start, end in one["tokens"]]


def in_words(one: Annotation, spans: Iterable[dict[str, Any]]) -> tuple[Span, ...]:
    """Spans of the annotation, as positions of words."""
    firsts, lasts = (
        {at: n for n, at in enumerate(side)} for side in zip(*one["tokens"], strict=True)
    )
    return tuple(Span(firsts[span["start"]], lasts[span["end"]], span["label"]) for span in spans)


def spans_of(one: Annotation) -> Iterator[dict[str, Any]]:
    """Its spans of every task, each before any that belong to it."""
    for task in TASKS.values():
        for span in one.get(task.annotated_as, []):
            yield from [span, *spans_of(span)]
