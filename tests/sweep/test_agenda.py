"""What a sweep would do, with no cluster."""

import shutil
from collections import Counter
from dataclasses import replace

import pytest
from support import ROOT, SAMPLE

from tlm.cli import main
from tlm.study.experiment import Experiment
from tlm.study.ledger import Ledger
from tlm.study.params import Params
from tlm.sweep.cluster import worker_variables
from tlm.sweep.sweep import Sweep

PAIRS = sorted((ROOT / "params").glob("ewt_*_*.yaml"))
SAMPLE_FILE = ROOT / "params" / "sample.yaml"


def test_the_25_pairs_share_stages_and_finish_one_seed_first(open_corpora):
    jobs = Sweep([*PAIRS, PAIRS[0]], {"seeds": [3, 1], "tasks": "chunk"}).agenda.jobs
    steps = Counter(job.step for job in jobs)
    assert steps == {"finetune": 2 * 5, "train": 2 * (5 + 25), "score": 2 * 50, "notebooks": 25}
    assert [job.seed for job in jobs[:170]] == [3] * 85 + [1] * 85
    places = {job.name: n for n, job in enumerate(jobs)}
    assert all(places[need] < places[job.name] for job in jobs for need in job.needs)


def test_a_fresh_machine_skips_what_the_committed_ledger_has(open_corpora):
    ledger = Ledger(ROOT / "book" / "results")
    file = ROOT / "params" / "ewt_weblog_reviews.yaml"
    assert Sweep([file], ledger=ledger).agenda.jobs == []
    more = Sweep([file], {"seeds": [0, 99]}, ledger=ledger)
    assert {job.seed for job in more.agenda.left} == {99}
    assert all(seconds > 30 for seconds in more.seconds.values())


def test_a_run_is_left_again_when_its_corpus_or_settings_change(tiny_bilm, tmp_path):
    corpus = shutil.copytree(SAMPLE, tmp_path / "mine")
    changes = {"corpus": str(corpus), "lm": tiny_bilm, "tasks": "chunk", "conditions": "base"}
    changes["head"] = {"epochs": 1}
    Experiment(Params.read(SAMPLE_FILE).changed(**changes)).runs()
    assert not Sweep([SAMPLE_FILE], changes).agenda.left
    assert Sweep([SAMPLE_FILE], changes | {"head": {"epochs": 2}}).agenda.left
    test = corpus / "reviews" / "test.txt"
    test.write_text(test.read_text().replace("B-NP", "B-VP", 1))
    assert Sweep([SAMPLE_FILE], changes).agenda.left


def test_the_estimate_scales_a_like_stages_time_by_the_words(tiny_bilm, tmp_path):
    changes = {"lm": tiny_bilm, "tasks": "chunk", "conditions": "base", "head": {"epochs": 1}}
    experiment = Experiment(Params.read(SAMPLE_FILE).changed(**changes), Ledger(tmp_path / "other"))
    (run,) = experiment.runs()
    Ledger().append(replace(run, stages=[{**stage, "seconds": 100} for stage in run.stages]))
    sweep = Sweep([SAMPLE_FILE], changes | {"source": "reviews", "conditions": "T"})
    news, reviews = (
        sum(len(sentence.words) for sentence in domain.train)
        for domain in (experiment.source, experiment.target)
    )
    assert list(sweep.seconds.values()) == [None, pytest.approx(100 * reviews / news)]
    assert "No estimate for 1 of 2 jobs" in sweep.summary()


def test_a_dry_run_lists_the_jobs_and_does_none(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("TLM_HOME", str(tmp_path / "store"))
    assert main(["sweep", str(SAMPLE_FILE), "--dry-run", "-p", "seeds", "0,7"]) == 0
    printed = capsys.readouterr().out
    assert "train srl news → reviews, bilm, T, seed 7" in printed
    assert "0 in the ledger, 8 left" in printed
    assert not (tmp_path / "store" / "stages").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-p", "target", "revews"], "sample.yaml: unknown sample domain 'revews'"),
        (["-p", "seed", "1"], "did you mean 'seeds'"),
        (["-p", "head", "{epochs"], "not YAML"),
        (["-p", "seeds", "2020-13-45"], "no valid timestamp"),
        (["--notebooks", "9"], "unknown notebook"),
        (["--workers", "0"], "1 or more"),
        (["absent.yaml"], "absent.yaml: No such file"),
    ],
)
def test_a_slip_stops_the_sweep_before_any_work(options, message, capsys):
    assert main(["sweep", str(SAMPLE_FILE), *options]) == 2
    assert message in capsys.readouterr().err


def test_workers_take_a_gpu_each_or_else_the_cores_that_memory_allows(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)

    def pairs(*machine):
        found = worker_variables(*machine)
        return [(v.get("CUDA_VISIBLE_DEVICES"), v["OMP_NUM_THREADS"]) for v in found]

    assert pairs(None, ["2", "5"], 8, 64e9) == [("2", "4"), ("5", "4")]
    assert pairs(3, ["2", "5"], 2, 64e9) == [("2", "1"), ("5", "1"), ("2", "1")]
    assert pairs(None, [], 2, 64e9) == [(None, "1")] * 2
    assert pairs(None, [], 8, 6e9) == [(None, "4")] * 2
