"""The notebooks, run by papermill as a user types it."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import jupytext
import pytest
from support import ROOT, allennlp_elmo, as_in_a_terminal, shared

from tlm.files import home
from tlm.study.ledger import Ledger
from tlm.study.notebooks import execute, is_finished_run, program_path
from tlm.study.params import Params

NOTEBOOKS = sorted(path.name for path in (ROOT / "notebooks").glob("*.md"))
OWN_PARAMETERS = ("documents", "column", "out", "condition")


def papermill(notebook, out, *options):
    program = Path(sys.executable).with_name("papermill")
    command = [program, notebook, out, "-f", "params/sample.yaml", *options]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def outputs(path):
    return [o for cell in json.loads(path.read_text())["cells"] for o in cell.get("outputs", [])]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_each_notebook_runs_alone_on_the_sample(name, tmp_path):
    done = papermill(f"notebooks/{name}", tmp_path / "out.ipynb")
    assert done.returncode == 0, done.stderr[-3000:]
    shown = outputs(tmp_path / "out.ipynb")
    assert "device   " in "".join(shown[0]["text"])
    assert any("<img " in "".join(output.get("data", {}).get("text/html", "")) for output in shown)
    warnings = ["".join(output["text"]) for output in shown if output.get("name") == "stderr"]
    # The sample is too short to adapt to, and annotating says so.
    assert len(warnings) == ("annotate" in name)
    assert all("adaptation is unlikely to help" in warning for warning in warnings)
    assert len(Ledger().runs()) == (4 if name.startswith("05") else 0)


def test_with_no_parameter_the_last_notebook_shows_the_ready_labeller(ready, tmp_path):
    execute(ROOT / "notebooks" / NOTEBOOKS[-1], tmp_path / "out.ipynb", [])
    shown = json.dumps(outputs(tmp_path / "out.ipynb"))
    assert "the ready labeller" in shown
    assert "did not like" in shown
    assert not any(home().glob("stages/*/*"))


def test_fine_tuning_a_masked_lm_and_handing_a_bilm_to_allennlp(tiny_bert, tmp_path):
    allennlp_elmo()
    notebook = "./notebooks/03_transductive_finetune.md"
    done = papermill(
        notebook, tmp_path / "out.ipynb", "-p", "lm", tiny_bert, "-p", "conditions", "CU"
    )
    assert done.returncode == 0, done.stderr[-3000:]
    printed = "".join("".join(o.get("text", "")) for o in outputs(tmp_path / "out.ipynb"))
    assert "tiny-bert" in printed
    assert "Warning" not in printed
    assert float(printed.split("vectors and ours:")[1].split()[0]) < 1e-4


def test_fine_tuning_an_elmo_that_has_no_softmax(tmp_path):
    notebook = "notebooks/03_transductive_finetune.md"
    done = papermill(notebook, tmp_path / "out.ipynb", "-p", "lm", shared("elmo"))
    assert done.returncode == 0, done.stderr[-3000:]
    assert "with the encoder frozen" in (tmp_path / "out.ipynb").read_text()


def test_a_misspelt_parameter_stops_papermill(tmp_path):
    done = papermill(f"notebooks/{NOTEBOOKS[0]}", tmp_path / "out.ipynb", "-p", "targt", "news")
    assert done.returncode != 0
    assert "did you mean 'target'" in done.stderr


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_each_notebook_has_every_parameter_with_the_quickstarts_values(name):
    cells = jupytext.read(ROOT / "notebooks" / name).cells
    (cell,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", []))
    values = {}
    exec(cell.source, {}, values)
    if name.startswith("06"):
        assert all(own in values for own in OWN_PARAMETERS)
        values = {name: value for name, value in values.items() if name not in OWN_PARAMETERS}
    assert values.keys() == Params.model_fields.keys()
    assert Params(**values) == Params() == Params.read(ROOT / "params" / "quickstart.yaml")


def test_papermill_refuses_a_params_file_that_repeats_a_name(tmp_path):
    (tmp_path / "p.yaml").write_text("seeds: [0]\nseeds: [1]\n")
    done = papermill(f"notebooks/{NOTEBOOKS[0]}", tmp_path / "out.ipynb", "-f", tmp_path / "p.yaml")
    assert done.returncode != 0
    assert 'p.yaml:2: not YAML (found duplicate key "seeds"' in done.stderr


WAITING = """---
jupytext: {text_representation: {extension: .md, format_name: myst}}
kernelspec: {name: python3, language: python, display_name: Python}
---
```{code-cell}
import pathlib, time
pathlib.Path("begun").touch()
while not pathlib.Path("go on").exists():
    time.sleep(0.01)
```
"""


def test_a_notebook_that_ctrl_c_stopped_is_not_finished(tmp_path):
    (tmp_path / "notebooks").mkdir()
    (text := tmp_path / "notebooks" / "01_waiting.md").write_text(WAITING)
    (tmp_path / "p.yaml").write_text("seeds: [0]")
    command = ["papermill", "notebooks/01_waiting.md", "out.ipynb"]
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": program_path()}}
    with subprocess.Popen(command, preexec_fn=as_in_a_terminal, **options) as running:
        while not (tmp_path / "begun").exists() and running.poll() is None:
            time.sleep(0.01)
        os.killpg(running.pid, signal.SIGINT)
    assert len(jupytext.read(tmp_path / "out.ipynb").cells) == 1
    assert not is_finished_run(tmp_path / "out.ipynb", text)

    (tmp_path / "go on").touch()
    (executed := tmp_path / "01_waiting.ipynb").write_text("my notes")
    subprocess.run(["tlm", "notebooks", "p.yaml", "."], check=True, **options)
    assert is_finished_run(executed, text)
    assert (tmp_path / "01_waiting-kept-1.ipynb").read_text() == "my notes"
    assert str(tmp_path) not in executed.read_text()
