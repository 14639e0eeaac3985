"""Low-rank changes, against a plain model whose weights were changed by hand."""

import copy

import numpy as np
import pytest
import torch
from support import TEXT

from tlm import TlmError, load_lm
from tlm.lm.device import seeded
from tlm.lm.low_rank import LowRank, LowRankLM
from tlm.lm.masked import MaskedLM

SHAPE = LowRank(depth=2, kept=1, rank=3)


@pytest.fixture
def model(masked, tiny_bert):
    with seeded(0):
        model = LowRankLM(copy.deepcopy(masked), SHAPE, str(tiny_bert)).eval()
        for change in model.changes:
            torch.nn.init.normal_(change.up.weight)
    return model


def by_hand(model):
    plain = MaskedLM(copy.deepcopy(model.network), model.tokenizer).eval()
    weights = [w for w in plain.network.bert.encoder.layer[1].parameters() if w.dim() == 2]
    for own, change in zip(weights, model.changes, strict=True):
        own.data += change.up.weight @ change.down.weight
    return np.concatenate(plain.embed(TEXT))[:, :2]


def vectors(model):
    return np.concatenate(model.embed(TEXT))


def test_its_vectors_have_the_changes_and_its_loss_has_none(model, masked):
    assert vectors(model) == pytest.approx(by_hand(model), abs=1e-4)
    assert not np.allclose(vectors(model), vectors(masked)[:, :2], atol=0.1)
    assert model.loss(TEXT) == masked.loss(TEXT)


def test_only_the_changes_learn_and_what_they_learn_is_then_read(model):
    before = vectors(model)
    with model.learning_changes():
        found = torch.cat(model.batch_vectors(TEXT))
        found[:, :, 0].sum().backward()
    assert found.detach().numpy() == pytest.approx(before, abs=1e-4)
    learning = {name for name, weights in model.named_parameters() if weights.grad is not None}
    assert learning == {name for name, _ in model.changes.named_parameters("changes")}
    torch.optim.SGD(model.parameters(), lr=0.01).step()
    assert vectors(model) == pytest.approx(by_hand(model), abs=1e-4)
    assert not np.allclose(vectors(model), before, atol=0.01)


def test_fine_tuning_moves_the_plain_model_under_the_changes(model, masked):
    before, changes = vectors(model), copy.deepcopy(model.changes.state_dict())
    for one in (model, masked):
        one.finetune(TEXT, one.default_finetuning.changed(learning_rate=0.01))
    assert model.loss(TEXT) == pytest.approx(masked.loss(TEXT), abs=1e-4)
    assert all(torch.equal(changes[name], w) for name, w in model.changes.state_dict().items())
    assert vectors(model) == pytest.approx(by_hand(model), abs=1e-4)
    assert not np.allclose(vectors(model), before, atol=0.01)


def test_the_plain_model_is_saved_only_once_it_has_changed(model, tmp_path):
    for name in ("before", "after"):
        model.save(tmp_path / name)
        assert (tmp_path / name / "base").exists() == (name == "after")
        assert np.array_equal(vectors(load_lm(tmp_path / name, "cpu")), vectors(model))
        model.finetune(TEXT)
    (tmp_path / "after" / "base").rename(tmp_path / "moved")
    with pytest.raises(TlmError, match="base: the plain model is missing"):
        load_lm(tmp_path / "after")
