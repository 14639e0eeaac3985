"""Doing jobs on Dask's workers, each after those that it needs."""

import logging
import os
import queue
import threading
import time
import traceback
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import cloudpickle
from safetensors import SafetensorError

from tlm.errors import TlmError
from tlm.files import home
from tlm.pipeline.cluster import Variables, connect
from tlm.pipeline.cost import Forecast, Work, duration
from tlm.pipeline.disk import VECTORS
from tlm.pipeline.store import Stage, pending
from tlm.registry import TABLES

ALREADY_STORED = "already stored"
_SECONDS_BETWEEN_LOOKS = 10
_LOOKS_FOR_A_RESTART = 12
# Seeds and the working folder belong to the process, so its threads must take turns.
_ONE_AT_A_TIME = threading.Lock()
_log = logging.getLogger(__name__)


class Job(NamedTuple):
    """Jobs that would do the same work have one `name`. `do` may return a remark.

    A job fails with the error of any job that it needs, unless it goes on `regardless`.
    """

    name: str
    title: str
    do: Callable[[], str | None]
    needs: tuple[str, ...] = ()
    work: Work | None = None
    regardless: bool = False

    def __str__(self) -> str:
        return self.title


class Outcome(NamedTuple):
    seconds: float = 0.0
    error: str = ""
    remark: str = ""


def compute(stage: Stage) -> str | None:
    was_stored = stage.path.exists()
    stage.folder()
    return ALREADY_STORED if was_stored else None


def _is_long(stage: Stage) -> bool:
    return stage.work is not None and stage.name != VECTORS


def needed_jobs(stages: Iterable[Stage]) -> tuple[str, ...]:
    """The names of the last long stages that `stages` wait for."""
    long = list(filter(_is_long, pending(stages)))
    earlier = {stage.key for stage in pending(up for one in long for up in one.upstream)}
    return tuple(stage.key for stage in long if stage.key not in earlier)


def jobs_for(wanted: Iterable[Stage]) -> Iterator[tuple[Stage, Job]]:
    """A job for each long stage that is left. A short one is done by the job that needs it."""
    for stage in filter(_is_long, pending(wanted)):
        title = f"{stage.name} {stage.inputs.get('task', '')}".strip()
        needs = needed_jobs(stage.upstream)
        yield stage, Job(stage.key, title, partial(compute, stage), needs, stage.work)


class Workplace(NamedTuple):
    """Where the jobs were asked for, with the user's own tasks and the like, as Dask sends them.

    A worker elsewhere must see the same paths.
    """

    folder: Path
    variables: Variables
    additions: bytes

    @classmethod
    def here(cls) -> Self:
        own = {name: value for name, value in os.environ.items() if name.startswith("TLM_")}
        own |= {"TLM_HOME": str(home()), "TLM_PROGRESS": "0"}
        return cls(Path.cwd(), own, cloudpickle.dumps([table.additions() for table in TABLES]))

    def enter(self) -> None:
        os.chdir(self.folder)
        for name in [name for name in os.environ if name.startswith("TLM_")]:
            del os.environ[name]
        os.environ.update(self.variables)
        for table, entries in zip(TABLES, cloudpickle.loads(self.additions), strict=True):
            for entry in entries:
                table.add(entry)


def _attempt(job: Job, workplace: Workplace, earlier: Mapping[str, Outcome]) -> Outcome:
    """A failure is an outcome like any other."""
    errors = [earlier[name].error for name in job.needs if earlier[name].error]
    if errors and not job.regardless:
        return Outcome(error=errors[0])
    with _ONE_AT_A_TIME:
        started, error, remark = time.monotonic(), "", None
        try:
            workplace.enter()
            remark = job.do()
        except (TlmError, OSError, SafetensorError) as expected:
            error = str(expected)
        except Exception:
            error = traceback.format_exc().strip()
        return Outcome(time.monotonic() - started, error, remark or "")


def _do_task(task: list[Job], workplace: Workplace, *earlier: dict) -> dict[str, Outcome]:
    known = {name: outcome for outcomes in earlier for name, outcome in outcomes.items()}
    for job in task:
        known[job.name] = _attempt(job, workplace, known)
    return {job.name: known[job.name] for job in task}


def _tasks(jobs: Sequence[Job]) -> list[list[Job]]:
    """A short job that needs one other follows it in the same Dask task.

    Left to itself, a worker starts its next long job before it hears that a short one is ready,
    and a finished head stays out of the ledger for as long as that takes.
    """
    tasks: dict[str, list[Job]] = {}
    for job in jobs:
        follows = len(job.needs) == 1 and job.needs[0] in tasks and not (job.work or job.regardless)
        tasks.setdefault(job.needs[0] if follows else job.name, []).append(job)
    return list(tasks.values())


def _outcomes(jobs: Sequence[Job], client: Any) -> Iterator[tuple[Job, Outcome]]:
    from distributed import KilledWorker

    # A scheduler that outlives these jobs must not serve their outcomes to the next caller.
    workplace, token = Workplace.here(), uuid.uuid4().hex
    futures: dict[str, Any] = {}
    waiting = {}
    finished: queue.SimpleQueue = queue.SimpleQueue()
    for rank, task in enumerate(_tasks(jobs)):
        needed = (futures[name] for name in task[0].needs)
        key, do = f"{task[0].name}-{token}", partial(_do_task, task, workplace)
        future = client.submit(do, *needed, key=key, priority=-rank)
        waiting[key] = task
        future.add_done_callback(finished.put)
        futures |= {job.name: future for job in task}
    idle_looks = 0
    while waiting:
        idle_looks = 0 if client.nthreads() else idle_looks + 1
        if idle_looks == 2:
            _log.warning("There is no worker. The jobs go on when one joins.")
        if client.cluster and idle_looks > _LOOKS_FOR_A_RESTART:
            raise TlmError("the worker processes have ended; the same command goes on from here")
        try:
            future = finished.get(timeout=_SECONDS_BETWEEN_LOOKS)
        except queue.Empty:
            continue
        task = waiting.pop(future.key)
        try:
            outcomes = future.result()
        except Exception as error:
            killed = "its process was killed several times, perhaps for lack of memory"
            cause = killed if isinstance(error, KilledWorker) else repr(error)
            outcomes = {job.name: Outcome(error=cause) for job in task}
        yield from ((job, outcomes[job.name]) for job in task)


def run_jobs(
    jobs: Sequence[Job], place: str | Sequence[Variables], seconds: Mapping[str, float]
) -> Generator[tuple[Job, Outcome], None, None]:
    """Do `jobs`, the earlier first, where `connect` says. `seconds` are their estimates."""
    forecast = Forecast({job.name: seconds.get(job.name, 0.0) for job in jobs})
    with connect(place) as client:
        for number, (job, outcome) in enumerate(_outcomes(jobs, client), 1):
            if outcome.error or outcome.remark == ALREADY_STORED:
                forecast.skip(job.name)
            else:
                forecast.finish(job.name, outcome.seconds)
            news = "FAILED" if outcome.error else outcome.remark or duration(outcome.seconds)
            if left := forecast.seconds_left(len(client.nthreads())):
                news += f"; about {duration(left)} left"
            _log.info("[%d/%d] %s: %s", number, len(jobs), job, news)
            yield job, outcome
