"""Conditions: which text the language model is fine-tuned on."""

import itertools
import random
from typing import Literal

from tlm.corpus.corpus import Domain
from tlm.corpus.sentence import Sentence, Text, text_of
from tlm.errors import TlmError

Condition = Literal["base", "T", "CU", "U", "U+T"]
# Conditions that the paper compares get the same number of updates, so only their text differs.
PACED_BY: dict[Condition, Condition] = {"CU": "T", "U": "U+T"}


def finetuning_text(condition: Condition, target: Domain, seed: int) -> Text:
    if condition == "CU":
        return text_of(_sample_documents(target.train, len(target.test), seed))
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


def evenly_sampled(text: Text, words: int) -> Text:
    """Sentences spread over `text`, with about so many words in all."""
    return text[:: max(1, round(sum(map(len, text)) / words))]
