"""The notebooks: where they are, the first step of each, and running them with papermill."""

import ast
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tlm.errors import TlmError, unknown
from tlm.files import PACKAGE, WrittenFiles, checkout, new_folder

if TYPE_CHECKING:
    from tlm.study.experiment import Experiment
    from tlm.study.params import Params

_HEADING = "# Parameters"
STAGES = "notebooks/0[1-5]_*.md"
_EXAMPLE_PARAMS = ("sample", "quickstart", "conll2000", "ewt_weblog_reviews")
NONE_HERE = "there are no notebooks here: run this in a clone, or in a folder that tlm init wrote"
_log = logging.getLogger(__name__)

# papermill warns of a file's ending before it asks `MarkdownHandler`.
warnings.filterwarnings("ignore", r"The specified file \((\./)?notebooks/.*\.md\)", UserWarning)


def stage_notebooks() -> list[Path]:
    """The first five, from the working folder or else from a clone."""
    roots = [Path.cwd(), *filter(None, [checkout()])]
    return next(filter(None, (sorted(root.glob(STAGES)) for root in roots)), [])


def write_examples(folder: Path) -> None:
    """Copy the notebooks and some params files to a new folder."""
    packaged = PACKAGE / "examples"
    root = packaged if packaged.is_dir() else PACKAGE.parent
    files = [*root.glob("notebooks/*.md"), *(root / f"params/{n}.yaml" for n in _EXAMPLE_PARAMS)]
    with new_folder(folder) as scratch:
        for file in files:
            (scratch / file.parent.name).mkdir(exist_ok=True)
            shutil.copyfile(file, scratch / file.relative_to(root))


def notebook_params(namespace: Mapping[str, Any], own: Collection[str] = ()) -> "Params":
    """The parameters in a notebook's ``globals()``, but for any that are its `own`.

    papermill only warns of a name that the notebook lacks. So every name assigned in the latest
    cell that starts with ``# Parameters``, which papermill's injected cell does, must be known.
    """
    from tlm.study.params import Params

    cells = [cell for cell in namespace.get("In", []) if cell.startswith(_HEADING)]
    nodes = ast.walk(ast.parse(cells[-1] if cells else ""))
    assigned = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    names = {name for name in assigned if not name.startswith(("_", "PAPERMILL_"))}
    for name in sorted(names - {*Params.model_fields, *own}):
        raise unknown("parameter", name, [*Params.model_fields, *own])
    names = Params.model_fields.keys() & namespace.keys()
    return Params(**{name: namespace[name] for name in sorted(names)})


def start(namespace: Mapping[str, Any], own: Collection[str] = ()) -> "Experiment":
    """Check a notebook's parameters, and say what will run where."""
    from tlm.lm.device import hardware
    from tlm.study.experiment import Experiment

    made = Experiment(params := notebook_params(namespace, own))
    machine = hardware(made.device)
    print(f"corpus   {made.corpus.name}, {made.corpus.split} split")
    print(f"model    {params.lm}\nprofile  {params.profile_name}")
    print(f"device   {made.device} ({machine['device']}, {machine['threads']} threads)")
    source, target = made.corpus.domain(params.source), made.target_corpus.domain(params.target)
    for part, name, used, whole in [
        ("train", params.source, made.source.train, source.train),
        ("dev", params.source, made.source.dev, source.dev),
        ("test", params.target_name, made.target.test, target.test),
    ]:
        share = "all" if len(used) == len(whole) else f"{len(used):,} of"
        print(f"{part:<8} {name}: {share} {len(whole):,} sentences")
    return made


def program_path() -> str:
    """This environment's programs first, whether or not it is activated."""
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])


def execute(
    text: Path,
    executed: Path,
    options: Sequence[str],
    variables: Mapping[str, str] | None = None,
    quietly: bool = True,
) -> Path | None:
    """Run a Markdown notebook with papermill's `options`. One that fails is kept, with its error.

    If somebody has changed the file `executed`, it is renamed, and its new path is returned.
    """
    import jupytext

    with tempfile.TemporaryDirectory(prefix="tlm-") as scratch:
        source, result = Path(scratch, "source.ipynb"), Path(scratch, "result.ipynb")
        jupytext.write(jupytext.read(text), source)
        command = [sys.executable, "-m", "papermill", str(source), str(result), *options]
        done = subprocess.run(
            [*command, "--no-progress-bar", *([] if quietly else ["--stderr-file", "-"])],
            env={**os.environ, "PATH": program_path(), **(variables or {})},
            stderr=subprocess.PIPE,
            text=True,
        )
        cause = done.stderr.strip().rpartition("\n")[2]
        if not result.exists():
            raise TlmError(f"papermill could not start {text.name}: {cause}")
        notebook = jupytext.read(result)
    notebook.metadata.papermill.update(input_path=text.name, output_path=executed.name)
    written = WrittenFiles(executed.parent)
    kept = written.write(executed.name, jupytext.writes(notebook, "ipynb"))
    written.save()
    if done.returncode:
        raise TlmError(f"{executed} stopped at: {cause}")
    return kept


def execute_all(params: Path, out: Path, options: Sequence[str]) -> None:
    """Run the stage notebooks in turn, with their progress bars shown."""
    from tlm.settings import parse_yaml

    # papermill would take the later of two equal keys without a word.
    parse_yaml(params.read_bytes(), params)
    if not (texts := stage_notebooks()):
        raise TlmError(NONE_HERE)
    for text in texts:
        _log.info("Running %s", text.name)
        executed = out / f"{text.stem}.ipynb"
        if kept := execute(text, executed, ["-f", str(params), *options], quietly=False):
            _log.warning("%s had been changed, and is kept as %s", executed, kept.name)


def is_finished_run(executed: Path, text: Path) -> bool:
    """Whether papermill ran today's text of the notebook to its end."""
    import jupytext

    try:
        cells = jupytext.read(executed).cells
    except (OSError, ValueError):
        return False
    own = [cell for cell in cells if "injected-parameters" not in cell.metadata.get("tags", [])]
    is_current = [cell.source for cell in own] == [c.source for c in jupytext.read(text).cells]
    return is_current and all(map(_has_run, cells))


def _has_run(cell: Any) -> bool:
    """After Ctrl-C, papermill marks every cell as completed. Only the kernel's reply shows it."""
    if cell.cell_type != "code" or not cell.source.strip():
        return True
    has_failed = any(output.output_type == "error" for output in cell.outputs)
    return "shell.execute_reply" in cell.metadata.get("execution", {}) and not has_failed


class MarkdownHandler:
    """Lets papermill, which reads only JSON, read the Markdown notebooks under ``notebooks/``.

    papermill imports this module as it starts, so all else is imported late.
    """

    def __getattr__(self, name: str) -> Any:
        from papermill.iorw import LocalHandler

        return getattr(LocalHandler(), name)

    def read(self, path: str) -> str:
        import jupytext
        from papermill.iorw import LocalHandler

        if not path.endswith(".md"):
            return LocalHandler().read(path)
        _refuse_repeated_keys()
        return jupytext.writes(jupytext.read(path), "ipynb")


def _refuse_repeated_keys() -> None:
    """papermill's own reader of ``-f`` and ``-y`` would take the later value without a word."""
    import click

    from tlm.settings import parse_yaml

    context = click.get_current_context(silent=True)
    given = context.params if context else {}
    try:
        for file in filter(Path.is_file, map(Path, given.get("parameters_file", ()))):
            parse_yaml(file.read_bytes(), file)
        for values in given.get("parameters_yaml", ()):
            parse_yaml(values, "-y")
    except TlmError as error:
        raise click.ClickException(str(error)) from None


markdown_handler = MarkdownHandler()
