from dataclasses import replace

import pytest
from invented_study import invented_run
from replication import far, far_answers
from replication.study import MAIN
from support import ROOT

from tlm.corpus.catalog import load_corpus
from tlm.study.ledger import Ledger, read_run


def scoring(f1, task="chunk", target="law", seeds=(0,), **others):
    others = {"corpus": "far", "lm": MAIN.lm} | others
    return [
        invented_run(task, "weblog", target, condition, seed, own, **others)
        for condition, own in f1.items()
        for seed in seeds
    ]


@pytest.mark.parametrize(
    "answer",
    [
        far_answers.which_task,
        far_answers.calibration,
        far_answers.swap,
        far_answers.trained_encoder,
    ],
)
def test_the_ledger_supports_each_answer_and_an_empty_one_does_not(answer, study):
    found = answer(study)
    assert found.is_supported, found.figures
    assert not answer([]).is_supported


@pytest.mark.parametrize(
    "gains, is_supported",
    [
        ({"entity": 4, "chunk": 1, "srl": 1}, True),
        ({"entity": 2, "chunk": 1, "srl": 1}, False),
        ({"entity": 4, "chunk": 1, "srl": 0}, False),
        ({"entity": 4, "chunk": 1}, False),
    ],
)
def test_the_answer_on_tasks_needs_all_three_at_their_sizes(gains, is_supported):
    runs = [run for task in gains for run in scoring({"base": 70, "T": 70 + gains[task]}, task)]
    runs += scoring({"base": 70, "T": 90}, lm="bilm")
    found = far_answers.which_task(runs)
    assert found.is_supported == is_supported
    assert "With the BiLM, it gains +20.0 F1 for chunks (" in found.figures


@pytest.mark.parametrize(
    "alone, both, is_supported", [(70, 73, True), (72, 73, False), (68, 67, False)]
)
def test_it_is_calibration_if_a_threshold_gives_more_than_is_left(alone, both, is_supported):
    runs = scoring({"base": 70, "T": 73, "base-threshold": alone, "T-threshold": both})
    found = far_answers.calibration(runs)
    assert found.is_supported == is_supported
    told = found.figures.replace("−", "-")
    assert (
        f"by {alone - 70:+.1f}. When both sides have one, T still gains {both - alone:+.1f}" in told
    )


@pytest.mark.parametrize("court, is_supported", [(60, True), (70, False), (75, False)])
def test_a_swap_is_a_gamble_only_if_it_surely_helps_and_surely_harms(court, is_supported):
    runs = scoring({"base": 70, "T-swap": 80})
    runs += scoring({"base": 70, "T-swap": court}, target="court")
    found = far_answers.swap(runs)
    assert found.is_supported == is_supported
    assert "(chunks in court text, 1 seed) to +10.0 (chunks in law text" in found.figures


def test_spare_text_is_told_of_as_far_as_it_was_run():
    assert far_answers.spare_text(scoring({"T": 73})) == ""
    told = far_answers.spare_text(scoring({"CU": 70, "T": 73}))
    assert told.startswith("Over as much spare text, the test text gains +3.0 F1 for chunks (")
    assert told.endswith("over 1 pair and 1 seed). One seed is no verdict.")
    told = far_answers.spare_text(scoring({"CU": 70, "T": 73, "U+T": 72}, seeds=(0, 1)))
    assert "to the test text gains −1.0 F1 for chunks (" in told
    assert told.endswith("2 seeds).")
    runs = scoring({"CU": 70, "T": 71}) + scoring({"CU": 60, "T": 71}, target="court")
    assert "+1.0 (chunks in law text, 1 seed) to +11.0 (chunks in" in far_answers.spare_text(runs)


@pytest.mark.parametrize("precision, is_told", [("float32", False), ("bfloat16", True)])
def test_an_answer_says_if_its_runs_differ_in_precision(precision, is_told):
    stage = {"stage": "train", "seconds": 1, "threads": 1, "device": "a"}
    runs = [
        replace(run, stages=[stage | {"training_precision": own}])
        for run, own in zip(scoring({"CU": 70, "T": 73}), ["float32", precision], strict=True)
    ]
    assert ("differ in hardware or precision" in far_answers.spare_text(runs)) == is_told


@pytest.mark.parametrize("seed", [1, 2])
def test_one_word_explains_the_loss_on_tweets_as_the_chapter_says(seed, study, open_corpora):
    place = "tweets", MAIN.lm, seed
    runs = {run.condition: run for run in study if (run.target, run.lm, run.seed) == place}
    base, spare = runs["base"], read_run(Ledger(ROOT / "book" / "results").path_of(runs["CU"]))
    test = load_corpus("entities").domain("tweets").test
    marks = sum(
        (*sentence.words[start : end + 1], label) == ("RT", "ORG")
        for sentence, spans in zip(test, spare.predicted, strict=True)
        for start, end, label in spans
    )
    without = spare.overall._replace(predicted=spare.overall.predicted - marks)
    assert marks >= 200 and without.f1 - spare.f1 > (base.f1 - spare.f1) / 2 > 0
    assert spare.dev_f1 >= base.dev_f1


def test_the_trained_encoders_gain_is_not_taken_for_the_frozen_ones():
    runs = scoring({"base": 70, "T": 74}) + scoring({"base": 60, "T": 65}, "srl")
    assert far_answers.trained_encoder(runs).figures == far.NOT_RUN
    runs += scoring({"base": 75, "T": 76}, profile="encoder")
    runs += scoring({"base": 66, "T": 68}, "srl", profile="encoder")
    trained, frozen = far_answers.trained_encoder(runs).figures.split("With a frozen one")
    assert "gains +1.0 F1 for chunks (" in trained and "and +2.0 F1 for roles (" in trained
    assert "gains +4.0 for chunks and +5.0 for roles." in frozen


@pytest.mark.parametrize(
    "by_seed, is_supported",
    [((76, 74), True), ((80, 74), False), ((85, 85), False), ((65, 65), False)],
)
def test_a_trained_encoder_shows_no_gain_only_if_its_mean_is_near_zero(by_seed, is_supported):
    runs = scoring({"base": 70, "T": 74}, seeds=(0, 1))
    for seed, own in enumerate(by_seed):
        runs += scoring({"base": 75, "T": own}, seeds=(seed,), profile="encoder")
    assert far_answers.trained_encoder(runs).is_supported == is_supported


def test_a_small_gain_that_is_sure_is_not_told_as_none(monkeypatch):
    runs = scoring({"base": 70, "T": 74}) + scoring({"base": 75, "T": 75}, profile="encoder")
    means = far.by_task(far.frozen_and_trained(runs))
    for low, high, is_supported in [(-0.1, 0.5, True), (0.1, 0.5, False), (-0.5, -0.1, False)]:
        told = means.assign(gain=(low + high) / 2, low=low, high=high)
        monkeypatch.setattr(far, "by_task", lambda _, told=told: told)
        assert far_answers.trained_encoder(runs).is_supported == is_supported


def test_the_recipe_is_told_with_the_share_of_the_room_that_it_makes_up():
    runs = scoring({"base-vote": 50, "T-self": 60}, "entity", profile="recipe")
    runs += scoring({"base-vote": 90, "T-self": 91}, profile="recipe")
    told = far_answers.recipe(runs + scoring({"base-vote": 10, "T-self": 90}, "srl"))
    assert "+10.0 F1 for entities (" in told and "One seed is no verdict." in told
    assert "20% for entities" in told and "10% for chunks" in told and "roles" not in told
    assert far_answers.recipe([]).endswith("an interval above zero.")
