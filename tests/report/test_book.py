import base64
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from statistics import mean

import jupytext
import pandas as pd
import pytest
from jupyter_book.config import get_final_config
from nbformat.v4 import new_output
from playwright.sync_api import expect
from support import ROOT, missing

from tlm.errors import TlmError
from tlm.report import book
from tlm.study.ledger import Ledger
from tlm.study.params import Params

WIDGET = "application/vnd.jupyter.widget-view+json"


def pretend_papermill_ran(notebook, folder, outputs=(), **parameters):
    """`outputs` are those of the last cell of code."""
    executed = jupytext.read(notebook)
    executed.metadata["papermill"] = {"input_path": str(notebook), "parameters": parameters}
    for cell in executed.cells:
        cell.metadata["papermill"] = {"status": "completed"}
        if cell.cell_type == "code":
            cell.metadata["execution"], last = {"shell.execute_reply": "2026-01-01"}, cell
    last.outputs = list(outputs)
    folder.mkdir(parents=True, exist_ok=True)
    jupytext.write(executed, folder / f"{notebook.stem}.ipynb")


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    """Enough of the committed runs to fill a part of every table and figure."""
    folder, whole = tmp_path_factory.mktemp("results"), ROOT / "book" / "results"
    parts = ["ewt/*_weblog_reviews_*_0_*", "ewt/chunk_email_answers_*", "tuning/chunk_*_0_*"]
    for path in (path for part in [*parts, "conll2000/*_0_*"] for path in whole.glob(part)):
        (folder / path.parent.name).mkdir(exist_ok=True)
        shutil.copy(path, folder / path.parent.name)
    return Ledger(folder)


@pytest.fixture(scope="module")
def html(tmp_path_factory, ledger):
    """The book, built with no corpus. The first notebook was stopped, so the build runs it."""
    out = tmp_path_factory.mktemp("book")
    first, *others = sorted((ROOT / "notebooks").glob("*.md"))
    stop = new_output("error", ename="KeyboardInterrupt", evalue="", traceback=["Stopped here"])
    pretend_papermill_ran(first, out / "notebooks", [stop])
    printed = [
        new_output("stream", name="stdout", text=f"/private/models/mine\tin {out}/home/stages"),
        new_output("stream", name="stderr", text="/private/library.py:1: a warning"),
        new_output("display_data", data={"text/html": "a still", WIDGET: {"model_id": "0"}}),
        new_output("display_data", data={"text/plain": "0%|  |", WIDGET: {"model_id": "1"}}),
    ]
    for notebook in others:
        pretend_papermill_ran(notebook, out / "notebooks", printed, lm="/private/models/mine")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TLM_LEDGER", str(ledger.folder))
        patch.setenv("TLM_HOME", str(out / "home"))
        patch.delenv("TLM_DATA", raising=False)
        return book.build_book(out).parent


@pytest.fixture
def visit(html, browser):
    """Opens a page of the book with no network. A failed request or script fails the test."""
    page, faults = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))

    def visit(name):
        page.goto(f"{html.as_uri()}/{name}")
        return page

    yield visit
    page.close()
    assert faults == []


def test_a_notebooks_page_says_where_its_outputs_come_from(html):
    assert "Its figures mean nothing" in (html / "notebooks" / "01_corpora.html").read_text()
    assert "latest run" in (html / "notebooks" / "05_evaluate.html").read_text()


def test_a_downloaded_notebook_has_its_runs_values_in_its_one_cell_of_parameters(html):
    cells = jupytext.read(html / "_sources/notebooks/01_corpora.ipynb").cells
    (cell,) = (cell for cell in cells if cell.source.startswith("# Parameters"))
    values = {}
    exec(cell.source, {}, values)
    assert Params(**values) == Params.read(ROOT / "params" / "sample.yaml")
    assert "# the domain whose labels train the head" in cell.source


def test_an_interrupted_notebook_is_not_published(html):
    assert "Stopped here" not in (html / "notebooks" / "01_corpora.html").read_text()


def test_no_file_of_the_book_names_a_folder_of_this_machine(html, ledger):
    places = "/private/", ROOT, html.parent, ledger.folder, sys.prefix
    folders = [str(place).encode() for place in places]
    for name, content in contents(html).items():
        downloads = map(base64.b64decode, re.findall(rb'utf-8;base64,([^"]*)"', content))
        assert not [f for text in (content, *downloads) for f in folders if f in text], name
    assert (
        "mine\\tin $TLM_HOME/stages" in (html / "_sources/notebooks/05_evaluate.ipynb").read_text()
    )


def test_the_tables_show_the_ledger(visit, ledger):
    by_pair = defaultdict(lambda: defaultdict(list))
    for run in ledger.current(with_spans=False):
        if (run.corpus, run.split, run.task, run.lm) == ("ewt", "study", "chunk", "bilm"):
            by_pair[run.source, run.target][run.condition].append(run.f1)
    assert len(by_pair) == 2
    page = visit("book/table_2.html")
    read = "t => [...t.rows].map(row => [...row.cells].map(cell => cell.innerText))"
    rows = page.locator("table").first.evaluate(read)
    with page.expect_download() as saved:
        page.get_by_role("link", name="CSV").first.click()
    listed = pd.read_csv(saved.value.path()).set_index(["source", "target"])
    for (source, target), f1 in by_pair.items():
        base, adapted = mean(f1["base"]), mean(f1["T"])
        cell = next(row for row in rows if row[0] == source)[rows[0].index(target)]
        assert cell.rstrip("*↓") == f"{base:.1f} / {adapted:.1f}\n{adapted - base:+z.1f}"
        assert listed["gain"][source, target] == pytest.approx(adapted - base, abs=1e-4)


def test_every_page_loads_its_figures_and_formulas_and_fits_a_phone(visit, html):
    pages = [*html.glob("book/**/*.html"), *html.glob("notebooks/*.html")]
    figures = formulas = 0
    for path in pages:
        page = visit(path.relative_to(html))
        widths = page.locator("article img").evaluate_all("all => all.map(i => i.naturalWidth)")
        assert all(widths), path
        told = page.locator("article img").evaluate_all("all => all.map(i => i.alt)")
        assert all(len(text.split()) > 6 for text in told), path
        written = page.locator("article .math").count()
        expect(page.locator("article .math mjx-container > svg")).to_have_count(written)
        assert page.locator("[data-mjx-error]").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
        figures, formulas = figures + len(widths), formulas + written
    assert min(len(pages), figures, formulas) >= 15


def test_no_verdict_or_heat_map_is_cut_off_on_a_phone(visit):
    for name, inside in [("claims", "th"), ("table_1", ".heat"), ("table_2", ".heat")]:
        page = visit(f"book/{name}.html")
        boxes = page.locator(".scrolls", has=page.locator(inside))
        hidden = boxes.evaluate_all("all => all.map(box => box.scrollWidth - box.clientWidth)")
        assert hidden and not any(hidden), name


def test_a_cell_of_table_2_leads_to_its_seeds_interval_and_examples(visit, ledger):
    page = visit("book/table_2.html")
    page.locator("a.heat[href*=email]").first.click()
    shown = page.locator("#explorer [aria-live]")
    expect(shown).to_contain_text("with a 95% interval")
    own = [r for r in ledger.current(False) if (r.source, r.lm) == ("email", "bilm")]
    assert len(own) > 4
    assert all(f"{r.f1:.2f}" in shown.inner_text() for r in own if r.condition in ("base", "T"))
    before = shown.locator(".case").all_inner_texts()
    page.get_by_label("Error").select_option("boundary")
    assert before and shown.locator(".case").all_inner_texts() not in ([], before)
    page.get_by_label("Task").select_option("roles")
    page.reload()
    expect(shown).to_contain_text("Roles by BiLM, weblog → reviews")


def test_every_download_has_a_name_of_its_own_and_its_latex_compiles(html, tmp_path):
    program = shutil.which("pdflatex") or missing("pdflatex")
    pages = " ".join(path.read_text("utf-8") for path in html.glob("book/*.html"))
    found = re.findall(r'download="([^"]*\.tex)" href="[^,]*,([^"]*)"', pages)
    assert len(dict(found)) == len(found) > 40
    tables = "\n\n".join(base64.b64decode(data).decode() for _, data in found)
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{start}\n{tables}\n\\end{{document}}", "utf-8")
    command = [program, "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]


def test_a_control_is_published_as_its_still_and_a_progress_bar_not_at_all(html):
    page = (html / "notebooks" / "05_evaluate.html").read_text()
    assert "a still" in page
    page += (html / "_sources/notebooks/05_evaluate.ipynb").read_text()
    assert "widget-view" not in page and "0%|" not in page


def test_search_finds_a_page(visit):
    found = visit("search.html?q=Bonferroni").locator("#search-results li a")
    expect(found.first).to_contain_text("The statistics")


@pytest.fixture
def one_page(tmp_path, monkeypatch):
    """The only page of a book that has the real one's settings."""
    (tmp_path / "book" / "_static").mkdir(parents=True)
    shutil.copy(ROOT / "_config.yml", tmp_path)
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: book/index\n")
    monkeypatch.setattr(book, "checkout", lambda: tmp_path)
    return tmp_path / "book" / "index.md"


def test_a_failing_cell_fails_the_build_and_leaves_the_last_book(one_page, tmp_path):
    front_matter = (ROOT / "book" / "index.md").read_text().split("\n# ")[0]
    one_page.write_text(f"{front_matter}\n# A\n\n```{{code-cell}}\n1 / 0\n```\n")
    write(tmp_path / "_build", FIRST_RELEASE)
    with pytest.raises(TlmError, match="ZeroDivisionError"):
        book.build_book()
    assert contents(tmp_path / "_build") == FIRST_RELEASE


def test_a_dead_link_fails_the_build(one_page):
    one_page.write_text("# A\n\n[gone](gone.md)\n")
    with pytest.raises(TlmError, match=r"gone\.md"):
        book.build_book()


def test_a_cell_has_no_time_limit_where_jupyter_books_own_is_half_a_minute():
    def timeout(settings):
        made, _ = get_final_config(user_yaml=settings, cli_config={"latex_individualpages": False})
        return made["nb_execution_timeout"]

    assert (timeout(ROOT / "_config.yml"), timeout({})) == (-1, 30)


FIRST_RELEASE = {"html/.buildinfo": b"", "html/_static/tlm.css": b"p {}", "html/index.html": b"old"}
THE_USERS = {"html/.git/HEAD": b"main", "html/CNAME": b"example.org", "data/a.txt": b"a"}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def contents(folder):
    """Every file but tlm's record of them."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".tlm-" not in path.name)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def rebuild(one_page, tmp_path, monkeypatch):
    """Builds into ``out``, with `pages` in place of what Sphinx would write."""

    def rebuild(pages):
        monkeypatch.setattr(book, "_run_sphinx", lambda at, _: write(at / "_build/html", pages))
        book.build_book(tmp_path / "out")
        return contents(tmp_path / "out")

    return rebuild


def test_another_sphinx_site_is_refused_and_left_as_it_is(rebuild, tmp_path):
    site = THE_USERS | {"html/.buildinfo": b"", "html/index.html": b"mine"}
    write(tmp_path / "out", site)
    with pytest.raises(TlmError, match="not a book that tlm built"):
        rebuild({"index.html": b"new"})
    assert contents(tmp_path / "out") == site


def test_a_rebuild_replaces_and_deletes_only_untouched_pages(rebuild, tmp_path, caplog):
    rebuild(dict.fromkeys(["index.html", "a/edited.html", "gone.html", "gone-edited.html"], b"1"))
    assert not caplog.text
    edits = {"html/a/edited.html": b"mine", "html/gone-edited.html": b"mine", "html/b": b"mine"}
    write(tmp_path / "out", THE_USERS | edits)
    pages = dict.fromkeys(["index.html", "a/edited.html", "b"], b"2")
    assert rebuild(pages) == THE_USERS | {f"html/{name}": b"2" for name in pages} | {
        "html/gone-edited.html": b"mine",
        "html-kept-1/a/edited.html": b"mine",
        "html-kept-1/b": b"mine",
    }
    assert "html-kept-1" in caplog.text


def test_the_first_releases_book_is_rebuilt_and_its_pages_are_kept_once(rebuild, tmp_path):
    write(tmp_path / "out", FIRST_RELEASE | THE_USERS)
    kept = FIRST_RELEASE | THE_USERS | {"html-kept-1/index.html": b"old"}
    for index in (b"new", b"newer"):
        pages = {".buildinfo": b"", "_static/tlm.css": b"p {}", "index.html": index}
        assert rebuild(pages) == kept | {"html/index.html": index}
