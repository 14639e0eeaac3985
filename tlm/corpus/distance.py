"""How far a test text lies from a training text, ignoring case."""

from collections import Counter
from collections.abc import Iterable

from scipy.spatial.distance import jensenshannon

from tlm.corpus.sentence import Sentence


def word_counts(sentences: Iterable[Sentence]) -> Counter[str]:
    return Counter(word.lower() for sentence in sentences for word in sentence.words)


def distance(train: Counter[str], test: Counter[str]) -> dict[str, float]:
    """``unseen`` is the percentage of test tokens that training lacks.

    ``divergence`` is the Jensen-Shannon divergence of the two distributions, from 0 to 1 bit.
    """
    words = sorted(train | test)
    unseen = 100 * sum(n for word, n in test.items() if word not in train) / test.total()
    root = jensenshannon([train[w] for w in words], [test[w] for w in words], base=2)
    return {"unseen": unseen, "divergence": float(root) ** 2}
