"""Pre-training (Eq. 1): a BiLM from a folder of text, streamed, and resumable at any checkpoint."""

import itertools
import json
import math
import random
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from tlm.corpus.lines import files_under
from tlm.corpus.sentence import Text
from tlm.corpus.text import read_text
from tlm.errors import InputError
from tlm.files import atomic, check_format, digest_files, read_json, write_json
from tlm.lm.architecture import Architecture
from tlm.lm.batching import batches_by_length
from tlm.lm.bilm import BiLM
from tlm.lm.device import choose_device, seeded
from tlm.lm.finetune import descend, warm_then_fade
from tlm.lm.kernels import training_precision
from tlm.lm.softmax import commonest_words
from tlm.lm.weights import load_tensors, save_tensors
from tlm.progress import progress
from tlm.settings import Settings

FORMAT = 1
MODEL, RECORD, _CHECKPOINT = "model", "pretraining.json", "checkpoint.safetensors"
_POOL_SENTENCES = 20_000
_LONGEST_SENTENCE = 256
_WARMUP_SHARE = 0.02


class Pretraining(Settings):
    """`samples` is how many rows of the softmax each step scores."""

    architecture: Architecture = Architecture()
    vocabulary: PositiveInt = 16_000
    updates: PositiveInt = 15_000
    batch_positions: PositiveInt = 2048
    learning_rate: PositiveFloat = 3e-3
    samples: PositiveInt = 1024
    checkpoints: PositiveInt = 20
    seed: NonNegativeInt = 0


def stream_batches(files: Sequence[Path], positions: int, seed: int) -> Iterator[Text]:
    """Endless shuffled batches. Only one pool of sentences is in memory at a time."""
    shuffle = random.Random(seed)
    while True:
        sentences = (
            words[start : start + _LONGEST_SENTENCE]
            for words in read_text(shuffle.sample(files, len(files)))
            for start in range(0, len(words), _LONGEST_SENTENCE)
        )
        while pool := list(itertools.islice(sentences, _POOL_SENTENCES)):
            for batch in batches_by_length([len(s) + 2 for s in pool], positions, shuffle):
                yield [pool[n] for n in batch]


def pretrain(
    text: Path | str,
    held_out: Text,
    out: Path | str,
    settings: Pretraining | None = None,
    device: str | torch.device = "auto",
) -> BiLM:
    """Train on the file or folder `text`. The model goes to ``out/model``, its curve beside it.

    Called again after an interruption, it continues to the result it would have reached.
    """
    settings, out, files = settings or Pretraining(), Path(out), files_under(Path(text))
    device = choose_device(device)
    if next(read_text(files), None) is None:
        raise InputError(text, None, "no text to train on")
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / ".lock"):
        record = _open_record(out / RECORD, settings, files)
        if not (out / MODEL).exists():
            with seeded(settings.seed):
                words = commonest_words(read_text(files), settings.vocabulary)
                model = BiLM(settings.architecture, words).to(device)
                _train(model, files, held_out, out, settings, record)
            model.save(out / MODEL)
        (out / _CHECKPOINT).unlink(missing_ok=True)
    return BiLM.load(out / MODEL).to(device)


def _open_record(path: Path, settings: Pretraining, files: list[Path]) -> dict[str, Any]:
    wanted = {"settings": json.loads(settings.model_dump_json()), "text": digest_files(files)}
    if not path.exists():
        return {"format": FORMAT, **wanted, "curve": []}
    record = read_json(path)
    check_format(path, record, FORMAT)
    for name, value in wanted.items():
        if record.get(name) != value:
            raise InputError(path, None, f"this run began with other {name}; use a new folder")
    return record


def _train(
    model: BiLM,
    files: list[Path],
    held_out: Text,
    out: Path,
    settings: Pretraining,
    record: dict[str, Any],
) -> None:
    optimiser = torch.optim.Adam(model.parameters(), betas=(0.9, 0.98), fused=True)
    done = _restore(model, optimiser, out / _CHECKPOINT)
    curve = record["curve"] = [point for point in record["curve"] if point["update"] <= done]
    if not curve:
        curve.append({"update": 0, "words": 0, "seconds": 0.0, "held_out": model.loss(held_out)})
    words, started = curve[-1]["words"], time.monotonic() - curve[-1]["seconds"]
    batches = itertools.islice(
        stream_batches(files, settings.batch_positions, settings.seed), done, None
    )
    steps = settings.updates
    warmup, every = math.ceil(steps * _WARMUP_SHARE), math.ceil(steps / settings.checkpoints)
    bar = progress(range(done, steps), "pre-training", initial=done, total=steps)
    for step, batch in zip(bar, batches, strict=False):
        # A seed for each step, so that a checkpoint needs no generator state.
        torch.manual_seed(random.Random(f"{settings.seed} {step}").getrandbits(63))
        model.train()
        with training_precision(model.device):
            loss = model.training_loss(batch, settings.samples)
        loss.backward()
        descend(model, optimiser, settings.learning_rate * warm_then_fade(step, steps, warmup))
        words += sum(map(len, batch))
        if (step + 1) % every == 0 or step + 1 == steps:
            seconds, reached = round(time.monotonic() - started, 1), model.loss(held_out)
            curve.append(
                {"update": step + 1, "words": words, "seconds": seconds, "held_out": reached}
            )
            bar.set_postfix(perplexity=f"{math.exp(reached):.0f}", refresh=False)
            write_json(out / RECORD, record)
            _checkpoint(model, optimiser, out / _CHECKPOINT)


def _checkpoint(model: BiLM, optimiser: torch.optim.Optimizer, path: Path) -> None:
    tensors = dict(model.state_dict())
    for name, parameter in model.named_parameters():
        tensors |= {f"{name}/{key}": value for key, value in optimiser.state[parameter].items()}
    with atomic(path) as scratch:
        save_tensors(tensors, scratch)


def _restore(model: BiLM, optimiser: torch.optim.Optimizer, path: Path) -> int:
    """Load the checkpoint if there is one, and return how many updates it has had."""
    if not path.exists():
        return 0
    tensors = load_tensors(path)
    model.load_state_dict({name: tensors[name] for name in model.state_dict()})
    state = {
        n: {key: tensors[f"{name}/{key}"] for key in ("step", "exp_avg", "exp_avg_sq")}
        for n, (name, _) in enumerate(model.named_parameters())
    }
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return int(state[0]["step"])
