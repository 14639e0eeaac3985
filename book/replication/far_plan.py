"""The plan for far domains: how much is done, and ``make far``, which does the rest."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from tlm.cli import exit_status, log_progress, refuse_failures
from tlm.errors import TlmError
from tlm.files import checkout
from tlm.pipeline.cost import duration
from tlm.settings import Settings
from tlm.study.params import Params
from tlm.study.run import Run

# The book is built from a copy of its folder, which has no params files beside it.
ROOT = checkout() or Path(__file__).parents[2]
_NAMES = ("task", "corpus", "source", "target", "condition", "lm", "profile", "seed")


class Step(Settings):
    """A sweep: `files` are patterns within ``params``, and `parameters` replace their values."""

    name: str
    files: tuple[str, ...]
    parameters: dict[str, Any]

    @property
    def paths(self) -> list[Path]:
        found = [sorted((ROOT / "params").glob(f"{pattern}.yaml")) for pattern in self.files]
        if not all(found):
            raise TlmError(f"no params file matches {self.files[found.index([])]}")
        return [path for paths in found for path in paths]

    def runs(self) -> Iterator[tuple[Any, ...]]:
        for path in self.paths:
            own = Params.read(path, **self.parameters)
            for task, condition, seed in own.runs():
                yield task, own.corpus, own.source, own.target, condition, own.lm, own.profile, seed


class FarPlan(Settings):
    steps: tuple[Step, ...]


def steps() -> Sequence[Step]:
    return FarPlan.read(ROOT / "book" / "far_study.yaml").steps


def names_of(run: Run) -> tuple[Any, ...]:
    return tuple(getattr(run, name) for name in _NAMES)


def progress(runs: Sequence[Run]) -> pd.DataFrame:
    made, planned = set(map(names_of, runs)), {step.name: set(step.runs()) for step in steps()}
    return pd.DataFrame(
        {"step": name, "runs planned": len(own), "made": len(own & made)}
        for name, own in planned.items()
    )


def in_words(done: pd.DataFrame) -> str:
    made, planned = done["made"].sum(), done["runs planned"].sum()
    if made == planned:
        return f"All {planned:,} runs of the plan have been made."
    return (
        f"The study is unfinished: {made:,} of the plan's {planned:,} runs have been made. "
        "Each finding below speaks only for the pairs and seeds that it names."
    )


def _make(only_estimate: bool) -> None:
    from tlm.sweep.sweep import Sweep

    # Steps share fine-tuned models and heads, which only the first of them pays for.
    seconds: dict[str, float] = {}
    for step in steps():
        sweep = Sweep(step.paths, step.parameters, [])
        print(f"{step.name}. {sweep.summary(after=seconds)}", flush=True)
        seconds = sweep.seconds | seconds
    print(f"In all, about {duration(sum(seconds.values()))} for one worker.", flush=True)
    log_progress()
    # Planned anew, since an earlier step may have made some of this one's runs.
    for step in () if only_estimate else steps():
        refuse_failures(Sweep(step.paths, step.parameters, []).run())


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("make far", description="Do what the ledger lacks.")
    parser.add_argument("--dry-run", action="store_true", help="only estimate each step")
    chosen = parser.parse_args(arguments)
    return exit_status(lambda: _make(chosen.dry_run))


if __name__ == "__main__":
    raise SystemExit(main())
