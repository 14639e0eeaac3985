"""A labeller as a thing: called, adapted, saved and loaded."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter
from selectolax.lexbor import LexborHTMLParser

import tlm
from tlm import Labeller, TlmError, load_corpus
from tlm.annotate import annotate
from tlm.annotate.records import read_records
from tlm.corpus.sentence import text_of
from tlm.files import home
from tlm.method.annotations import in_words, spans_of
from tlm.pipeline import disk

PROSE = "The waiter brought the soup.  We loved it!\r\n\r\nZoë paid the bill."
DOCUMENTS = ["We met Zanzibar there. The waiter brought the soup."] * 9


@pytest.fixture
def options(store, monkeypatch):
    monkeypatch.setenv("TLM_HOME", str(store))
    return {"lm": store / "tiny", "profile": "smoke", "head": {"epochs": 14}}


@pytest.fixture
def labeller(options):
    return Labeller.train("sample", **options)


def test_a_text_a_list_of_texts_and_lists_of_words_agree(labeller):
    sentences = labeller(PROSE)
    spans = [span for one in sentences for span in spans_of(one)]
    assert len(sentences) == 3
    assert {"NP", "V", "ARG0"} <= {span["label"] for span in spans}
    assert all(PROSE[span["start"] : span["end"]] == span["text"] for span in spans)
    first, empty = labeller([PROSE, " "])
    assert ([one["chunks"] for one in first], empty) == ([one["chunks"] for one in sentences], [])
    (words,) = labeller([["The", "waiter", "brought", "the", "soup", "."]])
    assert in_words(words, spans_of(words)) == in_words(first[0], spans_of(first[0]))
    assert labeller([]) == labeller("") == []
    assert labeller([[]])[0]["chunks"] == []


@pytest.mark.parametrize("given", [[None], [["a", 1]], b"bytes", 5, None, [["a"] * 1001]])
def test_what_is_no_text_is_a_clear_error(labeller, given):
    with pytest.raises(TlmError):
        labeller(given)


def test_it_labels_as_an_experiment_and_a_job_do(options, experiment, tmp_path):
    made = experiment(source="all", **options)
    test = text_of(load_corpus("sample").domain("reviews").test)
    labeller = Labeller.train("sample", test, condition="T-warm", tasks="chunk", **options)
    found = [in_words(one, one["chunks"]) for one in labeller(test)]
    assert found == made.predictions("chunk", "T-warm")
    (tmp_path / "a.txt").write_text(PROSE)
    annotate(tmp_path / "a.txt", tmp_path / "out", corpus="sample", condition="base", **options)
    called = Labeller.train("sample", **options)((tmp_path / "a.txt").read_text())
    for record, one in zip(read_records(tmp_path / "out/annotations.jsonl"), called, strict=True):
        assert record.items() >= one.items()


def test_a_result_shows_itself_in_a_notebook_and_stays_plain_data(labeller):
    text = "The waiter brought <script>$x$</script> the soup."
    (sentence,) = sentences = labeller(text)
    for result in (sentence, sentences, labeller([text, ""])):
        shown, _ = DisplayFormatter().format(result)
        page = LexborHTMLParser(shown["text/html"])
        assert len(page.css("mark[title]")) == len(list(spans_of(sentence))) > 0
        assert not page.css("script")
        assert repr(result) == repr(json.loads(json.dumps(result)))
    assert "first 50 of 60 sentences" in labeller(["We left."] * 60)._repr_html_()


def test_its_tables_keep_a_series_index_and_equal_a_jobs(labeller, options, tmp_path):
    texts = ["The waiter brought the soup.", None, "We loved it. The chef cooked the fish.", pd.NA]
    index = pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1), ("b", 1)], names=["x", "y"])
    roles, events = tables = labeller.tables(pd.Series(texts, index))
    assert [*roles.index.unique()] == [*events.index.unique()] == [("a", 1), ("b", 1)]
    assert [*labeller.tables([float("nan"), *texts]).roles.index.unique()] == [1, 3]
    assert labeller.tables([None]).events.dtypes.equals(events.dtypes)
    pd.DataFrame({"text": texts, "n": range(4)}).to_csv(tmp_path / "a.csv", index=False)
    annotate(tmp_path / "a.csv", tmp_path / "out", corpus="sample", condition="base", **options)
    for name, frame in tables._asdict().items():
        written = pd.read_csv(tmp_path / "out" / f"{name}.csv", keep_default_na=False)
        pd.testing.assert_frame_equal(written[frame.columns], frame.reset_index(drop=True))


def test_tables_need_texts_and_roles(labeller, options):
    for given in (pd.DataFrame({"text": ["We left."]}), pd.Series([5])):
        with pytest.raises(TlmError):
            labeller.tables(given)
    with pytest.raises(TlmError, match="need roles"):
        Labeller.train("sample", tasks="chunk", **options).tables("We left.")


def test_adapting_gives_a_new_labeller_and_stores_nothing(labeller, options):
    before, stored = labeller(PROSE), disk.files_in(home())
    adapted = labeller.adapt(DOCUMENTS, finetuning={"epochs": 6})
    words = [["We", "met", "Zanzibar", "there", "."]]
    assert adapted.lm.loss(words) < labeller.lm.loss(words)
    assert labeller(PROSE) == before != adapted(PROSE)
    assert disk.files_in(home()) == stored
    at_once = options | {"condition": "T-warm", "finetuning": {"epochs": 6}}
    assert Labeller.train("sample", DOCUMENTS, **at_once)(PROSE) == adapted(PROSE)


LOAD = "import json, sys, tlm; print(json.dumps(tlm.load(sys.argv[1])(sys.argv[2])))"


def test_another_process_loads_it_with_no_store(labeller, tmp_path, monkeypatch):
    labeller.save(tmp_path / "saved")
    assert {path.suffix for path in disk.files_in(tmp_path / "saved")} == {".json", ".safetensors"}
    monkeypatch.setenv("TLM_HOME", str(tmp_path / "no store"))
    printed = subprocess.check_output([sys.executable, "-c", LOAD, tmp_path / "saved", PROSE])
    assert json.loads(printed) == labeller(PROSE)
    assert not home().exists()
    with pytest.raises(TlmError, match="already exists"):
        labeller.save(tmp_path / "saved")


def test_a_loaded_labeller_adapts_with_or_without_labels(labeller, tmp_path):
    labeller.save(tmp_path / "saved")
    loaded = tlm.load(tmp_path / "saved")
    given = loaded.adapt(DOCUMENTS, corpus="sample")
    assert given(PROSE) == labeller.adapt(DOCUMENTS)(PROSE)
    before, after = (one(DOCUMENTS[0])[-1] for one in (loaded, loaded.adapt(DOCUMENTS)))
    assert before != after
    assert in_words(before, before["chunks"]) == in_words(after, after["chunks"])


@pytest.mark.parametrize("rate", [0, 0.01])
def test_a_masked_model_is_saved_frozen_or_trained(options, tiny_bert, tmp_path, rate):
    options |= {"lm": tiny_bert, "head": {"epochs": 14, "encoder_rate": rate}}
    labeller = Labeller.train("sample", tasks="chunk", **options)
    labeller.save(tmp_path / "saved")
    assert tlm.load(tmp_path / "saved")(PROSE) == labeller(PROSE)
    assert any(one["chunks"] for one in labeller(PROSE))
    if rate:
        with pytest.raises(TlmError, match="trains its own encoder"):
            labeller.adapt(DOCUMENTS)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("labeller.json", '{"format": 3}', "upgrade tlm"),
        ("labeller.json", '{"format": 1}', "not a labeller"),
        ("head-1/weights.safetensors", "", "head-1"),
        ("lm/weights.safetensors", "", "lm/weights"),
    ],
)
def test_a_damaged_or_newer_folder_is_named(labeller, tmp_path, name, content, message):
    labeller.save(tmp_path / "saved")
    (tmp_path / "saved" / name).write_text(content)
    with pytest.raises(TlmError, match=message):
        tlm.load(tmp_path / "saved")


def test_a_task_that_the_corpus_lacks_is_refused_with_one_that_has_it():
    with pytest.raises(TlmError, match="'entity' on; the corpus 'entities' has some"):
        Labeller.train("sample", tasks="entity")
