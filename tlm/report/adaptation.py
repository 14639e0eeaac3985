"""What a language model knows about words, and what fine-tuning changed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tlm.corpus.sentence import Text, Words
from tlm.lm.interface import LanguageModel

OCCURRENCES = ("1", "2-3", "4-9", "10-49", "50+")


def _tokens(text: Text) -> pd.DataFrame:
    frame = pd.DataFrame({"word": [word for words in text for word in words]})
    times = frame.groupby("word")["word"].transform("size")
    return frame.assign(occurrences=pd.cut(times, [0, 1, 3, 9, 49, np.inf], labels=OCCURRENCES))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)


def word_gains(
    text: Text, before: Sequence[np.ndarray], after: Sequence[np.ndarray]
) -> pd.DataFrame:
    """The loss that each word shed, from two results of ``word_losses(text)``."""
    tokens = _tokens(text).assign(before=np.concatenate(before), after=np.concatenate(after))
    words = tokens.groupby("word", as_index=False).agg(
        count=("before", "size"), before=("before", "mean"), after=("after", "mean")
    )
    words["gain"] = words["before"] - words["after"]
    words["total gain"] = words["count"] * words["gain"]
    return words


def vector_shifts(
    text: Text, before: Sequence[np.ndarray], after: Sequence[np.ndarray]
) -> pd.DataFrame:
    """The cosine distance that each token moved in each layer, from two of ``embed(text)``."""
    cosines = [(_unit(old) * _unit(new)).sum(-1) for old, new in zip(before, after, strict=True)]
    by_layer = 1 - np.concatenate(cosines).T
    tokens = _tokens(text)
    return pd.concat(
        [tokens.assign(layer=str(n), shift=shifts) for n, shifts in enumerate(by_layer, 1)],
        ignore_index=True,
    )


def part_sizes(model: LanguageModel) -> dict[str, int]:
    sizes = {
        name: sum(p.numel() for p in part.parameters()) for name, part in model.named_children()
    }
    return {name: size for name, size in sizes.items() if size}


def nearest_words(model: LanguageModel, words: Words, among: Words, limit: int = 5) -> pd.DataFrame:
    """Neighbours by the lowest layer's vectors, each word read as a sentence by itself."""
    vectors = _unit(np.stack([v[0, 0] for v in model.embed([[w] for w in [*words, *among]])]))
    rows = []
    for word, vector in zip(words, vectors, strict=False):
        ranked = (among[n] for n in np.argsort(-vectors[len(words) :] @ vector))
        rows.append({"word": word, "nearest": ", ".join([w for w in ranked if w != word][:limit])})
    return pd.DataFrame(rows)
