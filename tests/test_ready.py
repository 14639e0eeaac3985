"""The ready labeller itself. Its language model is downloaded once, to the Hub's own cache."""

import json
import re

import pandas as pd
import pytest
import spacy
from replication import readme
from replication.ready import card
from replication.ready.measures import binned
from support import ROOT

import tlm
import tlm.component
from tlm.annotate import advice, annotate
from tlm.annotate.scores import f1_scores
from tlm.corpus.lines import files_under
from tlm.files import digest, home, read_json
from tlm.lm.hub import PINNED
from tlm.method.description import READY, Description
from tlm.method.profiles import load_profile

REVIEWS = ["The waiter brought the soup at noon.", "I wouldn't recommend this hotel."]


def test_it_says_who_did_what(ready):
    events = ready.tables(REVIEWS).events
    assert events[["who", "did", "what", "when", "negated"]].to_numpy().tolist() == [
        ["The waiter", "brought", "the soup", "at noon", False],
        ["I", "would not recommend", "this hotel", "", True],
    ]


def test_a_role_that_occurs_twice_can_be_sure(ready):
    (sentence,) = ready("Yesterday, we left the hotel at noon.")
    times = [a for a in sentence["predicates"][0]["arguments"] if a["label"] == "ARGM-TMP"]
    assert [one["text"] for one in times] == ["Yesterday", "at noon"]
    assert min(one["confidence"] for one in times) > 0.7


def test_a_plain_job_needs_no_corpus_stores_nothing_and_advises(ready, tmp_path):
    pd.DataFrame({"text": REVIEWS}).to_csv(tmp_path / "a.csv", index=False)
    summary = annotate(tmp_path / "a.csv", tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/events.csv")["who"].tolist() == ["The waiter", "I"]
    assert not files_under(home())
    assert "unlikely to help" in summary.advice[0]
    assert summary.advice[0] in str(summary)
    assert summary.advice[0] in (tmp_path / "out/index.html").read_text()


def test_its_tasks_can_be_chosen_by_any_collection(ready):
    for tasks in ("srl", {"srl"}, iter(["srl"])):
        assert ready.only(tasks).tasks == ["predicate", "srl"]


def test_it_adapts_by_the_best_trial_that_has_no_sure_loss():
    rows = pd.DataFrame(read_json(card.RECORD)["adapting"]).query("against == 'unadapted'")
    trials = rows.groupby("condition").agg({"gain": "mean", "high": "min"})
    best = trials.query("high > 0")["gain"].idxmax()
    assert Description.in_folder(READY).recipe["condition"] == best


def test_spacy_takes_it_by_default(ready):
    nlp = spacy.blank("en")
    nlp.add_pipe("tlm")
    doc = nlp(REVIEWS[0])
    assert ("The waiter", "ARG0") in [(s.text, s.label_) for s in doc.spans["sc"]]


def test_it_is_as_good_on_a_sample_of_development_data_as_its_card_says(ready, open_corpora):
    dev = tlm.load_corpus("ewt", "official").domain("all").dev[::12]
    stated = read_json(card.RECORD)["curve"][-1]
    for measure, f1 in f1_scores(ready, dev).items():
        assert f1 == pytest.approx(stated[measure], abs=2.5)


def test_it_is_small_and_pinned_and_adapts_as_its_profile_says():
    assert sum(path.stat().st_size for path in files_under(READY)) < 15e6
    name, commit = read_json(READY / "lm/low_rank.json")["origin"].split("@")
    assert PINNED[name] == commit
    assert Description.in_folder(READY).profile == load_profile("ready")


def test_the_card_is_that_of_these_weights():
    record, page = read_json(card.RECORD), (ROOT / readme.CARD).read_text()
    assert record["weights"] == card.weights_stamp()
    assert readme.with_measures(page, record) == page
    assert set(re.findall(r"<!-- end of (\w+)", page)) == card.parts(record).keys()
    for figure in card.reliability(record):
        assert digest(record["reliability"]).encode() in (ROOT / "book" / figure).read_bytes()


def test_the_error_of_calibration_weighs_each_bin_by_its_spans():
    bins = binned([0.25, 0.25, 0.25, 1.0], [True, False, False, False])
    assert card.calibration_error(bins) == pytest.approx(100 * (0.25 + 1) / 4)


@pytest.mark.parametrize(
    ("words", "low", "verdict"),
    [(9_999, 1, "unlikely to help:"), (10_000, 1, "may help"), (10_000, -1, "no gain")],
)
def test_the_advice_follows_the_findings(tmp_path, monkeypatch, words, low, verdict):
    found = read_json(advice.FINDINGS) | {"ready": [{"of": "x", "gain": 2, "low": low, "high": 3}]}
    (path := tmp_path / "findings.json").write_text(json.dumps(found))
    monkeypatch.setattr(advice, "FINDINGS", path)
    first, second, *_ = advice.advice(words, 0.001)
    assert verdict in first
    assert f"+2.0 ({low:+.1f} to +3.0) for x" in second
