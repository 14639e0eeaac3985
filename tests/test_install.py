"""The package as pip installs it, and the environment as make keeps it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

from tlm.annotate.records import read_records
from tlm.study.ledger import Ledger
from tlm.study.notebooks import program_path


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """tlm as installed from a git URL."""
    tmp_path = tmp_path_factory.mktemp("install")
    clone, site = tmp_path / "clone", tmp_path / "site"
    for name in ("tlm", "notebooks", "params"):
        shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    git = ["git", "-c", "user.name=tlm", "-c", "user.email=tlm@example.org", "-C", clone]
    for words in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "tlm"]):
        run(*git, *words)
    # pip builds a wheel from the clone, and installs that.
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index"]
    run(*pip, "--no-build-isolation", "--target", site, f"git+{clone.as_uri()}")
    shutil.rmtree(clone)
    return site


@pytest.fixture
def installed(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setenv("PATH", program_path())
    assert run(sys.executable, "-c", "import tlm; print(tlm.__file__)").startswith(str(site))


def test_installed_it_labels_with_no_store_and_no_corpus(ready, installed):
    Path("reviews.csv").write_text("text\nThe waiter brought the soup.\n")
    assert "With --adapt" in run("tlm", "annotate", "reviews.csv", "--out", "annotated")
    assert '"The waiter","brought","the soup"' in Path("annotated/events.csv").read_text()


def test_installed_it_trains_and_runs_its_notebooks(installed):
    Path("a.txt").write_text("The waiter brought the soup.")
    small = "--corpus sample --lm bilm --profile smoke --tasks chunk --condition T"
    run("tlm", "annotate", "a.txt", "--out", "out", *small.split())
    assert next(read_records("out/annotations.jsonl"))["chunks"]

    advice = run("tlm", "init", "study").splitlines()[-1]
    run(*advice.split(), "-p", "tasks", "chunk", "-p", "conditions", "T", cwd="study")
    assert "T" in {run.condition for run in Ledger().runs()}


def test_make_never_builds_an_environment_over_one_that_exists(tmp_path):
    for name in ("Makefile", "environment.yml", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (conda := tmp_path / "conda").write_text(
        "#!/bin/sh\necho $2 >> asked; mkdir -p .conda/conda-meta .conda/bin\n"
        "ln -sf /bin/true .conda/bin/python"
    )
    conda.chmod(0o755)
    make = ["make", "-C", tmp_path, "env", f"CONDA={conda}"]
    variables = {"PATH": os.environ["PATH"]}
    run(*make, env=variables)
    for changed in ("pyproject.toml", "environment.yml"):
        run(*make, "--what-if", changed, env=variables)
    assert (tmp_path / "asked").read_text().split() == ["create", "update"]
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.txt").touch()
    refused = subprocess.run([*make, "ENV=mine"], capture_output=True, text=True, env=variables)
    assert "mine holds files" in refused.stderr
