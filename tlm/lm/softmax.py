"""A BiLM's output layer: a softmax over a vocabulary that can grow."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from tlm.corpus.sentence import Words

BEGIN, END, UNKNOWN = range(3)
RESERVED = 3
_SCORES_AT_ONCE = 2**23


def commonest_words(sentences: Iterable[Words], limit: int) -> list[str]:
    """Up to `limit` words, commonest first, in bounded memory."""
    counts: Counter[str] = Counter()
    room = max(1_000_000, 2 * limit)
    for words in sentences:
        counts.update(words)
        if len(counts) > 2 * room:
            counts = Counter(dict(counts.most_common(room)))
    return [word for word, _ in counts.most_common(limit)]


class WordSoftmax(nn.Module):
    """Rows are the sentence marks, the unknown word, `words` (commonest first), then `added`."""

    def __init__(self, width: int, words: Sequence[str], added: Sequence[str] = ()) -> None:
        super().__init__()
        self.words, self.added = list(words), list(added)
        self._index_words()
        size = RESERVED + len(self.words) + len(self.added)
        self.weight = nn.Parameter(torch.randn(size, width) * 0.5 / math.sqrt(width))
        # Zipf's law is a better first guess than a uniform distribution.
        self.bias = nn.Parameter(-torch.arange(2.0, size + 2).log())

    def _index_words(self) -> None:
        self._rows = {word: n for n, word in enumerate(self.words + self.added, RESERVED)}

    def rows(self, words: Words) -> list[int]:
        return [self._rows.get(word, UNKNOWN) for word in words]

    @torch.no_grad()
    def grow(self, sentences: Iterable[Words]) -> None:
        """Give each new word a share of the unknown word's probability, so no prediction moves.

        The shares follow the words' counts, and half stays with words that are still unknown.
        """
        counts = Counter(w for words in sentences for w in words if w not in self._rows)
        if not counts:
            return
        shares = self.bias.new_tensor(list(counts.values())) / (2 * counts.total())
        bias = torch.cat([self.bias, self.bias[UNKNOWN] + shares.log()])
        bias[UNKNOWN] -= math.log(2)
        copies = self.weight[UNKNOWN].expand(len(counts), -1)
        self.weight, self.bias = nn.Parameter(torch.cat([self.weight, copies])), nn.Parameter(bias)
        self.added += counts
        self._index_words()

    def fit(self, states: Tensor, targets: Tensor, epochs: int = 5) -> None:
        """Train this layer alone, on fixed states."""
        optimiser = torch.optim.Adam(self.parameters(), lr=3e-3)
        for _ in range(epochs):
            for batch in torch.randperm(len(targets), device=targets.device).split(256):
                self(states[batch], targets[batch], samples=2048).mean().backward()
                optimiser.step()
                optimiser.zero_grad()

    def forward(self, states: Tensor, targets: Tensor, samples: int | None = None) -> Tensor:
        """Each target's negative log-probability; with `samples`, an estimate from so many rows."""
        if samples and samples < len(self.bias):
            return self._sampled(states, targets, samples)
        logits = nn.functional.linear(states, self.weight, self.bias)
        return nn.functional.cross_entropy(logits, targets, reduction="none")

    def comparable(self, states: Tensor, targets: Tensor) -> Tensor:
        """Like `forward`, but added words count as unknown, as they did before growing."""
        rows = max(1, _SCORES_AT_ONCE // len(self.bias))
        blocks = zip(states.split(rows), targets.split(rows), strict=True)
        return torch.cat([self._comparable(*block) for block in blocks])

    def _comparable(self, states: Tensor, targets: Tensor) -> Tensor:
        first_added = RESERVED + len(self.words)
        scores = nn.functional.linear(states, self.weight, self.bias).log_softmax(-1)
        unknown = torch.logaddexp(scores[:, UNKNOWN], scores[:, first_added:].logsumexp(-1))
        known = scores.gather(1, targets[:, None])[:, 0]
        return -torch.where((targets == UNKNOWN) | (targets >= first_added), unknown, known)

    def _sampled(self, states: Tensor, targets: Tensor, samples: int) -> Tensor:
        """The commonest rows exactly, the rest by log-uniform importance sampling."""
        head, size, device = max(samples // 2, 1), len(self.bias), states.device
        drawn, spread = max(samples - head, 1), math.log(size / head)
        tail = (head * (torch.rand(drawn, device=device) * spread).exp()).long().clamp(max=size - 1)
        expected = drawn * torch.log1p(1 / tail) / spread
        rivals = torch.cat([torch.arange(head, device=device), tail])
        correction = torch.cat([expected.new_zeros(head), expected.log()])
        chosen = torch.cat([rivals, targets])
        rival_weight, target_weight = nn.functional.embedding(chosen, self.weight).split(
            [len(rivals), len(targets)]
        )
        rival_bias, target_bias = self.bias.index_select(0, chosen).split(
            [len(rivals), len(targets)]
        )
        right = (states * target_weight).sum(-1) + target_bias
        wrong = nn.functional.linear(states, rival_weight, rival_bias - correction).float()
        wrong = wrong.masked_fill(rivals == targets[:, None], -math.inf)
        return nn.functional.softplus(wrong.logsumexp(-1) - right)
