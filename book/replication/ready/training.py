"""Training the ready labeller: heads on a frozen model, then heads and low-rank changes together.

It reads the web treebank's training and development sets, and never its test set.
"""

import logging
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from tlm.annotate.scores import f1_scores
from tlm.corpus.sentence import Sentence, text_of
from tlm.files import new_folder, read_json, write_json
from tlm.lm import cpu, hub
from tlm.lm.batching import batches_by_length
from tlm.lm.device import hardware, repeatable, seeded, training_precision
from tlm.lm.finetune import apply_gradients, rate_share
from tlm.lm.low_rank import LowRank, LowRankLM
from tlm.lm.masked import MaskedLM
from tlm.lm.weights import load_tensors, save_tensors
from tlm.method import description
from tlm.method.inputs import Source
from tlm.method.labeller import Labeller
from tlm.method.options import Training
from tlm.progress import progress
from tlm.registry import TASKS
from tlm.settings import Settings

_WARMUP_SHARE = 0.06
_LABELLER, _OPTIMISER, _CURVE = "labeller", "optimiser.safetensors", "curve.json"
_log = logging.getLogger("tlm.ready")


class Recipe(Settings):
    """`start` is how the heads first learn. `weights` are the tasks' shares of the loss.

    `trials` are conditions to try in adapting, and `adapting` is what the labeller does by default.
    """

    start: Training
    shape: LowRank
    epochs: PositiveInt
    batch_positions: PositiveInt
    learning_rate: PositiveFloat
    weights: dict[str, PositiveFloat]
    seed: NonNegativeInt = 0
    trials: tuple[str, ...] = ()
    adapting: description.Recipe = Field(default_factory=dict)


@dataclass(frozen=True)
class _Read:
    """One batch's vectors, with their gradients, for all the heads to share."""

    sentences: Sequence[Tensor]
    vector_shape: tuple[int, int]

    def lengths(self, wanted: Sequence[int]) -> np.ndarray:
        return np.array([len(self.sentences[n]) for n in wanted])

    def padded(self, wanted: Sequence[int], device: torch.device) -> Tensor:
        return nn.utils.rnn.pad_sequence([self.sentences[n] for n in wanted], batch_first=True)


def frozen_start(recipe: Recipe, work: Path) -> Labeller:
    """The heads on the model as it came. They are kept in the store."""
    if not (unchanged := work / "start").exists():
        origin = f"{recipe.start.lm}@{hub.commit_of(recipe.start.lm)}"
        with seeded(recipe.seed):
            LowRankLM(MaskedLM.load(origin), recipe.shape, origin).save(unchanged)
    return Labeller.train(**recipe.start.changed(lm=unchanged, condition="base").model_dump())


def _loss(labeller: Labeller, batch: Sequence[Sentence], weights: dict[str, float]) -> Tensor:
    read: Any = _Read(labeller.lm.batch_vectors(text_of(batch)), labeller.lm.vector_shape)
    losses = [
        weights[name] * head.train().loss(read, asked, TASKS[name].gold_spans(batch))
        for name, committee in labeller.heads.items()
        for head in committee.heads
        if (asked := TASKS[name].queries(batch))
    ]
    return torch.stack(losses).sum()


def _epoch(labeller: Labeller, source: Source, recipe: Recipe, done: int, work: Path) -> None:
    """Train the labeller that has had `done` epochs for one more, and save all that resumes it."""
    lm, before = labeller.lm, work / f"epoch-{done}"
    assert isinstance(lm, LowRankLM)
    heads = [head for committee in labeller.heads.values() for head in committee.heads]
    optimiser = torch.optim.Adam(nn.ModuleList([lm.changes, *heads]).parameters(), fused=True)
    state = optimiser.state_dict()
    for name, value in load_tensors(before / _OPTIMISER).items():
        number, part = name.split(".")
        state["state"].setdefault(int(number), {})[part] = value
    optimiser.load_state_dict(state)

    seed, started = recipe.seed + done, time.monotonic()
    lengths = lm.lengths(text_of(source.train))
    batches = batches_by_length(lengths, recipe.batch_positions, random.Random(seed))
    with seeded(seed), repeatable(lm.device), lm.learning_changes(), cpu.flushing_subnormals():
        for step, batch in enumerate(progress(batches, f"epoch {done + 1}"), done * len(batches)):
            with training_precision(lm.device):
                loss = _loss(labeller, [source.train[n] for n in batch], recipe.weights)
            loss.backward()
            pace = rate_share(step, recipe.epochs * len(batches), _WARMUP_SHARE)
            apply_gradients(optimiser, recipe.learning_rate * pace)
    point = {"seconds": round(time.monotonic() - started), **hardware(lm.device)}
    _save(
        labeller, source, optimiser.state_dict()["state"], read_json(before / _CURVE), point, work
    )


def _save(
    labeller: Labeller, source: Source, state: dict, curve: list, point: dict, work: Path
) -> None:
    point = {"epoch": len(curve), **f1_scores(labeller, source.dev), **point}
    _log.info("%s", point)
    tensors = {f"{n}.{part}": value for n, own in state.items() for part, value in own.items()}
    with new_folder(work / f"epoch-{len(curve)}") as scratch:
        labeller.save(scratch / _LABELLER)
        save_tensors(tensors, scratch / _OPTIMISER)
        write_json(scratch / _CURVE, [*curve, point])


def trained(recipe: Recipe, work: Path) -> tuple[Labeller, list[dict[str, Any]]]:
    """The labeller after its last epoch, and its F1 on development data after each.

    Called again, it goes on from the last epoch in the folder `work`.
    """
    (train, dev, _), _ = recipe.start.labelled_data()
    source, device = Source(train, dev), recipe.start.device
    if not (work / "epoch-0").exists():
        _save(frozen_start(recipe, work), source, {}, [], {}, work)
    for done in range(recipe.epochs):
        if not (work / f"epoch-{done + 1}").exists():
            labeller = Labeller.load(work / f"epoch-{done}" / _LABELLER, device)
            _epoch(labeller, source, recipe, done, work)
    last = work / f"epoch-{recipe.epochs}"
    return Labeller.load(last / _LABELLER, device), read_json(last / _CURVE)
