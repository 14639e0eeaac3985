"""Jobs that start from a saved labeller, with a tiny language model and the invented sample."""

import json

import pytest
from support import SAMPLE

import tlm
from tlm.annotate import annotate
from tlm.annotate.options import Options
from tlm.annotate.records import read_records
from tlm.cli import main
from tlm.files import home
from tlm.method.annotations import in_words
from tlm.method.description import READY
from tlm.pipeline import disk
from tlm.pipeline.store import Stage

PROSE = "We met Zanzibar there. The waiter brought the soup.\n\n" * 9
GOLD = SAMPLE / "reviews" / "test.txt"


@pytest.fixture
def saved(store, tmp_path, monkeypatch):
    """The records of the job that saved the labeller ``mine``. The store is then a new one."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text(PROSE)
    options = {"corpus": "sample", "lm": store / "tiny", "profile": "smoke", "head": {"epochs": 14}}
    with monkeypatch.context() as patch:
        patch.setenv("TLM_HOME", str(store))
        annotate("a.txt", "first", condition="base", save="mine", **options)
    return records("first")


def records(out):
    return list(read_records(f"{out}/annotations.jsonl"))


def as_called(out, labeller):
    pairs = zip(records(out), labeller(PROSE), strict=True)
    return all(record.items() >= one.items() for record, one in pairs)


def test_a_saved_labeller_gives_the_same_labels_and_stores_nothing(saved, tmp_path, capsys):
    assert main(["annotate", "a.txt", "--out", "out", "--labeller", "mine", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert records("out") == saved
    assert not disk.files_in(home())
    assert summary["labeller"] == "the labeller mine"
    assert not summary["options"].keys() & {"lm", "corpus", "condition"}
    assert not summary["advice"]


def test_it_does_only_the_tasks_asked_for_and_keeps_the_other_jobs_files(saved):
    annotate("a.txt", "out", labeller="mine")
    summary = annotate("a.txt", "out", labeller="mine", tasks="chunk", gold=GOLD)
    assert [one["chunks"] for one in records("out")] == [one["chunks"] for one in saved]
    assert "predicates" not in records("out")[0]
    assert records("out/earlier-1") == saved
    gold = tlm.load_corpus("sample").domain("reviews").test
    found = tlm.load("mine")([one.words for one in gold])
    spans = [
        (set(in_words(one, one["chunks"])), own.chunks)
        for one, own in zip(found, gold, strict=True)
    ]
    f1 = 200 * sum(len(a & set(b)) for a, b in spans) / sum(len(a) + len(b) for a, b in spans)
    assert summary.gold == [{"measure": "chunks", "F1": pytest.approx(f1)}]


@pytest.mark.parametrize("labels", [{}, {"corpus": "sample"}])
def test_adapting_is_the_labellers_own_and_is_resumed_and_forgotten(saved, labels, monkeypatch):
    annotate("a.txt", "out", labeller="mine", adapt=True, save="adapted", **labels)
    assert records("out") != saved
    assert as_called("out", tlm.load("mine").adapt(PROSE, **labels))
    assert as_called("out", tlm.load("adapted"))
    monkeypatch.setattr(Stage, "_compute", None)
    annotate("a.txt", "out", labeller="mine", adapt=True, **labels)
    assert main(["forget", "out"]) == 0
    assert not [path for path in disk.files_in(home()) if path.suffix == ".safetensors"]


def test_adapting_keeps_a_calibration_that_saving_keeps_too(saved):
    plain = tlm.load("mine")
    plain.calibrated(tlm.load_corpus("sample").domain("all").dev).save("calibrated")
    calibrated = tlm.load("calibrated")
    # Which sentences so small a model finds anything in depends on the processor.
    sentences = [one.words for one in tlm.load_corpus("sample").domain("reviews").test]
    before, after = (list(one(sentences)) for one in (plain, calibrated))
    chunks = [[in_words(one, one["chunks"]) for one in found] for found in (before, after)]
    assert chunks[0] == chunks[1] and any(chunks[0])
    assert before != after
    assert calibrated.adapt(PROSE).heads["srl"].calibration == calibrated.heads["srl"].calibration


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--labeller mine --corpus sample", "corpus is an option of training"),
        ("--labeller mine --adapt --lm bilm", "keeps a labeller's lm"),
        ("--labeller mine --adapt --condition T", "continues the heads"),
        ("--labeller mine --tasks entity", "finds no entities"),
        ("--labeller mine --save mine", "mine already exists"),
        ("--labeller mine --save out", "a folder of its own"),
        ("--labeller first", "labeller.json"),
    ],
)
def test_options_that_cannot_be_obeyed_are_refused_before_any_work(
    saved, tmp_path, capsys, words, message
):
    assert main(["annotate", "a.txt", "--out", "out", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_saved_labeller_cannot_name_code_to_run(saved, tmp_path):
    path = tmp_path / "mine" / "labeller.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"recipe": {"plugins": "a.py"}}))
    with pytest.raises(tlm.TlmError, match="not a labeller"):
        tlm.load("mine")


def test_only_an_option_of_training_makes_a_new_labeller():
    for options in [{}, {"tasks": "srl", "device": "cpu"}, {"adapt": True, "corpus": "sample"}]:
        assert Options(**options).saved == READY
    for options in [{"corpus": "ewt"}, {"seed": 0}, {"head": {"epochs": 1}}, {"tasks": "entity"}]:
        assert Options(**options).saved is None
