"""The conditions that go beyond the paper, and their controls."""

from collections import Counter
from dataclasses import replace

import pytest
import torch
from support import ROOT

from tlm.corpus.sentence import text_of
from tlm.files import home
from tlm.study.ledger import Ledger
from tlm.sweep.cost import estimates
from tlm.sweep.jobs import make_agenda
from tlm.sweep.notebooks import Notebooks
from tlm.sweep.sweep import Sweep
from tlm.sweep.worker import Workplace, work
from tlm.tasks.chunker import Chunker
from tlm.tasks.committee import Committee


def stage_keys(run, name):
    return {cost["key"] for cost in run.stages if cost["stage"] == name}


def test_a_warm_start_continues_the_base_head_on_the_fine_tuned_model(experiment):
    made = experiment(continuation={"rate": 1e-9})
    base, new, warm, control = (made.run("chunk", c) for c in ("base", "T", "T-warm", "base-warm"))
    assert stage_keys(warm, "train") == stage_keys(base, "train") != stage_keys(new, "train")
    assert (
        stage_keys(warm, "finetune")
        == stage_keys(new, "finetune")
        != stage_keys(control, "finetune")
    )
    assert control.predicted == base.predicted
    weights = (made.head("chunk", condition).state_dict() for condition in ("base", "T-warm"))
    torch.testing.assert_close(*weights)


def test_self_training_and_its_control_have_as_many_heads_and_steps(experiment, monkeypatch):
    made = experiment(continuation={"heads": 2, "agreement": 0}, sentences={"train": 12})
    for seed in (0, 1000):
        made.head("chunk", "base", seed)
    loss, steps = Chunker.loss, Counter()

    def counting(head, vectors, batch, gold):
        steps[len(vectors)] += 1
        return loss(head, vectors, batch, gold)

    monkeypatch.setattr(Chunker, "loss", counting)
    made.run("chunk", "T-vote")
    assert steps == {12: 2 * 3 * 3}
    steps.clear()
    made.run("chunk", "T-self")
    assert steps.total() == 2 * 3 * 3
    assert steps.keys() == {12, len(made.target.test)}


def test_with_no_answer_to_trust_self_training_is_its_control(experiment, monkeypatch):
    monkeypatch.setattr(Committee, "trusted", lambda *_: {})
    made = experiment(continuation={"heads": 1})
    curves = (made.learning_curve("chunk", condition) for condition in ("base-self", "base-vote"))
    assert next(curves) == next(curves)


def test_the_mixed_text_is_the_test_text_and_as_many_words_of_the_source(experiment):
    made = experiment()
    test, mixed = made.finetuning_text("T"), made.finetuning_text("T+S-warm")
    added = mixed[len(test) :]
    assert mixed[: len(test)] == test
    assert set(added) <= set(text_of(made.source.train))
    assert sum(map(len, added[:-1])) < sum(map(len, test)) <= sum(map(len, added))
    assert mixed != made.finetuning_text("T+S", seed=1)


@pytest.mark.parametrize("condition, is_outdated", [("T", False), ("T-warm", True)])
def test_only_continued_runs_depend_on_how_heads_are_continued(
    experiment, monkeypatch, condition, is_outdated
):
    run = experiment().run("chunk", condition)
    assert Ledger().current() == [run]
    monkeypatch.setattr("tlm.study.continued.METHOD", 0)
    assert run.is_outdated == is_outdated


def test_a_sweep_shares_their_stages_and_estimates_them(experiment):
    made = experiment(tasks="chunk", conditions="base,T,T-warm,base-warm")
    changes = made.params.model_dump()
    sweep = Sweep([ROOT / "params" / "sample.yaml"], changes, [])
    steps = Counter(job.step for job in sweep.agenda.jobs)
    assert steps == {"finetune": 1, "train": 2, "continue": 2, "score": 4}
    assert set(sweep.seconds.values()) == {None}
    made.runs()
    again = Sweep([ROOT / "params" / "sample.yaml"], changes | {"seeds": [0, 1]}, [])
    assert (again.agenda.recorded, len(again.seconds)) == (4, 5)
    assert None not in again.seconds.values()


def test_a_sweep_trains_every_head_in_its_job_and_predicts_only_what_it_scores(experiment):
    made, notebooks = experiment(tasks="chunk", conditions="T-self"), Notebooks.choose([], None)
    *long, scoring = make_agenda({"pair": made}, [], notebooks).jobs
    here = Workplace.here(made.ledger, notebooks)
    assert not any(work(job, here).error for job in long)
    assert made.is_trained("chunk", "T-self", 0)
    assert not work(scoring, here).error
    (run,) = Ledger().runs()
    for name in ("predict", "vote"):
        stored = {path.parent.name for path in home().glob(f"stages/{name}/*/*")}
        assert stored == stage_keys(run, name)


@pytest.mark.parametrize("conditions", ["T-self", "base-vote,base-self,T-warm,T+S-vote"])
def test_an_estimate_counts_each_head_that_pairs_and_conditions_share_once(experiment, conditions):
    made = {
        target: experiment(tasks="chunk", conditions=conditions, target=target)
        for target in ("news", "reviews")
    }
    runs = [run for pair in made.values() for run in pair.runs()]
    timed = [replace(run, stages=[{**cost, "seconds": 1} for cost in run.stages]) for run in runs]
    jobs = make_agenda(made, [], Notebooks.choose([], None)).jobs
    seconds = estimates(jobs, made, timed)
    for step in ("train", "continue"):
        done = set().union(*(stage_keys(run, step) for run in runs))
        expected = sum(seconds[job.name] for job in jobs if job.step == step)
        assert expected == pytest.approx(len(done))
