"""Fine-tuning (Eq. 2): the pre-training objective again, on the text to be analysed."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import torch
from torch import Tensor, nn

from tlm.corpus.sentence import Text
from tlm.errors import TlmError
from tlm.lm.batching import batches_by_length
from tlm.lm.device import training_precision
from tlm.lm.settings import FineTuning
from tlm.progress import progress

_WARMUP_SHARE = 0.1


class Trainable(Protocol):
    """All that fine-tuning uses of a `LanguageModel`."""

    def lengths(self, text: Text) -> list[int]: ...
    def training_loss(self, batch: Text) -> Tensor: ...
    def parameters(self) -> Iterator[nn.Parameter]: ...
    def train(self) -> object: ...


def count_updates(model: Trainable, text: Text, settings: FineTuning) -> int:
    lengths = model.lengths([words for words in text if len(words)])
    return settings.epochs * len(batches_by_length(lengths, settings.batch_positions))


def endless_batches(
    model: Trainable, text: Text, settings: FineTuning, seed: int
) -> Iterator[Text]:
    """Epoch after epoch, each shuffled anew. `text` must have a word."""
    text = [words for words in text if len(words)]
    lengths, shuffle = model.lengths(text), random.Random(seed)
    while True:
        for batch in batches_by_length(lengths, settings.batch_positions, shuffle):
            yield [text[n] for n in batch]


def finetuning_steps(
    model: Trainable, text: Text, settings: FineTuning, seed: int, steps: int
) -> Iterator[int]:
    """Update the model so many times, and give the count of updates after each."""
    batches = endless_batches(model, text, settings, seed)
    learning = [parameter for parameter in model.parameters() if parameter.requires_grad]
    pretrained = [(weights, weights.data.clone()) for weights in learning if settings.pull]
    optimiser = torch.optim.Adam(learning, fused=True)
    for step in progress(range(steps), "fine-tuning"):
        model.train()
        with training_precision(learning[0].device):
            loss = model.training_loss(next(batches))
        loss.backward()
        pace = rate_share(step, steps, _WARMUP_SHARE)
        apply_gradients(optimiser, settings.learning_rate * pace)
        for weights, first in pretrained:
            weights.data.lerp_(first, settings.pull * pace)
        yield step + 1
    if not all(parameter.isfinite().all() for parameter in learning):
        raise TlmError(f"fine-tuning diverged; try a learning rate below {settings.learning_rate}")


def rate_share(step: int, steps: int, warmup_share: float) -> float:
    """The share of the peak learning rate at `step`: linearly up, then linearly down."""
    warmup = math.ceil(steps * warmup_share)
    return min((step + 1) / warmup, (steps - step) / max(steps - warmup, 1), 1.0)


def apply_gradients(optimiser: torch.optim.Optimizer, rate: float) -> None:
    """Take a step with the gradients' norm clipped at 1, and clear them."""
    (group,) = optimiser.param_groups
    torch.nn.utils.clip_grad_norm_(group["params"], 1.0, foreach=True)
    group["lr"] = rate
    optimiser.step()
    optimiser.zero_grad()


@contextmanager
def freezing(layers: Sequence[nn.Module], numbers: Sequence[int]) -> Iterator[None]:
    """The layers of these numbers do not learn within the block."""
    if numbers and max(numbers) >= len(layers):
        raise TlmError(f"cannot freeze layer {max(numbers)}: the layers are 0 to {len(layers) - 1}")
    frozen = [p for n in numbers for p in layers[n].parameters() if p.requires_grad]
    for parameter in frozen:
        parameter.requires_grad_(False)
    try:
        yield
    finally:
        for parameter in frozen:
            parameter.requires_grad_(True)
