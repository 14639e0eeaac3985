"""``make labeller``: train the ready labeller, put it in the package, and measure it."""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from replication.ready import measures
from replication.ready.card import RECORD, weights_stamp
from replication.ready.training import Recipe, trained
from tlm.cli import log_progress
from tlm.corpus.catalog import load_corpus
from tlm.corpus.sentence import Sentence
from tlm.files import home, read_json, write_json
from tlm.lm.weights import load_tensors, save_tensors
from tlm.method.description import READY
from tlm.method.labeller import Labeller

FORMAT = 1


def _ship(labeller: Labeller, recipe: Recipe, work: Path) -> None:
    """In half precision, which halves its size. It is calibrated after that rounding."""

    def save(labeller: Labeller, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        labeller.save(folder)
        for path in folder.glob("*/*.safetensors"):
            save_tensors(load_tensors(path), path, torch.float16)

    save(labeller, work / "rounded")
    (_, dev, _), _ = recipe.start.labelled_data()
    rounded = Labeller.load(work / "rounded").calibrated(dev)
    save(replace(rounded, recipe=recipe.adapting, profile=recipe.start.resolved_profile()), READY)


def train(recipe: Recipe, _: dict[str, Any], work: Path) -> dict[str, Any]:
    labeller, curve = trained(recipe, work)
    _ship(labeller, recipe, work)
    return {"format": FORMAT, "weights": weights_stamp(), "curve": curve}


def _far(split: Any) -> dict[str, list[Sentence]]:
    return {name: own.test for name, own in load_corpus("far", split).domains.items() if own.test}


def adapt(recipe: Recipe, record: dict[str, Any], _: Path) -> dict[str, Any]:
    """On the far tuning sets, so that the choice among the trials sees no test set."""
    rows = [
        {"target": target, "condition": condition, **row}
        for target, gold in _far("tuning").items()
        for condition in recipe.trials
        for row in measures.adapting_rows(READY, {"condition": condition}, gold)
    ]
    return record | {"adapting": rows}


def score(_: Recipe, record: dict[str, Any], __: Path) -> dict[str, Any]:
    labeller, web = Labeller.load(), load_corpus("ewt", "official").domain("all").test
    rows = [
        {"text": name, **row}
        for name, gold in {"the web treebank": web, **_far("study")}.items()
        for row in measures.f1_rows(labeller, gold)
    ]
    return record | {"f1": rows, "reliability": list(measures.reliability(labeller, web))}


def main() -> None:
    steps = {step.__name__: step for step in (train, adapt, score)}
    parser = argparse.ArgumentParser("make labeller", description=__doc__)
    parser.add_argument("--steps", nargs="+", choices=steps, default=steps)
    parser.add_argument("--work", type=Path, default=home() / "ready", help="for its epochs")
    chosen, recipe = parser.parse_args(), Recipe.read(RECORD.with_suffix(".yaml"))
    log_progress()
    for name in chosen.steps:
        record = read_json(RECORD) if RECORD.exists() else {}
        write_json(RECORD, steps[name](recipe, record, chosen.work))


if __name__ == "__main__":
    main()
