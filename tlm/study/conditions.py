"""Conditions: which text the language model is fine-tuned on, and how the heads are made."""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeVar, cast

from tlm.corpus.corpus import Domain
from tlm.corpus.sentence import Sentence, Text, text_of
from tlm.errors import TlmError

Condition = Literal[
    "base", "T", "CU", "U", "U+T", "T+S",
    "base-warm", "T-warm", "T+S-warm",
    "base-vote", "T-vote", "T+S-vote",
    "base-self", "T-self", "T+S-self",
]  # fmt: skip
# Conditions that the paper compares get the same number of updates, so only their text differs.
PACED_BY: dict[Condition, Condition] = {"CU": "T", "U": "U+T"}
NEED_TARGET_TRAINING_TEXT = ("CU", "U", "U+T")
Item = TypeVar("Item")


class Parts(NamedTuple):
    """`heads` is ``new``, ``warm``, ``vote`` or ``self``."""

    text: Condition
    heads: str

    @property
    def condition(self) -> Condition:
        return self.text if self.heads == "new" else cast(Condition, f"{self.text}-{self.heads}")


def parts_of(condition: Condition) -> Parts:
    text, _, heads = condition.partition("-")
    return Parts(cast(Condition, text), heads or "new")


def control_of(condition: Condition) -> Condition:
    """The condition with as many heads and steps that never sees the target's text."""
    heads = parts_of(condition).heads
    controls: dict[str, Condition] = {"new": "base", "warm": "base-warm"}
    return controls.get(heads, "base-vote")


def finetuning_text(
    condition: Condition, target: Domain, seed: int, source: Sequence[Sentence] = ()
) -> Text:
    """Only ``T+S`` needs the `source`'s training sentences."""
    condition = parts_of(condition).text
    if condition == "CU":
        return text_of(_sample_documents(target.train, len(target.test), seed))
    if condition == "T+S":
        words = sum(len(sentence.words) for sentence in target.test)
        return text_of([*target.test, *_sample_words(source, words, seed)])
    parts = {"base": [], "T": target.test, "U": target.train, "U+T": target.train + target.test}
    return text_of(parts[condition])


def _sample_documents(sentences: list[Sentence], size: int, seed: int) -> list[Sentence]:
    """Whole documents, the last trimmed. A sentence of no named document is one by itself."""
    if len(sentences) < size:
        raise TlmError(f"CU needs {size} target training sentences, but there are {len(sentences)}")
    runs = itertools.groupby(enumerate(sentences), lambda pair: pair[1].document or pair[0])
    documents = [[sentence for _, sentence in run] for _, run in runs]
    random.Random(seed).shuffle(documents)
    return [sentence for document in documents for sentence in document][:size]


def _sample_words(sentences: Sequence[Sentence], words: int, seed: int) -> Iterator[Sentence]:
    """Random sentences until they have so many words, or there is none left."""
    if not sentences:
        raise TlmError("T+S needs the source's training sentences")
    for sentence in random.Random(seed).sample(sentences, len(sentences)):
        yield sentence
        if (words := words - len(sentence.words)) <= 0:
            break


def evenly_spread(items: Sequence[Item], most: int) -> list[Item]:
    size = min(most, len(items))
    return [items[n * len(items) // size] for n in range(size)]


def evenly_sampled(text: Text, words: int) -> Text:
    """Sentences spread over `text`, with about so many words in all."""
    return text[:: max(1, round(sum(map(len, text)) / words))]
