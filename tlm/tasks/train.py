"""Training a head (Eq. 3), and keeping its best epoch on development data."""

import copy
import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch

from tlm.corpus.sentence import Query, Sentence, Spans, Text, gold_spans, queries
from tlm.errors import TlmError
from tlm.lm.batching import shuffled_batches
from tlm.lm.cpu import zero_vanishing_weights
from tlm.lm.device import choose_device, repeatable, seeded, training_precision
from tlm.lm.finetune import endless_batches
from tlm.lm.interface import LanguageModel
from tlm.lm.settings import Curve, FineTuning
from tlm.lm.vectors import Features
from tlm.progress import progress
from tlm.registry import TASKS
from tlm.tasks.head import Head, live
from tlm.tasks.settings import HeadSettings

_BONUSES = [n / 2 for n in range(-2, 9)]


class Examples(NamedTuple):
    vectors: Features
    queries: Sequence[Query]
    answers: Sequence[Spans]

    def batches(self, size: int, shuffle: random.Random) -> list["Examples"]:
        lengths = self.vectors.lengths([query.sentence for query in self.queries]).tolist()
        return [
            Examples(
                self.vectors, [self.queries[n] for n in batch], [self.answers[n] for n in batch]
            )
            for batch in shuffled_batches(lengths, size, shuffle)
        ]


class Reading(NamedTuple):
    """The text that a model was fine-tuned on, and the settings that batch and mask it."""

    text: Text
    settings: FineTuning


def train_head(
    task: str,
    sentences: Sequence[Sentence],
    vectors: Features,
    dev_f1: Callable[[Head], float],
    settings: HeadSettings | None = None,
    seed: int = 0,
    device: str | torch.device = "auto",
    reading: Reading | None = None,
) -> tuple[Head, Curve]:
    """The head at the epoch where `dev_f1` was highest, and the learning curve.

    The seed alone sets the first weights, the batch order and the dropout, so heads on
    different language models differ in nothing else. With an `encoder_rate` in the settings,
    `vectors` must be live, and the head trains its own copy of their model. An `lm_loss` is
    that copy's loss on `reading`, if there is one.
    """
    settings, device = settings or HeadSettings(), choose_device(device)
    asked, gold = queries(sentences, task), gold_spans(sentences, task)
    labels = sorted({span.label for spans in gold for span in spans})
    if not labels:
        raise TlmError(f"the training sentences have no labels for the task {task!r}")
    with seeded(seed), repeatable(device):
        head = TASKS[task].head(labels, vectors.vector_shape, settings, task).to(device)
        curve = _fit(head, [Examples(vectors, asked, gold)], dev_f1, settings, seed, reading)
    return head, curve


def continue_head(
    head: Head,
    labelled: Examples,
    dev_f1: Callable[[Head], float],
    schedule: HeadSettings,
    seed: int = 0,
    more: Examples | None = None,
) -> Curve:
    """Go on training, in place. With `more` examples, an epoch still takes as many steps."""
    if not labelled.queries:
        raise TlmError(f"the training sentences have no labels for the task {head.task!r}")
    with seeded(seed), repeatable(head.device):
        pools = [labelled, more] if more and more.queries else [labelled]
        return _fit(head, pools, dev_f1, schedule, seed)


def choose_bonus(head: Head, dev_f1: Callable[[Head], float]) -> Curve:
    """Give the head the bonus at which `dev_f1` is highest; of equals, the nearest to zero."""
    curve = []
    for head.bonus in sorted(_BONUSES, key=abs):
        curve.append({"bonus": head.bonus, "dev_f1": dev_f1(head)})
    head.bonus = max(curve, key=lambda point: point["dev_f1"])["bonus"]
    return curve


def _epoch(pools: Sequence[Examples], size: int, shuffle: random.Random) -> list[Examples]:
    """As many batches as the first pool has, drawn evenly from those of all pools."""
    by_pool = [pool.batches(size, shuffle) for pool in pools]
    if len(pools) == 1:
        return by_pool[0]
    return shuffle.sample([batch for batches in by_pool for batch in batches], len(by_pool[0]))


def _lm_losses(lm: LanguageModel, reading: Reading, seed: int) -> Iterator[torch.Tensor]:
    # Not a generator: preparing may replace weights, so it must come before the optimiser.
    lm.prepare_for(*reading)
    return map(lm.training_loss, endless_batches(lm, *reading, seed))


def _fit(
    head: Head,
    pools: Sequence[Examples],
    dev_f1: Callable[[Head], float],
    settings: HeadSettings,
    seed: int,
    reading: Reading | None = None,
) -> Curve:
    shuffle, device = random.Random(seed), head.device
    curve: Curve = []
    if settings.encoder_rate and head.encoder is None:
        head.encoder = live(pools[0].vectors).lm.trainable_copy().to(device)
    lm_losses = None
    if settings.lm_loss and reading and head.encoder is not None:
        lm_losses = _lm_losses(head.encoder, reading, seed)
    own = [weights for weights in head.own_state().values() if weights.requires_grad]
    optimiser = torch.optim.Adam(own, weight_decay=settings.l2, fused=True)
    if head.encoder is not None:
        # Under Adam, L2 would wear away what the encoder knows of words that the source lacks.
        optimiser.add_param_group({"params": [*head.encoder.parameters()], "weight_decay": 0.0})
    for epoch in (bar := progress(range(1, settings.epochs + 1), f"training {head.task}")):
        rate = optimiser.param_groups[0]["lr"] = settings.rate_at(epoch)
        head.train()
        total, batches = torch.zeros((), device=device), _epoch(pools, settings.batch, shuffle)
        for step, batch in enumerate(batches, 1):
            # A new head's gradients are mostly noise, so the encoder starts slowly.
            share = rate / settings.learning_rate * (step / len(batches) if epoch == 1 else 1)
            for group in optimiser.param_groups[1:]:
                group["lr"] = share * settings.encoder_rate
            with training_precision(device):
                loss = head.loss(*batch)
            optimiser.zero_grad()
            loss.backward()
            if lm_losses:
                with training_precision(device):
                    # The head's loss is a sum over its batch, and the model's is a mean.
                    kept = settings.lm_loss * len(batch.queries) * next(lm_losses)
                kept.backward()
            if settings.gradient_clip:
                torch.nn.utils.clip_grad_norm_(head.parameters(), settings.gradient_clip)
            optimiser.step()
            if device.type == "cpu":
                zero_vanishing_weights(own)
            total += loss.detach()
        if not math.isfinite(total):
            raise TlmError(f"training diverged; try a rate below {settings.learning_rate}")
        f1, seen = dev_f1(head), sum(len(batch.queries) for batch in batches)
        if all(f1 > point["dev_f1"] for point in curve):
            best = copy.deepcopy(head.state_dict())
        curve.append({"epoch": epoch, "loss": float(total) / seen, "dev_f1": f1})
        bar.set_postfix(dev_f1=f"{f1:.1f}", refresh=False)
    optimiser.zero_grad()
    head.load_state_dict(best)
    head.eval()
    return curve
