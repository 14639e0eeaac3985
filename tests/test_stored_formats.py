"""Files in ``format_1`` were written in the first version of each format. Never regenerate them."""

import pytest
from support import ROOT

from tlm.corpus.catalog import load_corpus
from tlm.corpus.sentence import queries, text_of
from tlm.lm.catalog import load_lm
from tlm.lm.vectors import Vectors
from tlm.study.ledger import Ledger
from tlm.study.params import Params
from tlm.tasks.checkpoint import load_head

STORED = ROOT / "tests" / "format_1"


def test_the_stored_model_and_head_give_the_stored_runs_predictions():
    params, (run,) = Params.read(STORED / "params.yaml"), Ledger(STORED / "ledger").runs()
    model, corpus = load_lm(STORED / "bilm", "cpu"), load_corpus(params.corpus)
    test = corpus.domain(params.target).test
    vectors = Vectors.compute(model, text_of(test))
    assert load_head(STORED / "head").predict(vectors, queries(test, run.task)) == run.predicted
    assert run.overall == (28, 20, 11)
    assert model.loss(text_of(corpus.domain(params.source).train)) == pytest.approx(
        1.9721, abs=1e-3
    )
