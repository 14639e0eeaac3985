"""One job, as a Dask worker does it."""

import os
import threading
import time
import traceback
from pathlib import Path
from typing import NamedTuple, Self

from safetensors import SafetensorError

from tlm.errors import TlmError
from tlm.files import home
from tlm.study.experiment import Experiment
from tlm.study.ledger import Ledger
from tlm.sweep.jobs import Job
from tlm.sweep.notebooks import Notebooks

ALREADY_STORED = "already stored"
# Seeds and the working folder belong to the process, so its threads must take turns.
_ONE_AT_A_TIME = threading.Lock()


class Outcome(NamedTuple):
    seconds: float = 0.0
    error: str = ""
    remark: str = ""


class Workplace(NamedTuple):
    """Where the sweep was started. A worker elsewhere must see the same paths."""

    folder: Path
    variables: dict[str, str]
    notebooks: Notebooks

    @classmethod
    def here(cls, ledger: Ledger, notebooks: Notebooks) -> Self:
        own = {name: value for name, value in os.environ.items() if name.startswith("TLM_")}
        own |= {"TLM_HOME": str(home()), "TLM_LEDGER": str(ledger.folder.resolve())}
        return cls(Path.cwd(), own | {"TLM_PROGRESS": "0"}, notebooks)

    def enter(self) -> None:
        os.chdir(self.folder)
        for name in [name for name in os.environ if name.startswith("TLM_")]:
            del os.environ[name]
        os.environ.update(self.variables)


def work(job: Job, workplace: Workplace, *earlier: Outcome) -> Outcome:
    """A failure is an outcome like any other. A job whose need failed passes the error on."""
    if job.step != "notebooks" and (errors := [need.error for need in earlier if need.error]):
        return Outcome(error=errors[0])
    with _ONE_AT_A_TIME:
        started, error, remark = time.monotonic(), "", ""
        try:
            workplace.enter()
            remark = _do(job, workplace.notebooks)
        except (TlmError, OSError, SafetensorError) as expected:
            error = str(expected)
        except Exception:
            error = traceback.format_exc().strip()
        return Outcome(time.monotonic() - started, error, remark)


def take_turn(turn: list[Job], workplace: Workplace, *earlier: list[Outcome]) -> list[Outcome]:
    """The outcomes of one of an agenda's turns, given those of the turns that it needs."""
    stage, *scorings = turn
    outcome = work(stage, workplace, *(outcomes[0] for outcomes in earlier))
    return [outcome, *(work(job, workplace, outcome) for job in scorings)]


def _is_stored(job: Job, experiment: Experiment) -> bool:
    if job.step == "finetune":
        return experiment.is_finetuned(job.condition, job.seed)
    return job.step != "score" and experiment.is_trained(job.task, job.condition, job.seed)


def _do(job: Job, notebooks: Notebooks) -> str:
    experiment = Experiment(job.params)
    if job.step == "notebooks":
        return notebooks.run(job.file, experiment)
    if _is_stored(job, experiment):
        return ALREADY_STORED
    if job.step == "finetune":
        experiment.lm_curve(job.condition, job.seed)
    elif job.step in ("train", "continue"):
        experiment.train(job.task, job.condition, job.seed)
    else:
        experiment.run(job.task, job.condition, job.seed)
    return ""
