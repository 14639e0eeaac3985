"""Notebooks as papermill leaves them."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

from tlm.errors import TlmError
from tlm.files import atomic
from tlm.study.params import Params


def program_path() -> str:
    """This environment's programs first, whether or not it is activated."""
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])


def _own_cells(notebook: Any) -> list[str]:
    return [
        cell.source
        for cell in notebook.cells
        if "injected-parameters" not in cell.metadata.get("tags", [])
    ]


def is_finished_run(executed: Path, text: Path) -> bool:
    """Whether papermill ran today's text of the notebook to its end."""
    import jupytext

    if not executed.exists():
        return False
    notebook = jupytext.read(executed)
    statuses = {cell.metadata.get("papermill", {}).get("status") for cell in notebook.cells}
    return statuses == {"completed"} and _own_cells(notebook) == _own_cells(jupytext.read(text))


def execute(text: Path, executed: Path, params: Params) -> None:
    """Run a Markdown notebook with papermill. One that fails is kept too, with its error."""
    import jupytext

    with atomic(executed) as scratch:
        jupytext.write(jupytext.read(text), source := scratch.with_name("source.ipynb"))
        values = yaml.safe_dump(params.model_dump(mode="json"))
        done = subprocess.run(
            [sys.executable, "-m", "papermill", source, scratch, "-y", values, "--no-progress-bar"],
            env={**os.environ, "PATH": program_path()},
            capture_output=True,
            text=True,
        )
        cause = done.stderr.strip().rpartition("\n")[2]
        if not scratch.exists():
            raise TlmError(f"papermill could not start {text.name}: {cause}")
    if done.returncode:
        raise TlmError(f"{executed} stopped at: {cause}")
