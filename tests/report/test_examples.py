"""The committed sentences, and what the book makes of them."""

import json
import re
from collections import Counter

import pytest
from invented_study import invented_run
from replication import examples, explorer
from replication.examples import BROKEN, MENDED
from support import ROOT

from tlm.corpus.catalog import load_corpus
from tlm.corpus.sentence import Sentence
from tlm.evaluation.f1 import units
from tlm.evaluation.mistakes import KINDS
from tlm.study.ledger import Ledger

LEDGER, POOL = Ledger(ROOT / "book" / "results"), examples.read_pool()
IN_THE_LAST_NOTEBOOK = 11


def test_there_are_at_most_300_and_each_corpus_has_its_credit():
    sentences = {(*at[:2], one.query.sentence) for at, own in POOL.items() for one in own}
    assert len(sentences) + IN_THE_LAST_NOTEBOOK <= 300
    for own in json.loads(examples.FILE.read_text("utf-8"))["sets"]:
        assert own["from"] == examples.CREDITS[own["corpus"], own["target"]]


@pytest.mark.parametrize("end", ["at 555 0100", "at a@b.c", "with Ann Lee", "you killer"])
def test_a_sentence_with_personal_details_or_coarse_words_is_passed_over(end):
    test = [Sentence(tuple(f"Well , I think you should call {e}".split()), ()) for e in (end, "us")]
    assert [one.number for one in examples.short_sentences(test, "chunk")] == [1]


def test_they_are_the_corporas_own(open_corpora):
    corpora = {name: load_corpus(name) for name in {corpus for corpus, *_ in POOL}}
    for (corpus, target, task), own in POOL.items():
        assert set(own) <= set(examples.short_sentences(corpora[corpus].domain(target).test, task))


def test_each_sentences_spans_give_the_counts_that_its_run_recorded(study):
    matches = examples.first_seeds(run for run in study if run.source in ("email", "weblog", "web"))
    checked = 0
    for match in matches:
        counts = Counter()
        for case in examples.cases(match, POOL, LEDGER):
            gold = units(case.asked.gold, case.run.task)
            for side, run in enumerate(match):
                found = units(case.answers[run.condition], run.task)
                counts[side, case.asked.query.sentence] += len(gold & found)
        assert all(match[side].counts[n].correct == right for (side, n), right in counts.items())
        checked += len(counts)
    assert checked > 2000


def test_every_kind_is_shown_mended_and_broken_for_the_papers_tasks(study):
    found = examples.cross_domain_cases(study, LEDGER)
    for task in ("chunk", "srl"):
        for kind in KINDS:
            own = [case for case in found if case.run.task == task]
            (mended,), (broken,) = (examples.clearest(own, kind, way) for way in (MENDED, BROKEN))
            assert mended.after[kind] < mended.before[kind]
            assert broken.after[kind] > broken.before[kind]
    best = examples.best_mended(found)
    assert best.answers["T"] == best.asked.gold != best.answers["base"]


@pytest.mark.parametrize("most, chosen", [(1, {3}), (2, {3, 2}), (9, {3, 2})])
def test_the_rule_takes_what_adds_most_and_stops_when_nothing_does(most, chosen):
    shows = {5: set("de"), 1: set("abc"), 2: set("de"), 3: set("abcf")}
    assert examples.covering(shows, most) == chosen


def test_a_name_cannot_end_the_explorers_data():
    name = "</script><!--<script>"
    runs = [invented_run("chunk", name, "b", c, 0, 70, corpus="far") for c in ("base", "T")]
    markup = explorer.explorer(runs, Ledger()).markup
    (view,) = json.loads(re.search(r'json">(.*?)</script>', markup)[1])
    assert view["pair"] == f"{name} → b"
    assert "<!--" not in markup
