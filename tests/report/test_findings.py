"""Each chapter's words hold on the committed ledger, and stop holding on runs that belie them."""

import html
from dataclasses import replace

import pandas as pd
import pytest
from invented_study import invented_run, invented_study
from replication import claims, error_changes, far, findings, trials
from replication.benchmarks import benchmark_gains
from replication.study import MAIN
from support import ROOT

from tlm.files import read_json
from tlm.study.ledger import Ledger

BOOK = ROOT / "book"
LEDGER, MASKED = Ledger(BOOK / "results"), MAIN.lm
FROM_RUNS = {
    "works": findings.whether_it_works,
    "pays": lambda runs: findings.when_it_pays(runs, far.distances(runs, LEDGER)),
    "matters": findings.what_matters_more,
    "claims": lambda runs: findings.of_claims(claims.claims(runs)),
    "table 2": findings.of_table_2,
    "table 3": findings.of_table_3,
    "table 4": findings.of_table_4,
    "table 5": lambda runs: findings.of_table_5(benchmark_gains(runs)),
    "errors": lambda runs: findings.of_errors(error_changes.changes(runs)),
    "beyond": findings.of_beyond,
}


@pytest.mark.parametrize("name", FROM_RUNS)
def test_the_ledger_supports_the_words_and_an_empty_one_does_not(name, study):
    found, empty = FROM_RUNS[name](study), FROM_RUNS[name]([])
    assert found.lead == found.words, found.figures
    assert "nan" not in found.figures
    assert not empty.is_supported


def scoring(f1, **others):
    """One seed, with each condition's F1 the same on every pair."""
    return invented_study(lambda s, t, c, seed: f1[c], f1, seeds=[0], **others)


@pytest.mark.parametrize(
    "name, f1",
    [
        ("works", {"base": 70, "T": 69}),
        ("works", {"base": 70, "T": 73}),
        ("claims", {"base": 70, "T": 69}),
        ("table 2", {"base": 70, "T": 69}),
        ("table 3", {"CU": 70, "T": 70}),
        ("table 4", {"U": 70, "U+T": 70}),
        ("errors", {"base": 70, "T": 71}),
        ("beyond", {"base": 70, "base-vote": 71, "T-self": 73}),
    ],
)
def test_other_runs_get_the_figures_without_the_words(name, f1):
    found = FROM_RUNS[name](scoring(f1))
    assert found.figures != far.NOT_RUN
    assert found.figures in html.unescape(found.shown.markup)
    assert found.words not in html.unescape(found.shown.markup)


@pytest.mark.parametrize("larger, is_supported", [(75, True), (71, False)])
def test_a_model_matters_more_only_if_it_is_worth_more_than_the_gain(larger, is_supported):
    runs = scoring({"base": 70, "T": 72, "base-vote": 73})
    runs += scoring({"base": larger, "T": larger + 2}, lm=MASKED)
    found = findings.what_matters_more(runs)
    assert found.is_supported == is_supported
    assert f"gives +{larger - 70} F1. Letting three task models vote gives +3.0." in found.figures


@pytest.mark.parametrize(
    "small, large, is_supported",
    [
        ((5, 5), (0, 4), True),
        ((5, 5), (5, 5), False),
        ((0, 4), (0, 4), False),
        ((5, 5), (0, -4), False),
    ],
)
def test_table_3_needs_a_lead_in_every_setting_that_is_sure_in_only_some(
    small, large, is_supported
):
    def gaining(by_seed, **others):
        def f1(source, target, condition, seed):
            return 70 + by_seed[seed] * (condition == "T")

        return invented_study(f1, ["CU", "T"], seeds=[0, 1], **others)

    found = findings.of_table_3(gaining(small) + gaining(large, lm=MASKED))
    assert found.is_supported == is_supported, found.figures


def test_single_seeds_are_counted_among_all_settings_and_not_among_the_sure():
    f1 = {"CU": 70, "T": 70}
    runs = scoring(f1)
    assert findings.of_table_3(runs).figures.endswith("Each setting has only one seed.")
    runs += invented_study(lambda s, t, c, seed: f1[c], f1, lm=MASKED)
    told = findings.of_table_3(runs).figures
    assert told.endswith("above zero in none of 2 settings. Of the 2, 1 has only one seed.")


def test_a_sure_gain_on_a_benchmark_belies_table_5():
    names = {"corpus": "conll2000", "split": "official"}
    f1 = {"base": 90, "T": 95}
    runs = [invented_run("chunk", "wsj", "wsj", c, 0, f1[c], **names) for c in f1]
    assert not FROM_RUNS["table 5"](runs).is_supported


def test_a_distance_that_foretells_the_gain_belies_the_first_page():
    gains = {"a": 0, "b": 2, "c": 4, "d": 6, "e": 8, "f": 10, "g": 12, "h": 14}
    names = {"corpus": "far", "lm": MASKED}
    runs = [
        replace(
            invented_run("chunk", "weblog", t, c, 0, 70 + gain * (c == "T"), **names),
            texts={"unseen": gain},
        )
        for t, gain in gains.items()
        for c in ("base", "T")
    ]
    found = FROM_RUNS["pays"](runs)
    assert "to +14.0 (chunks in h text, 1 seed). A measure of distance" in found.figures
    assert not found.is_supported


def test_the_first_page_gives_the_range_of_the_main_model_however_many_targets_another_has():
    gains = {("a", MASKED): 0, ("b", MASKED): 4, **{(t, "bilm"): 9 for t in "abc"}}
    runs = [
        invented_run("chunk", "weblog", t, c, 0, 70 + gain * (c == "T"), corpus="far", lm=lm)
        for (t, lm), gain in gains.items()
        for c in ("base", "T")
    ]
    told = FROM_RUNS["pays"](runs).figures
    assert "with DistilBERT, it runs from +0.0 (chunks in a text, 1 seed) to +4.0" in told


def test_the_findings_of_the_sizes_and_of_the_trials():
    sizes = read_json(BOOK / "corpora.json")["sizes"]
    assert findings.of_table_1(sizes["ewt study"]).is_supported
    assert not findings.of_table_1(sizes["ewt official"]).is_supported

    tried = trials.of_finetuning(BOOK / "plans", LEDGER.trials(with_spans=False))
    assert findings.of_tuning(tried).is_supported
    better = tried.iloc[[0]].assign(change="magic", gain=9)
    assert not findings.of_tuning(pd.concat([tried, better])).is_supported
