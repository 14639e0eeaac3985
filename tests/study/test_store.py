import subprocess
import sys

import pytest

from tlm.files import home
from tlm.study.store import Stage

WORKER = """
import os, sys, time
from tlm.study.store import Stage

def build(folder):
    print("built", flush=True)
    (folder / "result").write_text("half")
    time.sleep(0.5)
    if "die" in sys.argv:
        os._exit(9)
    (folder / "result").write_text("whole")
    return {}

print((Stage("work", {}, build).folder() / "result").read_text())
"""


def workers(count, *arguments):
    command = [sys.executable, "-c", WORKER, *arguments]
    started = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(count)]
    return sorted(word for worker in started for word in worker.communicate()[0].split())


def test_processes_that_want_one_stage_compute_it_once():
    assert workers(3) == ["built", "whole", "whole", "whole"]


def test_a_killed_stage_is_never_read_and_its_remains_are_cleared():
    assert workers(1, "die") == ["built"]
    assert workers(1) == ["built", "whole"]
    assert len(list(home().rglob("result"))) == 1


def test_a_failed_stage_stores_nothing():
    def build(folder):
        (folder / "result").write_text("half")
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        Stage("work", {}, build).folder()
    assert not list(home().rglob("result"))
