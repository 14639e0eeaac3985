import json
import math

import numpy as np
import pytest
import torch
from support import TEXT

from tlm.errors import InputError
from tlm.lm.bilm import BiLM
from tlm.lm.catalog import load_lm
from tlm.lm.device import seeded
from tlm.lm.softmax import UNKNOWN, WordSoftmax


def test_each_direction_sees_only_its_own_side(bilm):
    one, other = bilm.embed([["a", "cat", "kept", "the", "man"], ["a", "cat", "was", "the", "man"]])
    is_same = np.isclose(one, other, atol=1e-6).reshape(5, 3, 2, -1).all(-1)
    assert is_same[:, 0, 0].tolist() == [True, True, False, True, True]
    assert is_same[:, 2, 0].tolist() == [True, True, False, False, False]
    assert is_same[:, 2, 1].tolist() == [False, False, False, True, True]


def test_a_words_loss_comes_from_its_neighbours_states(bilm):
    words = TEXT[1]
    top = torch.from_numpy(bilm.embed([words])[0][:, -1])
    rightward, leftward = top.chunk(2, dim=-1)
    for t in range(1, len(words) - 1):
        states = torch.stack([rightward[t - 1], leftward[t + 1]])
        scores = (states @ bilm.softmax.weight.T + bilm.softmax.bias).log_softmax(-1)
        expected = -scores[:, bilm.softmax.rows(words)[t]].mean().item()
        assert bilm.word_losses([words])[0][t] == pytest.approx(expected, abs=1e-5)


def test_growing_the_vocabulary_changes_no_comparable_loss(bilm):
    before, size = np.concatenate(bilm.word_losses(TEXT)), len(bilm.softmax.bias)
    bilm.softmax.grow(TEXT)
    assert len(bilm.softmax.bias) == 3 + len({word for words in TEXT for word in words}) > size
    assert UNKNOWN not in bilm.softmax.rows(TEXT[4])
    np.testing.assert_allclose(np.concatenate(bilm.word_losses(TEXT)), before, atol=1e-5)


@torch.no_grad()
def test_the_sampled_softmax_estimates_the_normaliser_without_bias():
    with seeded(0):
        softmax = WordSoftmax(8, [str(n) for n in range(300)])
        states, targets = torch.randn(4, 8), torch.tensor([0, 15, 25, 290])
        exact = softmax(states, targets).exp()
        estimates = torch.stack([softmax(states, targets, samples=40).exp() for _ in range(1500)])
    assert estimates.std(0).min() > 0
    torch.testing.assert_close(estimates.mean(0), exact, rtol=0.01, atol=0)


def test_a_newer_format_is_refused(bilm, tmp_path):
    bilm.save(tmp_path / "model")
    path = tmp_path / "model" / "bilm.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="upgrade tlm"):
        BiLM.load(path.parent)


def test_the_shipped_model_prefers_english_word_order():
    shipped = load_lm("bilm", "cpu")
    assert shipped.loss(TEXT) + math.log(5) < shipped.loss([words[::-1] for words in TEXT])


@torch.no_grad()
def test_batches_that_share_their_words_vectors_give_what_each_gives_alone(bilm, monkeypatch):
    batches = [[words] for words in TEXT]
    alone = [bilm.batch_vectors(batch) for batch in batches]
    monkeypatch.setattr("tlm.lm.bilm._TYPES_AT_ONCE", 4)
    monkeypatch.setattr("tlm.lm.bilm._BATCHES_TO_A_LEXICON", 2)
    torch.testing.assert_close(list(bilm.vectors_by_batch(batches)), alone)


def test_the_untrained_bilm_has_the_shipped_architecture_and_always_the_same_weights(
    tmp_path, monkeypatch
):
    first = load_lm("untrained-bilm", "cpu")
    monkeypatch.setenv("TLM_HOME", str(tmp_path))
    torch.testing.assert_close(load_lm("untrained-bilm", "cpu").state_dict(), first.state_dict())
    assert first.architecture == load_lm("bilm", "cpu").architecture
    assert not first.has_loss
