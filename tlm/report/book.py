"""Building the HTML book from the ledger and from papermill's executed notebooks."""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import loky
import yaml

from tlm.errors import TlmError
from tlm.files import checkout
from tlm.study.executed import is_finished_run, program_path
from tlm.study.ledger import default_folder

# Each job holds a kernel with PyTorch in it.
_JOBS = min(loky.cpu_count(), 3)
_MATHJAX = "tex-svg-full.js"
_FOLDED_CELLS = {
    "parameters": "Show the default parameters",
    "injected-parameters": "Show this run's parameters",
}
_FROM_PAPERMILL = "This page shows papermill's latest run, with the parameters printed below."
_FROM_SAMPLE = (
    "This notebook has not been run here, so the build ran it on the tiny invented sample. "
    "**Its figures mean nothing.** `make` runs the first five notebooks on real text."
)


def build_book(out: Path | None = None) -> Path:
    """Build ``out/html``, taking executed notebooks from ``out/notebooks``; return the index."""
    root = checkout()
    if root is None:
        raise TlmError("the book's sources are in the repository: run this in a clone of it")
    if not shutil.which("jupyter-book", path=program_path()):
        raise TlmError("jupyter-book is not installed: run make env, or pip install '.[book]'")
    out = (out or root / "_build").resolve()
    html = out / "html"
    if html.exists() and not (html / ".buildinfo").exists():
        raise TlmError(f"{html} exists and is not a built book; choose another folder")
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".source.", dir=out) as scratch:
        source = Path(scratch, "source")
        shutil.copytree(root / "book", source / "book", ignore=shutil.ignore_patterns("results"))
        shutil.copy(root / "_toc.yml", source)
        _write_config(root, source)
        place = partial(_place_notebook, executed_folder=out / "notebooks", source=source)
        with ThreadPoolExecutor(_JOBS) as pool:
            list(pool.map(place, sorted((root / "notebooks").glob("[0-9]*.md"))))
        command = ["jupyter-book", "build", str(source), "-W", "--keep-going", "--quiet"]
        _run(command, root, default_folder().resolve(), "the book did not build")
        shutil.rmtree(html, ignore_errors=True)
        (source / "_build" / "html").rename(html)
    return html / "index.html"


def _run(command: list[str], folder: Path, ledger: Path, failure: str) -> None:
    environment = {
        **os.environ,
        "OMP_NUM_THREADS": "1",
        "PATH": program_path(),
        "TLM_LEDGER": str(ledger),
        "TLM_PROGRESS": "0",
    }
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise TlmError(f"{failure}:\n{(done.stdout + done.stderr)[-6000:]}")


def _write_config(root: Path, source: Path) -> None:
    """With conda's MathJax at hand, formulas need no network."""
    config = yaml.safe_load((root / "_config.yml").read_text(encoding="utf-8"))
    if mathjax := next(Path(sys.prefix).glob(f"lib/mathjax/**/{_MATHJAX}"), None):
        shutil.copy(mathjax, source / "book" / "_static")
        config["sphinx"]["config"]["mathjax_path"] = _MATHJAX
    (source / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")


def _place_notebook(text: Path, executed_folder: Path, source: Path) -> None:
    import nbformat

    executed, note = executed_folder / f"{text.stem}.ipynb", _FROM_PAPERMILL
    if not is_finished_run(executed, text):
        sys.stderr.write(f"Running {text.name} on the sample\n")
        executed, note = source.parent / executed.name, _FROM_SAMPLE
        command = ["papermill", f"notebooks/{text.name}", str(executed), "-f", "params/sample.yaml"]
        _run(command, text.parent.parent, source.parent / text.stem, f"{text.name} failed")
    notebook = nbformat.read(executed, as_version=4)
    title, _, rest = notebook.cells[0].source.partition("\n")
    notebook.cells[0].source = f"{title}\n\n```{{note}}\n{note}\n```\n{rest}"
    for cell in notebook.cells:
        for tag in _FOLDED_CELLS.keys() & cell.metadata.get("tags", []):
            cell.metadata["tags"].append("hide-input")
            cell.metadata["mystnb"] = {"code_prompt_show": _FOLDED_CELLS[tag]}
    notebook.metadata.pop("jupytext", None)
    (source / "notebooks").mkdir(exist_ok=True)
    nbformat.write(notebook, source / "notebooks" / executed.name)
