"""Stages shared among processes."""

import os
import signal
import subprocess
import sys
import time

import pytest
import torch
from filelock import FileLock

from tlm.annotate.crew import FEW_WORDS, Crew
from tlm.errors import InputError, TlmError
from tlm.study import space
from tlm.study.store import Stage, Work


@pytest.fixture(autouse=True)
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("TLM_HOME", str(tmp_path))


@pytest.mark.parametrize(
    ("threads", "voters", "words", "device", "crew"),
    [
        (2, 3, FEW_WORDS, "cpu", (2, 1)),
        (8, 3, FEW_WORDS, "cpu", (3, 2)),
        (8, 1, FEW_WORDS, "cpu", (1, 8)),
        (1, 3, FEW_WORDS, "cpu", (1, 1)),
        (2, 3, FEW_WORDS - 1, "cpu", (1, 2)),
        (2, 3, FEW_WORDS, "cuda", (1, 2)),
    ],
)
def test_the_threads_are_shared_where_that_pays(monkeypatch, threads, voters, words, device, crew):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    head = Stage("train", {}, dict, work=Work("srl", words))
    assert Crew.for_heads([head], voters, torch.device(device)) == crew


def test_heads_train_at_once_and_a_fault_keeps_its_words_and_what_was_finished(tmp_path):
    def meet(own, other):
        def build(_):
            (tmp_path / own).touch()
            deadline = time.monotonic() + 120
            while not (tmp_path / other).exists() and time.monotonic() < deadline:
                time.sleep(0.05)
            return {"met": (tmp_path / other).exists(), "process": os.getpid()}

        return Stage("train", {"name": own}, build, (vectors,))

    def fail(_):
        raise InputError("a.txt", 3, "a fault")

    vectors = Stage(space.VECTORS, {}, lambda _: {"process": os.getpid()})
    heads = meet("a", "b"), meet("b", "a")
    with pytest.raises(InputError, match=r"^a\.txt:3: a fault$"):
        Crew(2, 1).compute([Stage("vote", {}, fail, heads)])
    assert all(head.path.exists() and head.report()["met"] for head in heads)
    assert vectors.report()["process"] == os.getpid()
    assert len({stage.report()["process"] for stage in (vectors, *heads)}) == 3


def test_a_killed_process_is_one_clear_error():
    doomed = Stage("train", {}, lambda _: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(TlmError, match="was killed"):
        Crew(2, 1).compute([doomed])


# As in a user's script, nothing guards the main module.
ENDLESS = """
import time
from tlm.annotate.crew import Crew
from tlm.study.store import Stage
Crew(2, 1).compute([Stage("train", {}, lambda _: print("begun", flush=True) or time.sleep(300))])
"""


def test_no_process_trains_on_after_the_job_is_killed(tmp_path):
    (script := tmp_path / "script.py").write_text(ENDLESS)
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout.readline() == "begun\n"
        lock = FileLock(space.lock_of(Stage("train", {}, dict).path))
        with pytest.raises(TimeoutError):
            lock.acquire(timeout=0)
        job.kill()
        with lock.acquire(timeout=60):
            assert lock.is_locked


WITH_A_BAR = """
from tlm.annotate.crew import Crew
from tlm.progress import progress
from tlm.study.store import Stage
Crew(2, 1).compute([Stage("train", {}, lambda _: {"steps": len([*progress([1], "steps")])})])
"""


def test_the_processes_end_without_a_word(monkeypatch):
    monkeypatch.setenv("TLM_PROGRESS", "0")
    job = subprocess.run([sys.executable, "-c", WITH_A_BAR], capture_output=True, text=True)
    assert (job.returncode, job.stderr) == (0, "")
