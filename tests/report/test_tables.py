from dataclasses import replace

import numpy as np
import pytest
from invented_study import invented_run
from support import ROOT

from tlm.corpus.catalog import load_corpus
from tlm.corpus.corpus import Corpus, Domain
from tlm.corpus.sentence import Sentence
from tlm.evaluation.f1 import compare, sentence_counts
from tlm.files import read_json
from tlm.lm.catalog import SHIPPED_BILM, load_lm
from tlm.report import figures, tables
from tlm.report.adaptation import vector_shifts, word_gains
from tlm.report.domains import distances, familiarity
from tlm.report.gains import gains, paired
from tlm.study.ledger import Ledger, read_run


def test_the_committed_counts_follow_from_the_committed_spans(study, open_corpora):
    """One run of each test set, task and model is scored again. The rest must add up."""
    ledger = Ledger(ROOT / "book" / "results")
    chosen = {(r.corpus, r.split, r.target, r.task, r.lm): r for r in study}
    corpora = {names: load_corpus(*names) for names in {key[:2] for key in chosen}}
    assert len(chosen) >= 24
    for run in (read_run(ledger.path_of(run)) for run in chosen.values()):
        test = corpora[run.corpus, run.split].domain(run.target).test
        counts = sentence_counts(compare(test, run.task, run.predicted), len(test))
        np.testing.assert_array_equal(counts, run.counts)
    for run in study:
        assert tuple(np.sum(list(run.slices["label"].values()), axis=0)) == run.overall


def test_a_plugins_task_and_condition_break_no_table_or_plot():
    f1 = {"mine": 80, "T": 75, "base": 70}
    runs = [invented_run("events", "a", "b", condition, 0, f1[condition]) for condition in f1]
    listed = tables.runs_table(runs)[["task", "condition", "test F1"]]
    assert listed.values.tolist() == [["events", c, pytest.approx(f1[c])] for c in reversed(f1)]
    assert tables.slice_means(runs, "label")["mine"].tolist() == pytest.approx([80])
    gained = tables.gain_table(gains(paired(runs))).set_index("condition")
    assert gained["gain"].to_dict() == pytest.approx({"mine": 10, "T": 5})
    figures.learning_curves(tables.learning_table(runs))
    (axes,) = figures.by_group(tables.slice_table(runs, "length"), "length", "F1").axes
    bars = [bar.get_width() for bars in axes.containers for bar in bars]
    assert bars == pytest.approx([70, 75, 80])


def test_slices_of_runs_with_different_settings_are_never_averaged():
    runs = [
        invented_run("chunk", "a", "b", "base", seed, f1, changes={"head": {"epochs": epochs}})
        for seed, (epochs, f1) in enumerate([(1, 40), (9, 80), (9, 82)])
    ]
    means = tables.slice_means(runs, "label").set_index("settings")["base"]
    assert means.to_dict() == pytest.approx({"head.epochs = 1": 40, "head.epochs = 9": 81})
    assert len(figures.by_group(tables.mistake_table(runs), "kind", "count").axes) == 2


def test_distances_between_domains_by_hand():
    one, other = [Sentence(("A", "b"))], [Sentence(("a", "c"))]
    apart = distances(
        Corpus("c", "official", {"x": Domain(one, [], one), "y": Domain(one, [], other)})
    )
    assert apart["unseen"].tolist()[:2] == [0, 50]
    assert apart["divergence"].tolist()[:2] == pytest.approx([0, 0.5])


def test_word_gains_and_vector_shifts_by_hand():
    text = [["a", "b"], ["a"]]
    gained = word_gains(
        text, [np.array([3.0, 1]), np.array([5.0])], [np.array([1.0, 2]), np.array([1.0])]
    )
    assert gained.values.tolist() == [["a", 2, 4, 1, 3, 6], ["b", 1, 1, 2, -1, -1]]
    before, after = np.array([[[1.0, 0]], [[1, 0]]]), np.array([[[5.0, 0]], [[0, 2]]])
    assert vector_shifts(text[:1], [before], [after])["shift"].tolist() == [0, 1]


def test_the_model_cards_perplexities_are_the_shipped_models(open_corpora):
    stored = {row["domain"]: row for row in read_json(SHIPPED_BILM / "domains.json")["domains"]}
    web = load_corpus("ewt")
    assert list(stored) == [*web.domains, "wsj"]
    (row,) = familiarity(load_lm("bilm"), replace(web, domains={"email": web.domain("email")}))
    assert row == pytest.approx(stored["email"], abs=0.11)
