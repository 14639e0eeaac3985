import shutil
import string

import pytest
import torch
from support import ROOT, TEXT, file_server, missing, shared

import tlm
from tlm.lm.architecture import TINY
from tlm.lm.bilm import BiLM
from tlm.lm.device import seeded
from tlm.lm.masked import MaskedLM
from tlm.lm.softmax import commonest_words
from tlm.registry import TABLES


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test touches the user's store or the book's ledger."""
    monkeypatch.setenv("TLM_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("TLM_LEDGER", str(tmp_path_factory.mktemp("ledger")))
    monkeypatch.setenv("TLM_PROGRESS", "0")
    monkeypatch.delenv("TLM_DATA", raising=False)


@pytest.fixture(autouse=True)
def no_additions_left():
    """What one test adds to the tables, the next does not see."""
    yield
    for table in TABLES:
        for entry in table.additions():
            del table._added[entry.name]


@pytest.fixture
def open_corpora(monkeypatch):
    monkeypatch.setenv("TLM_DATA", str(shared("corpora")))


@pytest.fixture
def bilm():
    with seeded(0):
        return BiLM(TINY, commonest_words(TEXT, 12)).eval()


@pytest.fixture
def tiny_bilm(bilm, tmp_path):
    """Its folder."""
    bilm.save(tmp_path / "tiny")
    return str(tmp_path / "tiny")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """A store for a file's tests to share, with a tiny BiLM in its folder ``tiny``."""
    folder = tmp_path_factory.mktemp("store")
    with seeded(0):
        BiLM(TINY, commonest_words(TEXT, 12)).save(folder / "tiny")
    return folder


@pytest.fixture
def experiment(tiny_bilm):
    """Makes experiments on the sample with a tiny BiLM, given changes to the parameters."""
    from tlm.study.experiment import Experiment
    from tlm.study.params import Params

    params = Params.read(ROOT / "params" / "sample.yaml", lm=tiny_bilm)
    return lambda **changes: Experiment(params.changed(**changes))


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """The folder of an untrained BERT that spells most words out, and reads 32 pieces at most."""
    from transformers import BertConfig, BertForMaskedLM, BertTokenizerFast

    folder = tmp_path_factory.mktemp("models") / "tiny-bert"
    folder.mkdir()
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "cat", "man", *".,![]"]
    pieces += [prefix + letter for prefix in ("", "##") for letter in string.ascii_letters]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    BertTokenizerFast.from_pretrained(folder, do_lower_case=False).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=34,
        initializer_range=0.2,
    )
    with seeded(0):
        BertForMaskedLM(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def ready():
    """The ready labeller, if its language model can be had."""
    try:
        return tlm.load(device="cpu")
    except tlm.TlmError as error:
        if "has not been downloaded" not in str(error):
            raise
        missing("RoBERTa from the Hugging Face Hub")


@pytest.fixture
def masked(tiny_bert):
    return MaskedLM.load(tiny_bert)


@pytest.fixture(params=["bilm", "masked"])
def any_lm(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def cuda():
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return torch.device("cuda")


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    program = next(found, None) or missing("Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with file_server(tmp_path) as running:
        yield running
