"""allennlp and TensorFlow are the oracles."""

import json
import shutil

import h5py
import numpy as np
import pytest
import torch
from support import TEXT, allennlp_elmo, shared

from tlm.errors import InputError, TlmError
from tlm.lm.catalog import load_lm
from tlm.lm.elmo_format import export_elmo, load_elmo

ODD_WORDS = [["x" * n for n in (5, 6, 9, 10, 17, 18, 43, 44, 47, 48, 60)], ["a" + "é" * 30, "😀"]]


def assert_allennlp_agrees(model, options, weights):
    elmo = allennlp_elmo()
    theirs = elmo._ElmoBiLm(str(options), str(weights)).eval()
    text = TEXT + ODD_WORDS
    with torch.no_grad():
        layers = torch.stack(theirs(elmo.batch_to_ids(text))["activations"], dim=2)
    for ours, expected in zip(model.embed(text), layers, strict=True):
        np.testing.assert_allclose(ours, expected[1 : len(ours) + 1], atol=1e-4)


@pytest.fixture
def official():
    return shared("elmo", "options.json"), shared("elmo", "lm_weights.hdf5")


@pytest.fixture
def exported(bilm, tmp_path):
    return export_elmo(bilm, tmp_path / "elmo")


def test_official_weights_give_tensorflows_vectors(official):
    model = load_lm(shared("elmo"), "cpu")
    for n, group in enumerate(json.loads(shared("elmo", "sentences.json").read_text())):
        with h5py.File(shared("elmo", f"lm_embeddings_{n}.hdf5")) as file:
            expected = file["0"][...]
        top = model.embed([group[0].split()])[0][:, -1]
        np.testing.assert_allclose(top, np.concatenate(expected, axis=-1), atol=1e-4)


def test_official_weights_give_allennlps_vectors(official):
    assert_allennlp_agrees(load_elmo(*official), *official)


def test_weights_with_no_softmax_are_fine_tuned_and_exported(official, tmp_path, caplog):
    model = load_elmo(*official)
    with pytest.raises(TlmError, match="no softmax"):
        model.loss(TEXT)
    before = model.embed(TEXT)[0]
    model.prepare_for(TEXT, model.default_finetuning)
    assert "encoder frozen" in caplog.text
    np.testing.assert_array_equal(model.embed(TEXT)[0], before)
    curve = model.finetune(TEXT, updates=20, watch={"own": TEXT})
    assert curve[-1]["own"] < curve[0]["own"]
    assert_allennlp_agrees(model, *export_elmo(model, tmp_path / "tuned"))


def test_the_shipped_model_drops_into_allennlp(tmp_path):
    model = load_lm("bilm", "cpu")
    assert_allennlp_agrees(model, *export_elmo(model, tmp_path / "shipped"))


@pytest.mark.parametrize("characters", [261, 262])
@pytest.mark.parametrize("has_projection", [True, False])
def test_an_export_loads_again_as_a_plain_lstm(bilm, exported, characters, has_projection):
    options, weights = exported
    options.write_text(options.read_text().replace("262", str(characters)))
    with h5py.File(weights, "r+") as file:
        names = []
        file.visit(names.append)
        for name in names:
            if name.endswith("W_P_0") and not has_projection:
                del file[name]
    loaded = load_elmo(options, weights)
    assert loaded.architecture == bilm.architecture
    np.testing.assert_allclose(loaded.embed(TEXT)[1], bilm.embed(TEXT)[1], atol=1e-5)


def test_weights_that_do_not_match_their_options_name_the_tensor(exported):
    options, weights = exported
    options.write_text(options.read_text().replace('"n_highway": 1', '"n_highway": 2'))
    with pytest.raises(InputError, match="CNN_high_1/W_transform"):
        load_elmo(options, weights)


def test_a_file_that_is_not_hdf5_is_named(exported):
    shutil.copy(*exported)
    with pytest.raises(InputError, match=r"weights\.hdf5: not a readable HDF5"):
        load_elmo(*exported)
