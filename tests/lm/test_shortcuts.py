"""Each shortcut against the plain PyTorch that it replaces."""

import random

import numpy as np
import pytest
import torch
from support import TEXT

from tlm.lm import cpu
from tlm.lm.architecture import TINY
from tlm.lm.batching import batches_by_length
from tlm.lm.bilm import ElmoLstm
from tlm.lm.device import full_precision, seeded
from tlm.lm.layers import Dropout, reverse_within


@pytest.mark.parametrize("shape", [(5,), (7, 5), (2, 3, 5), (0, 5)])
@pytest.mark.parametrize("bias", [True, False])
def test_the_fast_linear_has_the_same_values_and_gradients(shape, bias, monkeypatch):
    monkeypatch.setattr(cpu, "mkl_is_slow", lambda: True)
    with seeded(0):
        linear, inputs = torch.nn.Linear(5, 4, bias), torch.randn(shape, requires_grad=True)
    # Live vectors are computed within a training step, so the blocks may nest.
    with cpu.fast_linear_layers(), full_precision(torch.device("cpu")):
        fast = linear(inputs)
    plain, leaves = linear(inputs), [inputs, *linear.parameters()]
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(
        *(torch.autograd.grad(y.square().sum(), leaves) for y in (fast, plain))
    )


def test_vectors_are_in_full_precision_under_a_callers_autocast(any_lm):
    plain = any_lm.embed(TEXT)
    with torch.autocast("cpu", torch.bfloat16):
        np.testing.assert_array_equal(any_lm.embed(TEXT)[1], plain[1])


def test_the_fused_lstm_equals_the_equations():
    with seeded(0):
        lstm, inputs = ElmoLstm(TINY), torch.randn(3, 9, TINY.width)
    torch.testing.assert_close(lstm(inputs), lstm._step_by_step(inputs))


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(share):
    dropout, ones = Dropout(share), torch.ones(100_001, 3)
    with seeded(0):
        dropped = dropout(ones)
    for lane in range(4):
        assert (dropped.flatten()[lane::4] == 0).float().mean() == pytest.approx(share, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert dropout.eval()(ones).equal(ones)


def test_reversal_leaves_padding_last():
    rows = torch.tensor([[1, 2, 3, 0], [4, 5, 6, 7], [8, 0, 0, 0]])[..., None]
    reversed_rows = reverse_within(rows, torch.tensor([3, 4, 1]))[..., 0]
    assert reversed_rows.tolist() == [[3, 2, 1, 0], [7, 6, 5, 4], [8, 0, 0, 0]]


@pytest.mark.parametrize("seed", range(5))
def test_batches_hold_every_item_within_the_budget(seed):
    lengths = random.Random(seed).choices(range(1, 60), k=200)
    batches = batches_by_length(lengths, 50, random.Random(seed))
    assert sorted(n for batch in batches for n in batch) == list(range(200))
    assert all(len(b) == 1 or len(b) * max(lengths[n] for n in b) <= 50 for b in batches)
    assert len(batches) == len(batches_by_length(lengths, 50))


def test_long_items_share_a_batch_up_to_the_least_size():
    assert [len(b) for b in batches_by_length([900] * 20, 2048, least=8)] == [8, 8, 4]


def test_subnormals_are_flushed_within_the_block_and_only_there():
    def product():
        return (torch.tensor(1e-30) * 1e-10).view(torch.int32).item()

    with cpu.flushing_subnormals():
        with cpu.flushing_subnormals():
            assert product() == 0
        assert product() == 0
    assert product() > 0
