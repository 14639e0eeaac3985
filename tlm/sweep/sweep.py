"""A sweep over params files. Its only memory is the store and the ledger, so it can be killed."""

import logging
import uuid
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from tlm.study.ledger import Ledger
from tlm.sweep.cluster import connect
from tlm.sweep.cost import Forecast, duration, estimates
from tlm.sweep.jobs import Job, make_agenda, read_experiments
from tlm.sweep.notebooks import Notebooks
from tlm.sweep.worker import ALREADY_STORED, Outcome, Workplace, take_turn

_log = logging.getLogger(__name__)


class Sweep:
    """`changes` replace parameters in every file. Making a sweep checks it, and trains nothing."""

    def __init__(
        self,
        files: Sequence[Path | str],
        changes: Mapping[str, object] | None = None,
        notebooks: Sequence[str] | None = None,
        out: Path | None = None,
        ledger: Ledger | None = None,
    ) -> None:
        self.ledger, self.notebooks = ledger or Ledger(), Notebooks.choose(notebooks, out)
        experiments = read_experiments([Path(file) for file in files], changes or {}, self.ledger)
        runs = self.ledger.runs()
        self.agenda = make_agenda(experiments, runs, self.notebooks)
        self.seconds = estimates(self.agenda.jobs, experiments, runs)

    def summary(self) -> str:
        left, costs = len(self.agenda.left), list(self.seconds.values())
        words = f"Runs: {self.agenda.recorded} in the ledger, {left} left."
        if known := [cost for cost in costs if cost is not None]:
            words += f" Fine-tuning and training: about {duration(sum(known))} for one worker."
        if unknown := len(costs) - len(known):
            words += f" No estimate for {unknown} of {len(costs)} jobs: none like them has run."
        return words

    def listing(self) -> Iterator[str]:
        for job in self.agenda.jobs:
            cost = self.seconds.get(job.name)
            shown = "" if job.name not in self.seconds else "?" if cost is None else duration(cost)
            yield f"{shown:>8}  {job}"

    def run(
        self, scheduler: str | None = None, workers: int | None = None
    ) -> list[tuple[Job, str]]:
        """Do every job. Returns the runs and notebooks that failed, each with its error."""
        jobs = self.agenda.jobs
        if not jobs:
            return []
        use_gpus = any(job.params.device != "cpu" for job in jobs)
        failures, forecast = [], Forecast(self.seconds)
        with connect(scheduler, workers, use_gpus) as client:
            for number, (job, outcome) in enumerate(self._outcomes(client), 1):
                if outcome.error or outcome.remark == ALREADY_STORED:
                    forecast.skip(job.name)
                else:
                    forecast.finish(job.name, outcome.seconds)
                news = "FAILED" if outcome.error else outcome.remark or duration(outcome.seconds)
                if left := forecast.seconds_left(len(client.nthreads())):
                    news += f"; about {duration(left)} left"
                _log.info("[%d/%d] %s: %s", number, len(jobs), job, news)
                if outcome.error and job.step in ("score", "notebooks"):
                    failures.append((job, outcome.error))
        return failures

    def _outcomes(self, client: Any) -> Iterator[tuple[Job, Outcome]]:
        from distributed import as_completed

        # A scheduler that outlives this sweep must not serve its outcomes to the next.
        workplace, token = Workplace.here(self.ledger, self.notebooks), uuid.uuid4().hex
        futures: dict[str, Any] = {}
        turns = {}
        for rank, turn in enumerate(self.agenda.turns):
            needed = (futures[name] for name in turn[0].needs)
            key = f"{turn[0].name}-{token}"
            future = client.submit(
                partial(take_turn, turn, workplace), *needed, key=key, priority=-rank
            )
            turns[future] = turn
            futures |= {job.name: future for job in turn}
        for future in as_completed(turns):
            try:
                outcomes = future.result()
            except Exception as error:
                # Dask gives up on a job that several workers have died of.
                outcomes = [Outcome(error=f"{type(error).__name__}: {error}")] * len(turns[future])
            yield from zip(turns[future], outcomes, strict=True)
