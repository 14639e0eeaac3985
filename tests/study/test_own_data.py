"""A source and a target that a user brings."""

import shutil
from pathlib import Path

import pytest
from support import SAMPLE

from tlm.errors import TlmError


@pytest.fixture
def own(experiment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("news.conll").write_text("Ann B-NP B-PER\nleft B-VP O\nOslo B-NP B-LOC\n\n" * 20)
    Path("letters.conll").write_text("Ann B-PERSON\nleft O\nin O\nMay B-DATE\n")
    names = {"corpus": "news.conll", "target_corpus": "letters.conll", "tasks": "entity"}
    return lambda **changes: experiment(**names | {"source": "all", "target": "all"} | changes)


def test_labels_that_the_source_lacks_are_named(own, caplog):
    with pytest.raises(TlmError, match=r"DATE, PERSON, but the source has only LOC, PER.*labels"):
        own()
    run = own(labels={"PERSON": "PER"}).run("entity")
    assert "labelled DATE, but" in caplog.text
    assert run.slices["label"]["DATE"] == (1, 0, 0)
    assert run.slices["label"]["PER"].correct == 1


def test_a_file_is_never_tested_on_what_it_taught(own):
    for target in (None, "news.conll", "./news.conll"):
        with pytest.raises(TlmError, match="no test set of its own"):
            own(target_corpus=target)


def test_a_named_column_is_learnt_and_tells_the_runs_apart(own):
    shutil.copy("news.conll", "more.conll")
    found, told = (
        own(target_corpus="more.conll", tasks="chunk", label_column=column).run("chunk")
        for column in (None, 3)
    )
    assert found.slices["label"].keys() == {"NP", "VP"}
    assert told.slices["label"].keys() == {"PER", "LOC"}
    assert found.differences(told) == ["label_column"]


def test_a_domain_with_only_a_test_set_is_a_target(experiment, tmp_path):
    (folder := tmp_path / "mine" / "reviews").mkdir(parents=True)
    shutil.copy(SAMPLE / "reviews" / "test.txt", folder)
    made = experiment(target_corpus=str(folder.parent), tasks="chunk")
    assert made.run("chunk", "T").counts == experiment().run("chunk", "T").counts
    with pytest.raises(TlmError, match="U needs target text that is not tested on"):
        made.run("chunk", "U")
    with pytest.raises(TlmError, match="train set of mine's reviews has no labels"):
        experiment(corpus=str(folder.parent), source="reviews")


def test_sources_share_the_model_of_a_target_that_has_only_a_test_set(experiment, tmp_path):
    shutil.copytree(SAMPLE, corpus := tmp_path / "mine")
    (corpus / "new").mkdir()
    shutil.copy(SAMPLE / "reviews" / "test.txt", corpus / "new")
    one, other = (
        experiment(corpus=str(corpus), source=name, target="new", tasks="chunk")
        for name in ("news", "reviews")
    )
    assert one.source.dev != other.source.dev
    assert one.method("T").model.finetuning.key == other.method("T").model.finetuning.key


def test_the_held_out_text_of_a_file_is_not_fine_tuned_on(own):
    made = own(labels={"PERSON": "PER"})
    assert set(made.watched["held-out text"]).isdisjoint(made.finetuning_text("T"))
