"""Each condition's text and heads, and those of its control."""

from collections import Counter

import pytest
import torch

from tlm.corpus.sentence import Sentence, queries, text_of
from tlm.evaluation.f1 import compare, score
from tlm.method.conditions import Texts
from tlm.method.profiles import METHODS
from tlm.registry import CONDITIONS
from tlm.study.ledger import Ledger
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
    monkeypatch.setitem(METHODS, "continue", 0)
    assert run.is_outdated == is_outdated


def test_each_condition_has_its_text():
    train = [Sentence((f"{d}{n}",), document=d) for d in "abcdef" for n in range(3)]
    test = [(f"test{n}",) for n in range(7)]

    def text(name, seed=0):
        return CONDITIONS[name].text(Texts.of(test, train, []), seed)

    assert (text("T"), text("U"), text("U+T")) == (test, text_of(train), text_of(train) + test)
    assert [word[1] for (word,) in text("CU")] == list("0120120")
    assert len({word[0] for (word,) in text("CU")}) == 3
    assert text("CU") == text("CU") != text("CU", 1)


def test_conditions_that_are_compared_get_equal_updates(experiment):
    made = experiment(finetuning={"batch_positions": 20})
    updates = {name: made.lm_curve(name)[-1]["update"] for name in ("base", "T", "CU", "U", "U+T")}
    assert 0 == updates["base"] < updates["T"] == updates["CU"] < updates["U"] == updates["U+T"]


@pytest.mark.parametrize("name", list(CONDITIONS))
def test_every_control_has_as_many_heads_and_words_and_never_sees_the_target(experiment, name):
    made = experiment()
    control = CONDITIONS[CONDITIONS[name].control]
    own, its = (made.method(one).heads("chunk") for one in (name, control.name))
    training = [
        [(s.name, s.work.words) for head in heads for s in (head, head.upstream[0]) if s.work]
        for heads in (own, its)
    ]
    assert training[0] == training[1] != []
    elsewhere = experiment(target="news").method(control.name).heads("chunk")
    assert [stage.key for stage in elsewhere] == [stage.key for stage in its]


def test_a_swap_gives_the_base_head_the_fine_tuned_models_vectors(experiment):
    made = experiment(head={"epochs": 14}, finetuning={"epochs": 20})
    base, new, swap = (made.run("chunk", name) for name in ("base", "T", "T-swap"))
    assert stage_keys(swap, "train") == stage_keys(base, "train")
    assert stage_keys(swap, "finetune") == stage_keys(new, "finetune")
    vectors, asked = made.vectors(made.target.test, "T"), queries(made.target.test, "chunk")
    assert swap.predicted == made.head("chunk").predict(vectors, asked) != base.predicted
    dev, head = made.source.dev, made.head("chunk")
    found = head.predict(made.vectors(dev, "T"), queries(dev, "chunk"))
    assert swap.source_f1 == score(compare(dev, "chunk", found)).overall.f1 != base.dev_f1


@pytest.mark.parametrize("task", ["chunk", "srl"])
def test_a_threshold_is_the_best_on_the_sources_development_set(experiment, task, monkeypatch):
    # Whether a small bonus beats none is luck, which differs between processors.
    monkeypatch.setattr("tlm.tasks.train._BONUSES", bonuses := [-8, -3, 3, 8])
    made = experiment(head={"epochs": 4})
    plain, chosen = made.head(task, "T"), made.head(task, "T-threshold")
    torch.testing.assert_close(plain.state_dict(), chosen.state_dict())
    dev, test, f1 = made.source.dev, made.target.test, {}
    for plain.bonus in bonuses:
        found = plain.predict(made.vectors(dev, "T"), queries(dev, task))
        f1[plain.bonus] = score(compare(dev, task, found)).overall.f1
    assert f1[chosen.bonus] == max(f1.values()) > min(f1.values())
    plain.bonus = chosen.bonus
    expected = plain.predict(made.vectors(test, "T"), queries(test, task))
    assert made.run(task, "T-threshold").predicted == expected != made.predictions(task, "T")


def test_a_bonus_makes_only_the_answers_that_are_learnt_bolder(experiment, monkeypatch):
    trusted, learnt = Committee.trusted, []

    def counting(*arguments):
        learnt.append(sum(map(len, (found := trusted(*arguments)).values())))
        return found

    monkeypatch.setattr(Committee, "trusted", counting)
    for bonus in (0, 4):
        made = experiment(continuation={"heads": 1, "bonus": bonus})
        assert made.head("chunk", "base-self").bonus == 0
    assert learnt[0] < learnt[1]
