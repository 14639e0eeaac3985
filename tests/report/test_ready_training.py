"""The ready labeller's training, on the sample with a tiny BERT."""

import shutil

import pytest
from replication.ready import training

from tlm.files import digest_files
from tlm.lm import hub
from tlm.lm.masked import MaskedLM


@pytest.fixture
def recipe(tiny_bert, monkeypatch):
    monkeypatch.setattr(hub, "snapshot", lambda *_: tiny_bert)
    monkeypatch.setattr(hub, "commit_of", lambda _: "0" * 40)
    head = {"narrow": 16, "epochs": 1}
    return training.Recipe(
        start={"corpus": "sample", "lm": "tiny/bert", "profile": "smoke", "head": head},
        shape={"depth": 3, "kept": 1, "rank": 4},
        epochs=4,
        batch_positions=64,
        learning_rate=0.01,
        weights={"chunk": 1, "predicate": 1, "srl": 1},
    )


def test_it_learns_every_task_and_resumes_to_the_same_weights(recipe, tiny_bert, tmp_path):
    labeller, curve = training.trained(recipe, tmp_path)
    for measure in ("chunks", "predicates", "roles, predicates given"):
        assert curve[-1][measure] > curve[0][measure]
    assert all(change.up.weight.any() for change in labeller.lm.changes)
    assert labeller.lm.loss([["the", "cat"]]) == MaskedLM.load(tiny_bert).loss([["the", "cat"]])

    weights = sorted(tmp_path.glob("epoch-4/**/*.safetensors"))
    before = digest_files(weights)
    for epoch in (3, 4):
        shutil.rmtree(tmp_path / f"epoch-{epoch}")
    training.trained(recipe, tmp_path)
    assert digest_files(weights) == before
