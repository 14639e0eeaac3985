import csv
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT, shared

from tlm.corpus.catalog import load_corpus
from tlm.corpus.corpus import Corpus, Domain
from tlm.corpus.sentence import Sentence
from tlm.evaluation.f1 import Counts, compare, sentence_counts
from tlm.files import read_json
from tlm.lm.catalog import SHIPPED_BILM, load_lm
from tlm.report import paper, readme, tables
from tlm.report.adaptation import vector_shifts, word_gains
from tlm.report.domains import distances, familiarity


def test_gains_compare_conditions_over_the_seeds_that_they_share(study):
    def run(condition, seed, correct):
        return replace(
            study[0], condition=condition, seed=seed, counts=[Counts(10, 10, correct)] * 30
        )

    runs = [run("base", 0, 5), run("base", 1, 6), run("base", 2, 0), run("T", 0, 7), run("T", 1, 8)]
    other_weights = replace(run("T", 2, 9), lm_fingerprint="other")
    gained = tables.gains([*runs, other_weights, run("CU", 0, 1)])
    assert gained[["seeds", "base", "T", "gain", "p"]].values.tolist() == [
        pytest.approx([2, 55, 75, 20, 1 / 10_001])
    ]
    assert "above zero in 1, below zero in 0" in tables.verdict(gained)
    assert "above zero in 0, below zero in 1" in tables.verdict(tables.gains(runs, "T", "base"))


def test_the_committed_counts_follow_from_the_committed_spans(study, open_corpora):
    assert study
    for run in study:
        test = load_corpus(run.corpus, run.split).domain(run.target).test
        counts = sentence_counts(compare(test, run.task, run.predicted), len(test))
        np.testing.assert_array_equal(counts, run.counts)


def test_the_readme_quotes_the_ledger(study):
    text = (ROOT / "README.md").read_text()
    assert readme.with_results(text, study) == text != readme.with_results(text, [])
    assert readme.figure_stamp(study).encode() in (ROOT / readme.FIGURE).read_bytes()


def test_the_papers_figures_are_the_papers():
    with shared("paper", "tables_2_to_4.csv").open() as file:
        rows = [r for r in csv.DictReader(file) if r["table"] == "2"]
    for r in (r for r in rows if r["target"] != "average"):
        run = r["task"], r["source"], r["target"], r["condition"]
        assert paper.licensed_f1("conll2012", *run) == float(r["f1"])
    rows = [r for r in rows if r["target"] not in (r["source"], "average")]
    for task, gain in paper.MEAN_CROSS_DOMAIN_GAIN.items():
        base, t = (
            [float(r["f1"]) for r in rows if (r["task"], r["condition"]) == (task, condition)]
            for condition in ("base", "T")
        )
        assert len(base) == len(t) == 42
        assert np.mean(t) - np.mean(base) == pytest.approx(gain, abs=0.005)
    for condition, f1 in paper.CONLL2000_F1.items():
        assert f"\n{condition},conll2000,{f1}," in shared("paper", "table_5.csv").read_text()
        for name, source, target in [
            ("conll2005-wsj", "wsj", "wsj"),
            ("conll2005-brown", "wsj", "brown"),
            ("conll2012", "all", "all"),
        ]:
            f1 = paper.licensed_f1(name[:9], "srl", source, target, condition)
            assert f"\n{condition},{name},{f1}," in shared("paper", "table_5.csv").read_text()


def test_distances_between_domains_by_hand():
    one, other = [Sentence(("A", "b"))], [Sentence(("a", "c"))]
    apart = distances(
        Corpus("c", "official", {"x": Domain(one, [], one), "y": Domain(one, [], other)})
    )
    assert apart["unseen"].tolist()[:2] == [0, 50]
    assert apart["divergence"].tolist()[:2] == pytest.approx([0, 0.5])


def test_word_gains_and_vector_shifts_by_hand():
    text = [["a", "b"], ["a"]]
    gains = word_gains(
        text, [np.array([3.0, 1]), np.array([5.0])], [np.array([1.0, 2]), np.array([1.0])]
    )
    assert gains.values.tolist() == [["a", 2, 4, 1, 3, 6], ["b", 1, 1, 2, -1, -1]]
    before, after = np.array([[[1.0, 0]], [[1, 0]]]), np.array([[[5.0, 0]], [[0, 2]]])
    assert vector_shifts(text[:1], [before], [after])["shift"].tolist() == [0, 1]


def test_the_model_cards_perplexities_are_the_shipped_models(open_corpora):
    stored = {row["domain"]: row for row in read_json(SHIPPED_BILM / "domains.json")["domains"]}
    web = load_corpus("ewt")
    assert list(stored) == [*web.domains, "wsj"]
    (row,) = familiarity(load_lm("bilm"), replace(web, domains={"email": web.domain("email")}))
    assert row == pytest.approx(stored["email"], abs=0.11)
