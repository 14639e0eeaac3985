import base64
import csv
import io
import re
from dataclasses import replace

import pandas as pd
import pytest
from invented_study import invented_run, invented_study
from replication import analysis, beyond, chapters, error_changes, far, layouts, paper, readme
from replication.benchmarks import benchmark_gains
from replication.downloads import downloads
from replication.grid import grids
from replication.ready import card
from support import ROOT, shared

from tlm.annotate.advice import FINDINGS
from tlm.files import read_json
from tlm.report.domains import corpus_facts
from tlm.study.ledger import Ledger

PAIR = "base", "T"


def rows_of(name):
    with shared("paper", name).open() as file:
        return list(csv.reader(file))[1:]


def files_in(html):
    found = re.findall(r'download="([^"]*)" href="[^,]*,([^"]*)"', html.markup)
    return {name: base64.b64decode(data).decode() for name, data in found}


@pytest.fixture(scope="module")
def runs():
    """F1 is 60 plus the target's letters; T adds the source's, and each seed a point."""
    return invented_study(lambda s, t, c, seed: 60 + len(t) + len(s) * (c == "T") + seed)


def test_table_2_has_sources_in_rows_and_says_what_is_missing(runs):
    kept = [run for run in runs if (run.source, run.target) != ("weblog", "email")]
    grid, empty = grids(kept, "chunk", PAIR)
    cells = layouts.with_means(grid.by_pair, grid.by_source, grid.domains)
    table = layouts.pairs(cells, grid.domains).set_index("source")
    assert table.loc["email", "newsgroup"] == "69.5 / 74.5*"
    assert table.loc["email", "mean"] == "67.3 / 72.3*"
    assert table.loc["weblog", ["email", "mean"]].tolist() == ["not run"] * 2
    assert grid.by_pair["Holm p"].tolist() == pytest.approx([24 / 10_001] * 24)
    assert chapters.table_2([empty]).markup.count("not run") == 30
    assert "67.8 (4 of 5)" in chapters.SourceMeans(3, PAIR, kept).ours().markup


def test_a_sure_loss_has_neither_the_mark_nor_the_colour_of_a_gain():
    f1 = {"email": 75, "reviews": 65, "answers": 70}
    runs = [
        invented_run("chunk", "weblog", t, c, 0, f1[t] if c == "T" else 70)
        for t in f1
        for c in PAIR
    ]
    page = chapters.table_2(grids(runs, "chunk", PAIR)[:1])
    cells = {text: rgb for rgb, text in re.findall(r"rgb\((.*?) /.*?<br>(.*?)</a>", page.markup)}
    assert cells.keys() == {"+0.0", "+5.0*", "-5.0↓"}
    assert cells["+5.0*"] != cells["-5.0↓"]


def test_downloads_have_the_means_the_p_values_and_the_papers_rows(runs):
    listed, latex = files_in(chapters.table_2(grids(runs, "chunk", PAIR)[:1])).values()
    rows = pd.read_csv(io.StringIO(listed)).set_index(["source", "target"])
    assert len(rows) == 30
    assert rows.loc["email", "mean"][["base", "gain", "p"]].tolist() == [67.3, 5, 0.0001]
    assert "67.3 / 72.3*" in latex and "0.0001" in latex

    listed, latex = files_in(chapters.papers_table_2("chunk")).values()
    assert (pd.read_csv(io.StringIO(listed))["target"] == "mean").sum() == len(paper.DOMAINS)

    names = {"corpus": "conll2000", "split": "official"}
    own = [invented_run("chunk", "wsj", "wsj", c, 0, 90, **names) for c in PAIR]
    listed, latex = files_in(chapters.table_5(benchmark_gains(own))).values()
    figures = pd.read_csv(io.StringIO(listed)).query("LM != 'BiLM'")[["base", "T", "quoted F1"]]
    assert sorted(figures.stack().dropna()) == sorted(paper.BENCHMARKS.stack().dropna())
    assert "86.6*" in latex and "Holm p" in latex


def test_a_control_that_loses_to_base_shows_its_loss():
    f1 = {"email": {"base": 70, "CU": 68, "T": 71}, "reviews": {"base": 70, "T": 90}}
    runs = [invented_run("chunk", "weblog", t, c, 0, f1[t][c]) for t in f1 for c in f1[t]]
    gained = chapters.gains_over_base(("CU", "T"), runs).set_index("condition")
    assert gained["gain"].to_dict() == pytest.approx({"CU": -2, "T": 1})
    assert gained["pairs"].tolist() == [1, 1]
    assert "Not run" in chapters.against_base(("U", "U+T"), runs).markup


def test_a_licence_holders_runs_get_tables_of_their_own():
    names = {"corpus": "conll2012", "split": "official", "lm": "elmo-original", "profile": "paper"}
    runs = [invented_run("srl", "nw", "bc", c, 0, 80 + 5 * (c == "T"), **names) for c in PAIR]
    runs += [invented_run("srl", "all", "all", c, 0, 85, **names) for c in PAIR]
    assert not any(grid.cells for grid in grids(runs, "srl", PAIR))
    assert "80.0 / 85.0<br>+5.0*" in chapters.table_2(grids(runs, "srl", PAIR, "conll2012")).markup
    assert "not been run" in chapters.table_2(grids(runs, "chunk", PAIR, "conll2012")).markup
    table = layouts.benchmarks(benchmark_gains(runs)).set_index("system")["CoNLL-2012"]
    names = ["the paper, T", "our ELMo, paper heads, T", "our BiLM, T"]
    assert table[names].tolist() == ["86.6*", "85.0", "not run"]


def test_the_papers_tables_are_the_papers():
    assert paper.SIZES.astype(str).values.tolist() == rows_of("table_1.csv")
    shown = {}
    for task in ("chunk", "srl"):
        cells = layouts.with_means(paper.by_pair(task), paper.by_source(task, PAIR), paper.DOMAINS)
        laid_out = layouts.pairs(cells, paper.DOMAINS).rename(columns={"mean": "average"})
        for (source, target), cell in laid_out.set_index("source").stack().items():
            for condition, f1 in zip(PAIR, cell.split(" / "), strict=True):
                shown["2", task, source, target, condition] = f1
        for number, conditions in {"3": ("CU", "T"), "4": ("U", "U+T")}.items():
            means = paper.by_source(task, conditions).set_index("source")[list(conditions)]
            for (source, condition), f1 in means.stack().items():
                shown[number, task, source, "average", condition] = str(f1)
    assert shown == {tuple(names): f1 for *names, f1 in rows_of("tables_2_to_4.csv")}
    table = layouts.benchmarks(pd.DataFrame()).set_index("system")
    table.columns = ["conll2000", "conll2005-wsj", "conll2005-brown", "conll2012", "web"]
    printed = rows_of("table_5.csv")
    for system, benchmark, f1, is_significant in printed:
        row = f"the paper, {system}" if system in PAIR else system
        assert table.loc[row, benchmark] == f1 + "*" * (is_significant == "yes")
    assert table.map(lambda cell: cell[0].isdigit()).sum().sum() == len(printed)


def test_table_1_counts_the_corpora(open_corpora):
    facts = read_json(ROOT / "book" / "corpora.json")
    assert facts == corpus_facts()
    email = layouts.sizes(facts["sizes"]["ewt study"]).set_index("domain").loc["email"]
    assert email.tolist() == [2542, 6337, 524, 1155, 1834, 4200]


def test_the_error_analysis_adds_up_the_pairs_of_different_domains(runs):
    pooled = analysis.pooled(grids(runs, "chunk", PAIR))
    assert [(run.seed, run.condition) for run in pooled] == [(s, c) for s in (0, 1) for c in PAIR]
    ((_, _, _, gold, *f1),) = analysis.slice_gains(pooled, "label").values.tolist()
    assert [gold, *f1] == pytest.approx([20 * 800, 67.3, 74.1, 6.8, 6.8, 6.8])
    (flips,) = analysis.flip_table(pooled).to_dict("records")
    assert flips["fixed by T"] - flips["broken by T"] == pytest.approx(0.068 * gold)
    assert flips["fixed by another seed"] > 0
    (confused,) = analysis.confusion_table(pooled)[list(PAIR)].values.tolist()
    assert confused == pytest.approx([0.327 * gold, 0.259 * gold])
    assert analysis.mended_table(pooled[:1])["F1"].tolist() == pytest.approx([66.8] + [100] * 6)


def test_the_gain_is_found_to_follow_what_it_was_made_from():
    runs = invented_study(lambda s, t, c, seed: 60 + len(t) * (c == "T"), seeds=[0])
    factors = analysis.factor_table(grids(runs, "chunk", PAIR))
    (found,) = analysis.correlations(factors.round(6)).to_dict("records")
    assert [found["test words"], found["fall in perplexity (%)"]] == pytest.approx([1, -1])
    assert analysis.correlations(factors[factors["target"] == "email"]).empty


def test_downloads_keep_text_as_text():
    frame = pd.DataFrame({"=name": ["=SUM(A1)", "50% & $x$_"], "gain": [-0.5, 1 / 3]})
    files = files_in(downloads('A "table"', frame))
    assert list(csv.reader(io.StringIO(files["tlm_a_table.csv"]))) == [
        ["'=name", "gain"],
        ["'=SUM(A1)", "-0.5000"],
        ["50% & $x$_", "0.3333"],
    ]
    assert r"50\% \& \$x\$\_ & +0.33 \\" in files["tlm_a_table.tex"]


def test_a_further_condition_is_set_against_its_control_across_domains():
    f1 = {"base-warm": 70, "T-warm": 72}
    runs = invented_study(lambda s, t, condition, seed: 50 if s == t else f1[condition], f1)
    wanted = [("base-warm", "T-warm"), ("T", "T-warm")]
    (row,) = beyond.contrasts(runs, wanted).to_dict("records")
    assert [row["pairs"], row["F1"], row["gain"]] == pytest.approx([20, 72, 2])
    assert "<td" in beyond.shown(runs, *wanted).markup
    assert "No test set" in beyond.shown(runs, wanted[1]).markup


def test_a_table_never_mixes_two_versions_of_a_models_weights(runs):
    runs = [replace(r, lm_fingerprint="older") if r.source == "email" else r for r in runs]
    grid, _ = grids(runs, "chunk", PAIR)
    assert set(grid.by_pair["source"]) == {"answers", "newsgroup", "reviews", "weblog"}


def test_the_readme_quotes_the_ledger(study):
    text = (ROOT / "README.md").read_text()
    ledger = Ledger(ROOT / "book" / "results")
    points = far.distances(study, ledger)
    assert readme.with_results(text, study, points, ledger) == text
    assert readme.with_results(text, [], points[:0], ledger) != text
    assert readme.figure_stamp(study).encode() in (ROOT / readme.FIGURE).read_bytes()


def test_a_jobs_advice_quotes_the_ledger(study):
    points = far.distances(study, Ledger(ROOT / "book" / "results"))
    found = card.findings(read_json(card.RECORD), study, points)
    assert found == read_json(FINDINGS)
    quoted = [row["of"] for row in found["study"]]
    for task in ("chunks", "roles", "entities"):
        assert any(re.fullmatch(rf"{task} over \d+ far pairs? and \d+ seeds?", q) for q in quoted)
    # If a measure comes to foretell the gain, a job should take that measure of its text.
    assert "no measure foretells" in found["foretelling"]


def test_a_change_in_errors_is_per_thousand_gold_spans(study):
    own = [r for r in study if (r.corpus, r.task, r.lm, r.seed) == ("ewt", "srl", "bilm", 0)]
    base, tuned = ([r for r in own if r.condition == c and r.source != r.target] for c in PAIR)
    more = sum(r.mistakes["missing"] for r in tuned) - sum(r.mistakes["missing"] for r in base)
    (found,) = error_changes.changes(study).query(
        "task == 'roles, near' and LM == 'BiLM' and seed == 0 and kind == 'missing'"
    )[error_changes.CHANGE]
    assert found == pytest.approx(1000 * more / sum(r.overall.gold for r in base))
