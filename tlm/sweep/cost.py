"""What jobs will cost, judging by the times of like stages in the ledger."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tlm.corpus.corpus import POOLED
from tlm.corpus.sentence import queries
from tlm.study.conditions import evenly_spread, parts_of
from tlm.study.experiment import Experiment
from tlm.study.run import Run
from tlm.sweep.jobs import Job

_LONG_STEPS = ("finetune", "train", "continue")
Identity = Mapping[str, Any]


def _setting(run: Identity) -> tuple[str, ...]:
    return run["corpus"], run["split"], run["lm"], run["profile"]


def _kind(step: str, run: Identity) -> tuple[str, ...]:
    task = "" if step == "finetune" else run["task"]
    return step, task, *_setting(run)


def _words(step: str, run: Identity, experiment: Experiment) -> int:
    """In one epoch of the step, by the corpus and profile of `experiment`."""
    domain, text = (
        run["target" if step == "finetune" else "source"],
        parts_of(run["condition"]).text,
    )
    train, _, test = experiment.profile.part_of(experiment.corpus.domain(domain))
    if step == "finetune":
        read = train + test if text in ("U", "U+T") else 2 * test if text == "T+S" else test
    else:
        if step == "continue":
            train = evenly_spread(train, experiment.profile.continuation.sentences)
        read = [train[query.sentence] for query in queries(train, run["task"])]
    return max(1, sum(len(sentence.words) for sentence in read))


def _stages_in(job: Job, experiment: Experiment) -> int:
    """A vote's first head is left to the warm start's job."""
    if job.step != "continue":
        return 1
    heads = experiment.profile.continuation.heads
    return {"warm": 1, "vote": heads - 1, "self": heads}[parts_of(job.condition).heads]


def estimates(
    jobs: Iterable[Job], experiments: Mapping[Path, Experiment], runs: Sequence[Run]
) -> dict[str, float | None]:
    """Seconds for each fine-tuning and training job, or None if nothing like it has run.

    A like stage has the same corpus, model, profile and task. Its time is scaled by the words.
    """
    long = [
        (job, experiments[job.file].identity(job.task, job.condition, job.seed))
        for job in jobs
        if job.step in _LONG_STEPS
    ]
    examples = {_setting(identity): experiments[job.file] for job, identity in long}
    rates: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    for run in runs:
        example = examples.get(_setting(run.identity))
        if example and {run.source, run.target} <= {*example.corpus.domains, POOLED}:
            for step in {stage["stage"] for stage in run.stages}.intersection(_LONG_STEPS):
                words = _words(step, run.identity, example)
                rates[_kind(step, run.identity)] |= {
                    stage["key"]: stage["seconds"] / words
                    for stage in run.stages
                    if stage["stage"] == step
                }
    seconds: dict[str, float | None] = {}
    for job, identity in long:
        like = rates[_kind(job.step, identity)].values()
        experiment = experiments[job.file]
        words = _words(job.step, identity, experiment) * _stages_in(job, experiment)
        seconds[job.name] = words * statistics.median(like) if like else None
    return seconds


class Forecast:
    """Scales the `estimates` of the jobs that are left by how the finished ones kept to theirs."""

    def __init__(self, estimates: Mapping[str, float | None]) -> None:
        known = [seconds for seconds in estimates.values() if seconds]
        usual = statistics.mean(known) if known else 1.0
        self._left = {name: seconds or usual for name, seconds in estimates.items()}
        self._expected = self._taken = 0.0

    def finish(self, name: str, seconds: float) -> None:
        self._expected += self._left.pop(name, 0.0)
        self._taken += seconds

    def skip(self, name: str) -> None:
        """A job that failed, or found its work done, says nothing of the others' times."""
        self._left.pop(name, None)

    def seconds_left(self, workers: int) -> float | None:
        if not (self._expected and self._left):
            return None
        busy = max(1, min(workers, len(self._left)))
        return self._taken / self._expected * sum(self._left.values()) / busy


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
