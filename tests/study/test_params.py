import pytest
from support import ROOT

from tlm.errors import InputError, TlmError
from tlm.method.profiles import load_profile
from tlm.study.experiment import Experiment
from tlm.study.notebooks import notebook_params
from tlm.study.params import Params


def test_every_params_file_names_data_that_exists(open_corpora):
    files = [path for path in (ROOT / "params").rglob("*.yaml") if path.parent.name != "licensed"]
    assert len(files) >= 25 + 12 + 5
    for path in files:
        assert Experiment(Params.read(path)).target.test, path


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sorce": "news"}, "did you mean 'source'"),
        ({"seed": 1}, "did you mean 'seeds'"),
        ({"tasks": ["chunks"]}, "did you mean 'chunk'"),
        ({"conditions": "base,t"}, "did you mean 'T'"),
        ({"profile": "labtop"}, "did you mean 'laptop'"),
        ({"head": {"epoch": 3}}, "did you mean 'epochs'"),
        ({"head": {"epochs": 0}}, "epochs = 0"),
        ({"head": {"epochs": True}}, "epochs = True"),
        ({"finetuning": {"learning_rat": 1}}, "did you mean 'learning_rate'"),
        ({"sentences": {"tests": 5}}, "'train', 'dev' or 'test'"),
        ({"seeds": "one"}, "seeds.* = 'one'"),
        ({"seeds": [1, 1]}, "repeated"),
        ({"seeds": []}, "at least 1"),
        ({"params_version": 99}, "newer tlm"),
    ],
)
def test_a_slip_is_an_error_that_says_how_to_mend_it(values, message):
    with pytest.raises(TlmError, match=message):
        Params(**values)


def test_single_values_and_commas_make_lists():
    assert Params(seeds="0, 2", tasks="srl") == Params(seeds=[0, 2], tasks=["srl"])


def test_broken_yaml_names_its_line(tmp_path):
    (tmp_path / "p.yaml").write_text("source: news\ntarget: a: b\n")
    with pytest.raises(InputError, match=r"p\.yaml:2: not YAML"):
        Params.read(tmp_path / "p.yaml")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("2020-13-45", "'2020-13-45' is no valid timestamp"),
        ("!!timestamp soon", 'failed to construct timestamp from "soon"'),
        ("!!int", "'' is no valid int"),
        ("!!bool maybe", "'maybe' is no valid bool"),
        ("9" * 5000, "'9{40}' is no valid int"),
    ],
    ids=lambda value: value[:20],
)
def test_a_value_that_yaml_cannot_build_names_its_line(tmp_path, value, cause):
    (tmp_path / "p.yaml").write_text(f"source: news\ntarget: {value}")
    with pytest.raises(InputError, match=rf"p\.yaml:2: not YAML \({cause}\)"):
        Params.read(tmp_path / "p.yaml")


def test_a_notebook_checks_only_its_latest_parameters_cell():
    history = ["# Parameters\nsorce = 'a'", "n = 3"]
    namespace = {"In": history, "sorce": "a", "source": "b", "n": 3}
    with pytest.raises(TlmError, match="did you mean 'source'"):
        notebook_params(namespace)
    history.append("# Parameters\nsource = 'b'")
    assert notebook_params(namespace) == Params(source="b")


@pytest.mark.parametrize("task", ["chunk", "srl"])
def test_the_paper_profile_is_appendix_d(task):
    appendix = {"mark_width": 50, "layers": 4, "hidden": 300, "batch": 32, "learning_rate": 0.001}
    appendix |= {"l2": 0.0001, "lstm_dropout": 0.1, "vector_dropout": 0.5, "forget_bias": 0}
    appendix |= {"epochs": 100, "halve_after": 50, "halve_every": 25, "gradient_clip": None}
    appendix |= {"encoder_rate": 0, "lm_loss": 0, "narrow": 0}
    assert dict(load_profile("paper").heads[task]) == appendix


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("seeds: [0]\nsource: news\nseeds: [1]\n", r':3: .*duplicate key "seeds"'),
        ("head: {epochs: 1, epochs: 2}\n", r':1: .*duplicate key "epochs"'),
        ("target: " + "[" * 600, "too deeply nested"),
    ],
    ids=["top", "nested", "deep"],
)
def test_a_repeated_key_is_refused(tmp_path, content, message):
    (tmp_path / "p.yaml").write_text(content)
    with pytest.raises(InputError, match=message):
        Params.read(tmp_path / "p.yaml")
