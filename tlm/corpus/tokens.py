"""Splitting raw English into sentences and words, with spaCy's rules. No model is downloaded."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from tlm.errors import TlmError

Extent = tuple[int, int]
_MOST_WORDS_REMEMBERED = 100_000


@cache
def _spacy() -> Any:
    try:
        import spacy
    except ImportError:
        raise TlmError("tokenising raw text needs spaCy: pip install spacy") from None
    pipeline = spacy.blank("en")
    pipeline.add_pipe("sentencizer")
    return pipeline


def token_extents(text: str, split_hyphens: bool) -> Iterator[list[Extent]]:
    """For each sentence, where its words start and end. All but white space is in some word."""
    # spaCy keeps every word that it has seen.
    if len(_spacy().vocab) > _MOST_WORDS_REMEMBERED:
        _spacy.cache_clear()
    for sentence in _spacy()(text).sents:
        words: list[Extent] = []
        for token in (token for token in sentence if not token.is_space):
            start, end = token.idx, token.idx + len(token)
            is_touching = bool(words) and words[-1][1] == start
            if is_touching and not split_hyphens and "-" in (token.text, text[start - 1]):
                start, _ = words.pop()
            words.append((start, end))
        if words:
            yield words
