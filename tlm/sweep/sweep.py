"""A sweep over params files. Its only memory is the store and the ledger, so it can be killed."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from tlm.errors import InputError, TlmError
from tlm.files import digest
from tlm.lm.device import choose_device, gpu_names
from tlm.method import timing
from tlm.pipeline.cluster import Variables, local_workers
from tlm.pipeline.cost import duration
from tlm.pipeline.scheduler import Job, compute, jobs_for, needed_jobs, run_jobs
from tlm.pipeline.store import walk
from tlm.study.experiment import Experiment
from tlm.study.ledger import Ledger
from tlm.study.params import Params
from tlm.study.run import Run
from tlm.sweep.executed import ExecutedNotebooks

# A run's task, condition and seed.
Named = tuple[str, str, int]


class Sweep:
    """`changes` replace parameters in every file. Making a sweep checks it, and trains nothing.

    `jobs` come after those that they need, with one seed of everything first.
    """

    def __init__(
        self,
        files: Sequence[Path | str],
        changes: Mapping[str, object] | None = None,
        notebooks: Sequence[str] | None = None,
        out: Path | None = None,
        ledger: Ledger | None = None,
    ) -> None:
        self.ledger, self.notebooks = ledger or Ledger(), ExecutedNotebooks.choose(notebooks, out)
        experiments = {Path(file): self._experiment(Path(file), changes or {}) for file in files}
        self._devices = {experiment.params.device for experiment in experiments.values()}
        self._namesakes: dict[str, list[Run]] = defaultdict(list)
        for run in self.ledger.runs(with_spans=False):
            self._namesakes[digest(run.identity)].append(run)
        self.recorded: set[str] = set()
        self.left: set[str] = set()
        ranked = [pair for item in experiments.items() for pair in self._ranked_jobs(*item)]
        unique: dict[str, Job] = {}
        for _, job in sorted(ranked, key=lambda pair: pair[0]):
            unique.setdefault(job.name, job)
        self.jobs = list(unique.values())

    def _experiment(self, file: Path, changes: Mapping[str, object]) -> Experiment:
        """Making them all first finds a misspelt domain or model before any long work."""
        params = Params.read(file, **changes)
        try:
            return Experiment(params, self.ledger, planned=True)
        except InputError:
            raise
        except TlmError as error:
            raise InputError(file, None, str(error)) from None

    def _ranked_jobs(self, file: Path, experiment: Experiment) -> Iterator[tuple[int, Job]]:
        params, scorings = experiment.params, []
        for named in params.runs():
            if key := self._key_in_ledger(experiment, named):
                self.recorded.add(key)
                continue
            *_, scoring = jobs = list(self._jobs_of(experiment, named))
            scorings.append(scoring.name)
            yield from ((params.seeds.index(named[2]), job) for job in jobs)
        self.left.update(scorings)
        if self.notebooks.texts and (scorings or self.notebooks.are_due(file, experiment)):
            do = partial(self.notebooks.run, file, params, self.ledger.folder.resolve())
            name = f"notebooks-{digest(str(file))[:24]}"
            job = Job(name, f"notebooks of {file}", do, tuple(scorings), regardless=True)
            yield len(params.seeds), job

    def _key_in_ledger(self, experiment: Experiment, named: Named) -> str | None:
        (task, condition, _), model, params = named, experiment.base.pretrained, experiment.params
        wanted = params.recipe(task, model.kind, condition), model.fingerprint, params.variant
        for run in self._namesakes[digest(experiment.identity(*named))]:
            # Hashing a corpus for every run is slow, and the study's corpora cannot change.
            is_fixed = run.is_in_study and not params.plugins
            is_alike = (run.recipe, run.lm_fingerprint, run.variant) == wanted
            if is_alike and (is_fixed or run.key == experiment.key(*named)):
                return run.key
        return None

    def _jobs_of(self, experiment: Experiment, named: Named) -> Iterator[Job]:
        """The run's long stages that the store lacks, and then its scoring."""
        params, (task, condition, seed) = experiment.params, named
        pair = f"{params.source} → {params.target_name}"
        run = f"{task} {pair}, {params.lm_name}, {condition}, seed {seed}"
        score = partial(_score, params, self.ledger.folder.resolve(), named)
        try:
            prediction = experiment.prediction(*named)
        except TlmError:
            # It fails again as a job, where it stops no other run and is listed at the end.
            yield Job(f"score-{digest([params.model_dump(), named])[:24]}", f"score {run}", score)
            return
        for stage, job in jobs_for([prediction]):
            do = partial(_compute, params, named, stage.key)
            yield job._replace(title=f"{stage.name} {run}", do=do)
        yield Job(
            f"score-{experiment.key(*named)}", f"score {run}", score, needed_jobs([prediction])
        )

    @cached_property
    def seconds(self) -> dict[str, float]:
        """Each long job's estimate for one worker of this machine, by its name."""
        if not any(job.work for job in self.jobs) or not all(map(_is_here, self._devices)):
            return {}
        threads = int(self._workers(None)[0]["OMP_NUM_THREADS"])
        return {job.name: timing.seconds(job.work, threads) for job in self.jobs if job.work}

    def summary(self, after: Container[str] = ()) -> str:
        """The jobs named in `after` will have been done by then, and so cost nothing."""
        words = f"Runs: {len(self.recorded)} in the ledger, {len(self.left)} left."
        if self.seconds:
            total = duration(sum(own for name, own in self.seconds.items() if name not in after))
            return (
                f"{words} Fine-tuning and training: about {total} for one worker of this machine."
            )
        has_work = any(job.work for job in self.jobs)
        return words + " This machine lacks their GPU, so there is no estimate." * has_work

    def listing(self) -> Iterator[str]:
        for job in self.jobs:
            time = duration(self.seconds[job.name]) if job.name in self.seconds else ""
            yield f"{time:>8}  {job}"

    def _workers(self, count: int | None) -> list[Variables]:
        """A worker sees one GPU alone, unless a file names its own: then each must see them all."""
        if any(":" in device for device in self._devices):
            return local_workers(count or len(self._devices))
        return local_workers(count, [] if self._devices == {"cpu"} else gpu_names())

    def run(
        self, scheduler: str | None = None, workers: int | None = None
    ) -> list[tuple[Job, str]]:
        """Do every job. Returns the runs and notebooks that failed, each with its error."""
        if not self.jobs:
            return []
        for device in () if scheduler else self._devices:
            choose_device(device)
        # With no estimate, words stand in for seconds, and the finished jobs give the scale.
        seconds = self.seconds or {job.name: job.work.words for job in self.jobs if job.work}
        outcomes = run_jobs(self.jobs, scheduler or self._workers(workers), seconds)
        return [(job, outcome.error) for job, outcome in outcomes if outcome.error and not job.work]


def _is_here(device: str) -> bool:
    try:
        choose_device(device)
    except TlmError:
        return False
    return True


def _compute(params: Params, named: Named, key: str) -> str | None:
    """A worker makes the stage anew from the parameters, so that no corpus is sent to it."""
    stages = {stage.key: stage for stage in walk([Experiment(params).prediction(*named)])}
    if key not in stages:
        raise TlmError("the corpus or the language model has changed since the sweep began")
    return compute(stages[key])


def _score(params: Params, ledger: Path, named: Named) -> None:
    Experiment(params, Ledger(ledger)).run(*named)
