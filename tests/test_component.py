"""The labeller in a spaCy pipeline."""

import subprocess
import sys
import tomllib

import pytest
import spacy
from support import ROOT

import tlm
import tlm.component

TEXT = "The waiter  brought the soup.\n\nWe loved it! Zoë didn’t pay."


@pytest.fixture(scope="module")
def folder(store):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TLM_HOME", str(store))
        labeller = tlm.Labeller.train(
            "sample", lm=store / "tiny", profile="smoke", head={"epochs": 14}
        )
    labeller.save(store / "saved")
    return str(store / "saved")


@pytest.fixture
def nlp(folder):
    pipeline = spacy.blank("en")
    pipeline.add_pipe("tlm", config={"labeller": folder})
    return pipeline


def placed(spans):
    return [(span.start_char, span.end_char, span.label_) for span in spans]


def test_its_spans_are_the_labellers_and_displacy_draws_them(nlp, folder):
    doc, sentences = nlp(TEXT), tlm.load(folder)(TEXT)
    assert doc._.tlm == sentences
    roles = [(p, s) for one in sentences for p in one["predicates"] for s in [p, *p["arguments"]]]
    group = doc.spans["sc"]
    assert placed(group) == [(s["start"], s["end"], s["label"]) for _, s in roles]
    assert group.attrs["scores"] == [s["confidence"] for _, s in roles]
    assert [doc[n].idx for n in group.attrs["heads"]] == [p["start"] for p, _ in roles]
    chunks = [chunk["text"] for one in sentences for chunk in one["chunks"]]
    assert [span.text for span in doc.spans["tlm_chunks"]] == chunks != []
    assert "ARG0" in spacy.displacy.render(doc, style="span")


def test_it_takes_batches_empty_texts_and_other_tokens(nlp):
    alone, (empty, doc) = nlp(TEXT), nlp.pipe(["", TEXT])
    assert (len(empty.spans["sc"]), placed(doc.spans["sc"])) == (0, placed(alone.spans["sc"]))
    whole = nlp(spacy.tokens.Doc(nlp.vocab, [TEXT], [False]))
    assert {span.text for span in whole.spans["sc"]} == {TEXT}


def test_a_pipeline_and_its_documents_are_saved(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    doc = spacy.load(tmp_path)(TEXT)
    again = spacy.tokens.Doc(nlp.vocab).from_bytes(doc.to_bytes())
    assert placed(again.spans["sc"]) == placed(doc.spans["sc"]) != []
    assert again._.tlm[0]["text"] == "The waiter  brought the soup."


def test_spacy_finds_it_unasked_and_other_pipelines_pay_nothing(tmp_path):
    points = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    (info := tmp_path / "tlm-0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: tlm\nVersion: 0\n")
    (info / "entry_points.txt").write_text(
        f"[spacy_factories]\ntlm = {points['spacy_factories']['tlm']}"
    )
    code = "import spacy, sys; assert spacy.blank('en').has_factory('tlm')"
    code += "; assert 'tlm.method' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
