"""What tlm asks of a language model. It is given words, and never a label."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from tlm.corpus.sentence import Text
from tlm.errors import TlmError
from tlm.lm.batching import batches_by_length
from tlm.lm.device import full_precision, repeatable, seeded
from tlm.lm.finetune import count_updates, finetuning_steps, freezing
from tlm.lm.settings import Curve, FineTuning
from tlm.progress import progress

_INFERENCE_POSITIONS = 1024
_WATCH_POINTS = 4


class LanguageModel(nn.Module, ABC):
    """Users call `finetune`, `embed`, `loss`, `word_losses`, `save` and `load`.

    A new kind of model implements the abstract methods, each of which sees one batch.
    """

    default_finetuning: FineTuning

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def finetune(
        self,
        text: Text,
        settings: FineTuning | None = None,
        *,
        seed: int = 0,
        updates: int | None = None,
        watch: Mapping[str, Text] | None = None,
    ) -> Curve:
        """Continue training on `text`, in place (Eq. 2).

        `updates` overrides the number of steps that the settings' epochs would take. The loss
        on each text in `watch` is recorded along the way, and decides nothing.
        """
        settings = settings or self.default_finetuning
        text, seed = [words for words in check_text(text) if len(words)], settings.seed_for(seed)
        if not text:
            raise TlmError("there is no word to fine-tune on")
        per_epoch = count_updates(self, text, settings) // settings.epochs
        steps = per_epoch * settings.epochs if updates is None else updates
        watched = {math.ceil(steps * n / _WATCH_POINTS) for n in range(1, _WATCH_POINTS + 1)}

        def measure(step: int) -> dict[str, float]:
            losses = {name: self.loss(words) for name, words in (watch or {}).items()}
            return {"update": step, "epoch": step / per_epoch, **losses}

        layers = self.layer_modules() if settings.frozen_layers else []
        with seeded(seed), repeatable(self.device), freezing(layers, settings.frozen_layers):
            self.prepare_for(text, settings)
            curve = [measure(0)]
            for step in finetuning_steps(self, text, settings, seed, steps):
                if step in watched:
                    curve.append(measure(step))
        self.eval()
        return curve

    def embed(self, text: Text) -> list[np.ndarray]:
        """For each sentence, an array (words, layers, width)."""
        found = dict(self.embed_unordered(text))
        return [found[n] for n in range(len(text))]

    @torch.no_grad()
    def embed_unordered(self, text: Text) -> Iterator[tuple[int, np.ndarray]]:
        """Sentence numbers and their vectors, a batch at a time, shortest first."""
        for n, words in enumerate(text):
            if len(words) == 0:
                yield n, np.zeros((0, *self.vector_shape), np.float32)
        batches = self._inference_batches(text)
        computed = self.vectors_by_batch([[text[n] for n in batch] for batch in batches])
        for batch in progress(batches, "embedding", leave=False) if len(batches) > 8 else batches:
            with full_precision(self.device):
                vectors = next(computed)
            yield from zip(batch, (v.cpu().numpy() for v in vectors), strict=True)

    @torch.no_grad()
    def word_losses(self, text: Text) -> list[np.ndarray]:
        """How surprising each word is, in nats. The same text always gives the same figures."""
        losses = [np.zeros(0, np.float32)] * len(text)
        for batch in self._inference_batches(text):
            with full_precision(self.device):
                found = self.batch_word_losses([text[n] for n in batch])
            for n, values in zip(batch, found, strict=True):
                losses[n] = values.cpu().numpy()
        return losses

    def loss(self, text: Text) -> float:
        """The mean of `word_losses`. Its exponential is the perplexity."""
        if not any(len(words) for words in text):
            raise TlmError("there is no word to measure a loss on")
        return float(np.concatenate(self.word_losses(text)).mean(dtype=np.float64))

    def _inference_batches(self, text: Text) -> list[list[int]]:
        self.eval()
        kept = [n for n, words in enumerate(check_text(text)) if len(words)]
        batches = batches_by_length(self.lengths([text[n] for n in kept]), _INFERENCE_POSITIONS)
        return [[kept[n] for n in batch] for batch in batches]

    @property
    def has_loss(self) -> bool:
        """False for weights that came without an output layer, until they are fine-tuned."""
        return True

    def known_words(self, words: Iterable[str]) -> set[str] | None:
        """Those of `words` that were whole in pre-training's vocabulary, if that is known."""
        return None

    def trainable_copy(self) -> Self:
        """For a head to train as its own."""
        return copy.deepcopy(self).requires_grad_()

    def prepare_for(self, text: Text, settings: FineTuning) -> None:
        """Called once before fine-tuning on `text`."""

    def vectors_by_batch(self, batches: Sequence[Text]) -> Iterator[Sequence[Tensor]]:
        """`batch_vectors` of each, lazily. Override it to share work between batches."""
        return map(self.batch_vectors, batches)

    @abstractmethod
    def layer_modules(self) -> list[nn.Module]:
        """What turns tokens into vectors, then each layer above it, without the output layer."""

    @property
    @abstractmethod
    def vector_shape(self) -> tuple[int, int]:
        """Layers and width of one word's vectors."""

    @abstractmethod
    def lengths(self, text: Text) -> list[int]:
        """How many positions each sentence takes in a batch."""

    @abstractmethod
    def batch_vectors(self, batch: Text) -> Sequence[Tensor]:
        """For each sentence, (words, layers, width)."""

    @abstractmethod
    def batch_word_losses(self, batch: Text) -> Sequence[Tensor]:
        """For each sentence, (words,)."""

    @abstractmethod
    def training_loss(self, batch: Text) -> Tensor:
        """The mean loss to minimise."""

    @abstractmethod
    def save(self, folder: Path | str) -> None:
        """Write the model to a new folder."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path | str) -> Self:
        """Read what `save` wrote."""


def check_text(text: Text) -> Text:
    # A string is a sequence too, and would be read as a sentence of single letters.
    if isinstance(text, str) or any(isinstance(words, str) for words in text):
        raise TlmError("expected sentences as lists of words, such as [['A', 'cat', '.']]")
    return text
