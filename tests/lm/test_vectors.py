import numpy as np
import torch
from support import TEXT, random_vectors

from tlm.lm.vectors import Vectors


def test_stored_vectors_are_the_models(bilm, tmp_path):
    text = [*TEXT, [], TEXT[0]]
    Vectors.compute(bilm, text, tmp_path)
    stored = Vectors.load(tmp_path)
    assert isinstance(stored.values, np.memmap)
    for n, vectors in enumerate(bilm.embed(text)):
        np.testing.assert_allclose(stored[n], vectors, atol=2e-3)
    np.testing.assert_array_equal(stored.padded([1, 2])[1, :1], stored[2])


def test_a_text_with_no_word_is_stored(bilm, tmp_path):
    assert Vectors.compute(bilm, [[]], tmp_path)[0].shape == (0, *bilm.vector_shape)


def test_handing_pages_back_loses_no_value(bilm, tmp_path, monkeypatch):
    monkeypatch.setattr("tlm.lm.vectors._MOST_BYTES_IN_MEMORY", 0)
    stored, in_memory = Vectors.compute(bilm, TEXT, tmp_path), Vectors.compute(bilm, TEXT)
    for batch in ([0, 3], [3, 2, 0]):
        assert stored.padded(batch).equal(in_memory.padded(batch))


def test_a_device_with_room_serves_batches_from_its_own_copy(monkeypatch):
    expected = random_vectors([4, 9, 2]).padded([2, 0, 1])
    monkeypatch.setattr("tlm.lm.vectors.room_on", lambda _: 10**9)
    monkeypatch.setattr("tlm.lm.vectors._WORDS_SENT_AT_ONCE", 4)
    vectors = random_vectors([4, 9, 2])
    vectors.padded([0], torch.device("cpu"))
    vectors.values[:] = 0
    assert vectors.padded([2, 0, 1], torch.device("cpu")).equal(expected)
