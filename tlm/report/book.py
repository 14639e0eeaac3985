"""Building the HTML book from the ledger and from papermill's executed notebooks."""

import filecmp
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import loky
import yaml

from tlm.errors import TlmError
from tlm.files import WrittenFiles, checkout, free_name, home
from tlm.study.ledger import default_folder
from tlm.study.notebooks import STAGES, execute, is_finished_run, program_path

# Each job holds a kernel with PyTorch in it.
_JOBS = min(loky.cpu_count(), 3)
_MANIFEST = ".tlm-book.json"
# The first release wrote no manifest, and its book is known by its style sheet.
_SIGNS_OF_OUR_BOOK = (_MANIFEST, "_static/tlm.css")
_WIDGET = "application/vnd.jupyter.widget-view+json"
_MATHJAX = "tex-svg-full.js"
_FROM_PAPERMILL = "This page shows papermill's latest run, with the parameters below."
_FROM_SAMPLE = (
    "This notebook has not been run here, so the build ran it on the tiny invented sample. "
    "**Its figures mean nothing.** `make` runs the first five notebooks on real text."
)
_log = logging.getLogger(__name__)


def build_book(out: Path | None = None) -> Path:
    """Build ``out/html``, taking executed notebooks from ``out/notebooks``; return the index."""
    root = checkout()
    if root is None:
        raise TlmError("the book's sources are in the repository: run this in a clone of it")
    if not shutil.which("jupyter-book", path=program_path()):
        raise TlmError("jupyter-book is not installed: run make env, or pip install '.[book]'")
    out = (out or root / "_build").resolve()
    html = out / "html"
    is_ours = any((html / name).exists() for name in _SIGNS_OF_OUR_BOOK)
    if html.exists() and not is_ours and (html.is_file() or any(html.iterdir())):
        raise TlmError(f"{html} exists and is not a book that tlm built; choose another folder")
    written = WrittenFiles(html, _MANIFEST)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".source.", dir=out) as scratch:
        source = Path(scratch, "source")
        shutil.copytree(root / "book", source / "book", ignore=shutil.ignore_patterns("results"))
        shutil.copy(root / "_toc.yml", source)
        _write_config(root, source)
        place = partial(_place_notebook, executed_folder=out / "notebooks", source=source)
        with ThreadPoolExecutor(_JOBS) as pool:
            list(pool.map(place, sorted((root / "notebooks").glob("[0-9]*.md"))))
        _run_sphinx(source, root)
        _publish(source / "_build" / "html", written)
    return html / "index.html"


def _publish(built: Path, written: WrittenFiles) -> None:
    """A file in the way that is not as tlm wrote it moves out of the site, and is kept."""
    names = [path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file()]
    kept = free_name(written.folder.with_name("html-kept"))
    try:
        for name in written.checksums.keys() - set(names):
            written.remove(name)
        for name in names:
            path = written.folder / name
            if path.is_file() and not path.is_symlink() and filecmp.cmp(built / name, path, False):
                path.unlink()
            elif os.path.lexists(path) and not written.is_untouched(name):
                (kept / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(path, kept / name)
            written.place(built / name, name)
    finally:
        written.save()
    if kept.exists():
        _log.warning("Files of the old book that you may have changed are now in %s", kept)


def _variables(ledger: Path) -> dict[str, str]:
    return {"OMP_NUM_THREADS": "1", "TLM_LEDGER": str(ledger), "TLM_PROGRESS": "0"}


def _run_sphinx(source: Path, root: Path) -> None:
    """``jupyter-book build`` would run the chapters one at a time."""
    environment = {**os.environ, "PATH": program_path(), **_variables(default_folder().resolve())}
    options = ["-W", "--keep-going", "--show-traceback", "--quiet", "--jobs", str(_JOBS)]
    for command in [
        ["jupyter-book", "config", "sphinx", str(source)],
        ["sphinx-build", "-M", "html", str(source), str(source / "_build"), *options],
    ]:
        done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
        if done.returncode:
            # Every page's kernel prints a notice as it starts, and these would bury the cause.
            printed = re.sub(r"(?m)^\[IPKernelApp\] WARNING .*\n", "", done.stdout + done.stderr)
            raise TlmError(f"the book did not build:\n{printed[-6000:]}")


def _write_config(root: Path, source: Path) -> None:
    """With conda's MathJax at hand, formulas need no network."""
    config = yaml.safe_load((root / "_config.yml").read_text(encoding="utf-8"))
    if mathjax := next(Path(sys.prefix).glob(f"lib/mathjax/**/{_MATHJAX}"), None):
        shutil.copy(mathjax, source / "book" / "_static")
        config["sphinx"]["config"]["mathjax_path"] = _MATHJAX
    (source / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")


def _run_with_defaults(text: Path, executed: Path) -> None:
    """The notebook on annotating needs no corpus, but it does need the ready labeller's model."""
    sys.stderr.write(f"Running {text.name}\n")
    try:
        execute(text, executed, [], {"TLM_PROGRESS": "0"})
    except TlmError as error:
        _log.warning("%s", error)


def _place_notebook(text: Path, executed_folder: Path, source: Path) -> None:
    import nbformat

    executed, note = executed_folder / f"{text.stem}.ipynb", _FROM_PAPERMILL
    if not text.match(STAGES) and not is_finished_run(executed, text):
        _run_with_defaults(text, executed)
    if not is_finished_run(executed, text):
        sys.stderr.write(f"Running {text.name} on the sample\n")
        executed, note = source.parent / text.stem / executed.name, _FROM_SAMPLE
        sample = text.parents[1] / "params" / "sample.yaml"
        execute(text, executed, ["-f", str(sample)], _variables(executed.parent / "ledger"))
    notebook = nbformat.read(executed, as_version=4)
    title, _, rest = notebook.cells[0].source.partition("\n")
    notebook.cells[0].source = f"{title}\n\n```{{note}}\n{note}\n```\n{rest}"
    given = notebook.metadata.pop("papermill", {}).get("parameters", {})
    # The injected cell would undo whatever a reader changes in the cell above it.
    notebook.cells = [c for c in notebook.cells if "injected-parameters" not in _tags(c)]
    for cell in notebook.cells:
        if "parameters" in _tags(cell):
            cell.source = _with_values(cell.source, given)
            cell.metadata["tags"].append("hide-input")
            cell.metadata["mystnb"] = {"code_prompt_show": "Show this run's parameters"}
        if "outputs" in cell:
            cell.outputs = list(filter(_is_published, cell.outputs))
            # Without a kernel a control would be dead, so its still takes its place.
            for output in cell.outputs:
                output.get("data", {}).pop(_WIDGET, None)
    for name in ("jupytext", "widgets"):
        notebook.metadata.pop(name, None)
    (source / "notebooks").mkdir(exist_ok=True)
    published = _without_paths(notebook, _general_names(given))
    nbformat.write(nbformat.from_dict(published), source / "notebooks" / executed.name)


def _is_published(output: Any) -> bool:
    """Not warnings or progress bars, which go to stderr or are widgets with no still."""
    data = output.get("data", {})
    return output.get("name") != "stderr" and (_WIDGET not in data or "text/html" in data)


def _tags(cell: Any) -> list[str]:
    return cell.metadata.get("tags", [])


def _with_values(cell: str, values: dict[str, Any]) -> str:
    """A cell of parameters, each on a line with its comment, with these `values` in it."""
    return re.sub(
        r"(?m)^(\w+) = .*?(?=  # |$)",
        lambda found: f"{found[1]} = {values[found[1]]!r}" if found[1] in values else found[0],
        cell,
    )


def _general_names(parameters: dict[str, Any]) -> dict[str, str]:
    """What the book says in place of this machine's folders, and of a path among `parameters`."""
    folders = {"$TMPDIR": tempfile.gettempdir(), "~": Path.home(), "$CONDA_PREFIX": sys.prefix}
    folders |= {"$TLM_HOME": home(), "$TLM_LEDGER": default_folder().resolve(), ".": checkout()}
    given = (v for one in parameters.values() for v in (one if isinstance(one, list) else [one]))
    names = {v: Path(v).name for v in given if isinstance(v, str) and Path(v).is_absolute()}
    names |= {str(folder): name for name, folder in folders.items()}
    return {path: names[path] for path in sorted(names, key=len, reverse=True) if path != "/"}


def _without_paths(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _without_paths(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_paths(item, names) for item in value]
    if not isinstance(value, str):
        return value
    # Only a whole path: an image is a long run of letters, digits, + and /.
    paths = rf"(?<![\w+/])({'|'.join(map(re.escape, names))})(?![\w+-])"
    return re.sub(paths, lambda found: names[found[0]], value)
