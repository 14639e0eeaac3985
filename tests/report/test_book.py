import re
import shutil
from collections import defaultdict
from statistics import mean

import jupytext
import pandas as pd
import pytest
from playwright.sync_api import expect
from support import ROOT

from tlm.errors import TlmError
from tlm.report import book


def pretend_papermill_ran(notebook, folder, status="completed"):
    executed = jupytext.read(notebook)
    for cell in executed.cells:
        cell.metadata["papermill"] = {"status": status}
    folder.mkdir(parents=True, exist_ok=True)
    jupytext.write(executed, folder / f"{notebook.stem}.ipynb")


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    """The book, built with no corpus. Only the first notebook is left for the build to run."""
    out = tmp_path_factory.mktemp("book")
    first, *others = sorted((ROOT / "notebooks").glob("*.md"))
    pretend_papermill_ran(first, out / "notebooks", status="failed")
    for notebook in others:
        pretend_papermill_ran(notebook, out / "notebooks")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TLM_LEDGER", str(ROOT / "book" / "results"))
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


def test_the_tables_show_the_ledger(visit, study):
    by_pair = defaultdict(lambda: defaultdict(list))
    for run in study:
        if (run.corpus, run.split, run.task, run.lm) == ("ewt", "study", "chunk", "bilm"):
            by_pair[run.source, run.target][run.condition].append(run.f1)
    assert by_pair
    page = visit("book/table_2.html")
    rows = [row.split("\t") for row in page.locator("table").first.inner_text().splitlines()]
    with page.expect_download() as saved:
        page.get_by_role("link", name="CSV").first.click()
    listed = pd.read_csv(saved.value.path()).set_index(["source", "target"])
    for (source, target), f1 in by_pair.items():
        if len(f1["base"]) == len(f1["T"]):
            base, adapted = mean(f1["base"]), mean(f1["T"])
            cell = next(row for row in rows if row[0] == source)[rows[0].index(target)]
            assert cell.rstrip("*") == f"{base:.1f} / {adapted:.1f}"
            assert listed["gain"][source, target] == pytest.approx(adapted - base, abs=1e-4)


def test_every_page_loads_its_figures_and_formulas_and_fits_a_phone(visit, html):
    pages = [*html.glob("book/**/*.html"), *html.glob("notebooks/*.html")]
    figures = formulas = 0
    for path in pages:
        page = visit(path.relative_to(html))
        widths = page.locator("article img").evaluate_all("all => all.map(i => i.naturalWidth)")
        assert all(widths), path
        written = page.locator("article .math").count()
        expect(page.locator("article .math mjx-container > svg")).to_have_count(written)
        assert page.locator("[data-mjx-error]").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
        figures, formulas = figures + len(widths), formulas + written
    assert min(len(pages), figures, formulas) >= 15


def test_search_finds_a_page(visit):
    found = visit("search.html?q=Bonferroni").locator("#search-results li a")
    expect(found.first).to_contain_text("The statistics")


@pytest.mark.parametrize(
    "content, error",
    [("```{code-cell}\n1 / 0\n```", "ZeroDivisionError"), ("[gone](gone.md)", "gone.md")],
)
def test_a_failing_cell_or_a_dead_link_fails_the_build(content, error, tmp_path, monkeypatch):
    with pytest.raises(TlmError, match=error):
        build_one_page(content, tmp_path, monkeypatch)


def test_a_slow_cell_does_not(tmp_path, monkeypatch):
    slow = "```{code-cell}\nimport time\ntime.sleep(31)\n6 * 70707\n```"
    index = build_one_page(slow, tmp_path, monkeypatch)
    assert "424242" in (index.parent / "book" / "index.html").read_text()


def build_one_page(content, root, monkeypatch):
    (root / "book" / "_static").mkdir(parents=True)
    shutil.copy(ROOT / "_config.yml", root)
    (root / "_toc.yml").write_text("format: jb-book\nroot: book/index\n")
    front_matter = (ROOT / "book" / "index.md").read_text().split("\n# ")[0]
    (root / "book" / "index.md").write_text(f"{front_matter}\n# A\n\n{content}\n")
    monkeypatch.setattr(book, "checkout", lambda: root)
    return book.build_book()
