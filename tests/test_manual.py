"""The manual's examples, run as a reader would run them."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import ROOT

from tlm.cli import main
from tlm.files import home
from tlm.method.profiles import profiles
from tlm.study.ledger import Ledger
from tlm.study.notebooks import program_path


def examples(page, language):
    """An example whose first line is a file's name is written to that file instead."""
    text, found = (ROOT / "book" / "manual" / page).read_text(), []
    for kind, example in re.findall(r"```(\w+)\n(.*?)```", text, re.S):
        if named := re.match(r"# (\w+\.\w+)\n", example):
            Path(named[1]).write_text(example)
        elif kind == language:
            found.append(example)
    assert found
    return found


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", program_path())


@pytest.mark.parametrize(
    "page", ["python.md", "language_models.md", "annotate.md", "model_card.md"]
)
def test_the_examples_in_python_run(page, request):
    if page != "language_models.md":
        request.getfixturevalue("ready")
    for example in examples(page, "python"):
        exec(example, {})


def test_ones_own_files_are_a_source_and_a_target_with_labels_mapped():
    for example in examples("own_data.md", "python"):
        exec(example, {})
    base, tuned, more = Ledger().runs()
    assert (base.corpus, base.target) == ("news.conll", "letters.conll:all")
    assert {label: counts.gold for label, counts in base.slices["label"].items()} == {
        "PER": 1,
        "LOC": 1,
    }
    assert [run.texts["fine-tuning words"] for run in (base, tuned, more)] == [0, 6, 6 + 9]


def test_a_plugin_runs_on_a_worker_and_in_a_notebook():
    assert main(["init", "study"]) == 0
    os.chdir("study")
    (commands,) = examples("extending.md", "sh")
    done = subprocess.run(["bash", "-ec", commands], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    base, half = Ledger().current()[::-1]
    assert (half.task, half.condition, half.lm_kind) == ("noun_phrase", "T-half", "top layer")
    assert 0 < half.texts["fine-tuning words"] < half.texts["test words"]
    assert base.slices["label"].keys() == {"LONG", "SHORT"}
    assert f"{half.f1 - base.f1:+.2f}" in done.stdout.splitlines()[-1]
    (executed,) = Path().glob("_build/sweep/*/*.ipynb")
    assert f"{half.f1:.2f}" in executed.read_text()


SBATCH = """#!/bin/bash
cp "$1" "job-$$.sh"
setsid bash "job-$$.sh" > /dev/null 2>&1 < /dev/null &
echo $! >> submitted
echo "Submitted batch job $!"
"""


def test_the_script_for_slurm_outlives_its_jobs(tmp_path, monkeypatch, tiny_bilm):
    for name, text in {"sbatch": SBATCH, "scancel": '#!/bin/bash\nkill -9 -- "-$1"'}.items():
        Path(name).write_text(text)
        Path(name).chmod(0o755)
    Path("params").mkdir()
    params = f"{{corpus: sample, source: news, target: reviews, profile: smoke, lm: {tiny_bilm}}}"
    Path("params/conll2000.yaml").write_text(params)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    here = "{'host': '127.0.0.1', 'dashboard_address': '127.0.0.1:0'}"
    monkeypatch.setenv("DASK_JOBQUEUE__SLURM__SCHEDULER_OPTIONS", here)
    monkeypatch.setenv("DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT", "100ms")
    (script,) = examples("sweep.md", "python")
    script = script.replace("jobs=8", "jobs=1").replace('"sweep",', '"sweep", "--notebooks=none",')
    with subprocess.Popen([sys.executable, "-c", script], start_new_session=True) as sweep:
        try:
            while not any(home().glob("stages/*/*")) and sweep.poll() is None:
                time.sleep(0.01)
            # The walltime is over.
            os.killpg(int(Path("submitted").read_text()), signal.SIGKILL)
            assert sweep.wait(timeout=240) == 0
        finally:
            if sweep.poll() is None:
                os.killpg(sweep.pid, signal.SIGKILL)
    assert len(Path("submitted").read_text().split()) == len(Ledger().runs()) == 2


def test_the_manual_lists_the_profiles_as_they_are():
    manual = (ROOT / "book" / "manual" / "parameters.md").read_text()
    for name, _ in profiles()["paper"].heads["chunk"]:
        values = [
            [getattr(p.heads[t], name) for t in ("chunk", "srl")] for p in profiles().values()
        ]
        written = [["none" if v is None else f"{v:g}" for v in pair] for pair in values]
        cells = (c if c == r else f"{c} for chunks, {r} for roles" for c, r in written)
        assert f"| `{name}` | {' | '.join(cells)} |" in manual
