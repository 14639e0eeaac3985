import re
import shutil

import jupytext
import pytest
from support import ROOT

from tlm.errors import TlmError
from tlm.report import book, tables
from tlm.study.ledger import Ledger
from tlm.study.profiles import profiles


def pretend_papermill_ran(notebook, folder, status="completed"):
    executed = jupytext.read(notebook)
    for cell in executed.cells:
        cell.metadata["papermill"] = {"status": status}
    folder.mkdir(parents=True, exist_ok=True)
    jupytext.write(executed, folder / f"{notebook.stem}.ipynb")


@pytest.fixture
def out(tmp_path):
    """A build folder in which only the first notebook is left for the build to run."""
    first, *others = sorted((ROOT / "notebooks").glob("*.md"))
    pretend_papermill_ran(first, tmp_path / "out" / "notebooks", status="failed")
    for notebook in others:
        pretend_papermill_ran(notebook, tmp_path / "out" / "notebooks")
    return tmp_path / "out"


def test_the_book_builds_from_the_ledger_alone(out, monkeypatch):
    monkeypatch.setenv("TLM_LEDGER", str(ROOT / "book" / "results"))
    html = book.build_book(out).parent
    page = (html / "book" / "gains.html").read_text()
    gains = tables.gains(run for run in Ledger().current() if run.is_in_study)
    assert len(gains) >= 5
    for row in gains.itertuples():
        assert all(
            f">{cell}<" in page for cell in (f"{row.base:.2f}", f"{row.gain:+.2f}", f"{row.p:.4f}")
        )
    assert "Its figures mean nothing" in (html / "notebooks" / "01_corpora.html").read_text()
    assert "latest run" in (html / "notebooks" / "05_evaluate.html").read_text()
    assert re.findall(r'<script[^>]* src="https?://[^"]*', page) == []


def test_a_failing_cell_fails_the_build(tmp_path, monkeypatch):
    (tmp_path / "book" / "_static").mkdir(parents=True)
    shutil.copy(ROOT / "_config.yml", tmp_path)
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: book/index\n")
    front_matter = (ROOT / "book" / "index.md").read_text().split("\n# ")[0]
    (tmp_path / "book" / "index.md").write_text(
        front_matter + "\n# A\n\n```{code-cell}\n1 / 0\n```\n"
    )
    monkeypatch.setattr(book, "checkout", lambda: tmp_path)
    with pytest.raises(TlmError, match="ZeroDivisionError"):
        book.build_book()


@pytest.mark.parametrize("page", ["python.md", "language_models.md"])
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "book" / "manual" / page).read_text(), re.S
    )
    assert examples
    monkeypatch.chdir(tmp_path)
    for example in examples:
        exec(example, {})


def test_the_manual_lists_the_profiles_as_they_are():
    manual = (ROOT / "book" / "manual" / "parameters.md").read_text()
    for name, _ in profiles()["paper"].heads["chunk"]:
        values = [
            [getattr(p.heads[t], name) for t in ("chunk", "srl")] for p in profiles().values()
        ]
        written = [["none" if v is None else f"{v:g}" for v in pair] for pair in values]
        cells = (c if c == r else f"{c} for chunks, {r} for roles" for c, r in written)
        assert f"| `{name}` | {' | '.join(cells)} |" in manual
