import pytest


@pytest.fixture
def tiny_bilm(bilm, tmp_path):
    bilm.save(tmp_path / "tiny")
    return str(tmp_path / "tiny")
