import pytest
from support import ROOT

from tlm.study.experiment import Experiment
from tlm.study.params import Params


@pytest.fixture
def experiment(bilm, tmp_path):
    """Makes experiments on the sample with a tiny BiLM, given changes to the parameters."""
    bilm.save(tmp_path / "tiny")
    params = Params.read(ROOT / "params" / "sample.yaml")
    return lambda **changes: Experiment(params.changed(**{"lm": str(tmp_path / "tiny"), **changes}))
