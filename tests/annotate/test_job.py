"""Annotating from end to end, with a tiny language model and the invented sample."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from support import ROOT, SAMPLE, TEXT

from tlm.annotate import annotate, estimate, labeller, output, pile
from tlm.annotate.crew import Crew
from tlm.annotate.records import read_records, spans_of
from tlm.cli import main
from tlm.errors import TlmError
from tlm.evaluation.files import score_chunk_file
from tlm.files import home
from tlm.lm.architecture import TINY
from tlm.lm.bilm import BiLM
from tlm.lm.device import seeded
from tlm.lm.softmax import commonest_words
from tlm.study import stages

PROSE = "The waiter brought the soup. Go!\n\nWhat a view 🐕. \u200b\n\nWe paid and we paid again.\n"
GOLD = SAMPLE / "reviews" / "test.txt"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    with seeded(0):
        BiLM(TINY, commonest_words(TEXT, 12)).save(folder / "tiny")
    return folder


@pytest.fixture
def options(store, tmp_path, monkeypatch):
    """The tests share a store, and so the source's heads."""
    monkeypatch.setenv("TLM_HOME", str(store))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text(PROSE)
    sizes = {"profile": "smoke", "head": {"epochs": 14}}
    return {"corpus": "sample", "lm": store / "tiny", "condition": "T-warm", **sizes}


def every_span(records):
    return [span for one in records for span in spans_of(one)]


def test_every_span_is_the_text_at_its_offsets(options, tmp_path, caplog):
    caplog.set_level("INFO", "tlm")
    summary = annotate("a.txt", "out", **options)
    records = list(read_records("out/annotations.jsonl"))
    assert [one["text"] for one in records][:2] == ["The waiter brought the soup.", "Go!"]
    spans = every_span(records)
    assert {"NP", "V", "ARG0"} <= {span["label"] for span in spans}
    for span in spans:
        assert PROSE[span["start"] : span["end"]] == span["text"]
        assert 0 < span["confidence"] <= 1
    assert {path.name for path in tmp_path.glob("out/[!.]*")} == {
        "annotations.jsonl", "index.html", "summary.json"
    }  # fmt: skip
    assert summary.sentences == len(records)
    assert min(summary.source_f1.values()) > 0
    assert "unlikely to help" in caplog.text
    assert "This should take about" in caplog.text


def test_gold_labels_reach_only_the_scorer(options, tmp_path, monkeypatch):
    summary = annotate(GOLD, "labelled", conll=True, **options)
    lines = GOLD.read_text().splitlines()
    (tmp_path / "bare.words").write_text("\n".join(line.split(" ")[0] for line in lines))
    monkeypatch.setenv("TLM_HOME", str(tmp_path / "second store"))
    assert annotate("bare.words", "bare", **options).gold == []
    labelled, bare = (read_records(f"{out}/annotations.jsonl") for out in ("labelled", "bare"))
    assert every_span(labelled) == every_span(bare) != []

    rows = {row["measure"]: row for row in summary.gold}
    assert len(rows) == 4
    assert all(
        0 < row["p"] <= 1 and row["low"] <= row["gain"] <= row["high"] for row in rows.values()
    )
    found = (tmp_path / "labelled" / "annotations.conll").read_text().splitlines()
    pasted = (
        f"{gold} {own.split()[-1]}" if gold else "" for gold, own in zip(lines, found, strict=False)
    )
    (tmp_path / "pasted").write_text("\n".join(pasted))
    assert score_chunk_file(tmp_path / "pasted").overall.f1 == pytest.approx(
        rows["chunks"]["adapted"]
    )


def test_a_vote_is_scored_against_as_many_unadapted_heads(options):
    """At a rate of almost nothing, heads stay as they were, so only a vote could gain."""
    options |= {"continuation": {"epochs": 1, "rate": 1e-12}, "head": {"epochs": 4}}
    one, three = (
        annotate("a.txt", "out", gold=GOLD, **options | {"condition": condition}).gold
        for condition in ("base-warm", "base-vote")
    )
    assert [row["gain"] for row in one + three] == 8 * [0]
    assert [row["base"] for row in one] != [row["base"] for row in three]


def test_an_interrupted_job_resumes_to_the_same_result(options, tmp_path, monkeypatch):
    monkeypatch.setattr(pile, "_WORDS_IN_A_PART", 4)
    annotate("a.txt", "whole", **options)
    label, calls = labeller.Labeller.label, []

    def counting(self, vectors):
        calls.append(len(vectors))
        if len(calls) == 3:
            raise KeyboardInterrupt
        return label(self, vectors)

    monkeypatch.setattr(labeller.Labeller, "label", counting)
    monkeypatch.setattr(stages, "train_head", None)
    with pytest.raises(KeyboardInterrupt):
        annotate("a.txt", "broken", **options)
    assert not list(tmp_path.glob("broken/[!.]*"))
    summary = annotate("a.txt", "broken", **options)
    # Only the interrupted part is done twice. The last call scores the source's sentences.
    assert sum(calls[:-1]) == summary.sentences + calls[2]
    whole, broken = ((tmp_path / o / "annotations.jsonl").read_text() for o in ("whole", "broken"))
    assert whole == broken


def test_heads_trained_side_by_side_equal_those_trained_in_turn(options, tmp_path, monkeypatch):
    options |= {"head": {"epochs": 1}, "continuation": {"heads": 2, "epochs": 1}}

    def weights(crew):
        monkeypatch.setenv("TLM_HOME", str(store := tmp_path / f"store{crew.size}"))
        monkeypatch.setattr(Crew, "for_heads", lambda *_: crew)
        with crew.as_a_member():
            annotate("a.txt", f"out{crew.size}", **options | {"condition": "T-self"})
        files = store.glob("stages/continue/*/model/*.safetensors")
        return {file.relative_to(store): file.read_bytes() for file in files}

    in_turn = weights(Crew(1, 1))
    assert len(in_turn) == 3 * 2 * 2
    assert weights(Crew(2, 1)) == in_turn


def test_the_command_trains_on_a_users_own_file_with_every_kind_of_adaptation(
    options, tmp_path, capsys
):
    (tmp_path / "a.csv").write_text("id,review\nr1,We loved the soup. It was hot.\n")
    (tmp_path / "more.yaml").write_text(
        "continuation: {heads: 2, epochs: 1}\nconll: true\nseed: 5\n"
    )
    command = (
        f"annotate a.csv --out out --column review --lm {options['lm']} --profile smoke --json"
    )
    command += " --tasks srl --condition T+S-self --settings more.yaml --seed 1"
    own = ["--corpus", str(SAMPLE / "news" / "train.txt"), "--gold", str(GOLD)]
    assert main([*command.split(), *own]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["options"]["seed"], summary["tasks"], len(summary["gold"])) == (1, ["srl"], 3)
    records = list(read_records("out/annotations.jsonl"))
    assert [(one["id"], one["line"], "chunks" in one) for one in records] == 2 * [("r1", 2, False)]
    assert (tmp_path / "out" / "annotations.props").exists()


def test_a_dry_run_estimates_and_leaves_nothing(options, tmp_path, monkeypatch):
    monkeypatch.setenv("TLM_HOME", str(tmp_path / "empty store"))
    assert min(annotate("a.txt", "out", dry_run=True, **options).estimate.values()) > 0
    assert not (tmp_path / "out").exists()
    assert not list(home().glob("stages/*"))


def test_one_word_to_label_does_not_inflate_the_sources_estimate(options, tmp_path, monkeypatch):
    """On a clock by which every trial takes a second, however few its words."""
    monkeypatch.setenv("TLM_HOME", str(tmp_path / "empty store"))
    monkeypatch.setattr(estimate, "_seconds", lambda work: 1.0)
    (tmp_path / "one.txt").write_text("Go")
    few, more = (
        annotate(name, "out", dry_run=True, **options | {"condition": "base"}).estimate["training"]
        for name in ("one.txt", GOLD)
    )
    assert few == pytest.approx(more, rel=0.2)


def test_gold_of_another_scheme_is_no_silent_zero(options, tmp_path):
    (tmp_path / "names.txt").write_text(re.sub(r"([BI])-\w+", r"\1-PERSON", GOLD.read_text()))
    summary = annotate("names.txt", "out", dry_run=True, **options)
    assert "nothing is scored" in summary.notes[-1]


@pytest.mark.parametrize(
    "paths, changes, error",
    [
        ("a.txt", {"colum": "x"}, "did you mean 'column'"),
        ("a.txt", {"condition": "T-wram"}, "did you mean 'T-warm'"),
        ("a.txt", {"condition": "CU"}, "CU needs other text"),
        ("a.txt", {"tasks": "slr"}, "did you mean 'srl'"),
        ("a.txt", {"corpus": "a.txt"}, "a.txt: no chunk or role"),
        ("a.txt", {"gold": "a.txt"}, "a.txt: no chunk or role"),
        ("gone.txt", {}, "gone.txt: no such file"),
        ([], {}, "no text"),
    ],
)
def test_a_slip_is_an_error_before_any_work(options, tmp_path, paths, changes, error):
    with pytest.raises(TlmError, match=error):
        annotate(paths, "out", **options | changes)
    assert not (tmp_path / "out").exists()


def test_no_file_of_the_users_is_replaced_and_two_jobs_do_not_mix(options, tmp_path):
    with pytest.raises(TlmError, match="holds other files"):
        annotate("a.txt", tmp_path, **options)
    with output.working_in(tmp_path / "out") as work:
        with pytest.raises(TlmError, match="another tlm annotate"):
            annotate("a.txt", "out", **options)
        assert work.exists()


def test_it_works_installed_from_a_git_url_with_the_shipped_model(options, tmp_path):
    clone, site = tmp_path / "clone", tmp_path / "site"
    shutil.copytree(ROOT / "tlm", clone / "tlm", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", "notebooks/jupyterlab.json"):
        (clone / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, clone / name)
    git = ["git", "-c", "user.name=tlm", "-c", "user.email=tlm@example.org", "-C", clone]
    for words in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "tlm"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    # pip builds a wheel from the clone, and installs that.
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
    ]
    subprocess.run(
        [*pip, "--target", site, f"git+{clone.as_uri()}"], check=True, capture_output=True
    )
    script = (
        "import sys; sys.path.insert(0, 'site'); import tlm.cli; print(tlm.cli.__file__);"
        "sys.exit(tlm.cli.main(sys.argv[1:]))"
    )
    command = "annotate a.txt --out out --corpus sample --lm bilm --profile smoke --tasks chunk"
    done = subprocess.run(
        [sys.executable, "-c", script, *command.split()], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "site/tlm/cli.py" in done.stdout
    assert any(every_span(read_records("out/annotations.jsonl")))
