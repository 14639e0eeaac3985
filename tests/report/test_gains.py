from dataclasses import replace

import pytest
from invented_study import invented_run

from tlm.evaluation.f1 import Counts
from tlm.evaluation.significance import gain_interval, permutation_test
from tlm.report.gains import BOTH_DOMAINS, gains, paired, paired_variants, verdict

LONG, SHORT = {"finetuning": {"epochs": 12}}, {"head": {"epochs": 1}}


def run(condition, f1, seed=0, changes=None, target="b", **others):
    return invented_run("chunk", "a", target, condition, seed, f1, changes=changes, **others)


def rows(gained, *columns):
    return sorted(gained.round(6)[list(columns)].values.tolist())


def test_conditions_are_compared_over_the_seeds_that_they_share():
    base, adapted = [run("base", 50, 0), run("base", 60, 1)], [run("T", 51, 0), run("T", 61.5, 1)]
    runs = [*base, *adapted, run("base", 10, 2), run("T", 90, 3), run("CU", 10)]
    gained = gains(paired(runs, "base", "T"))
    assert rows(gained, "seeds", "control F1", "F1", "gain") == [[2, 55, 56.25, 1.25]]
    counts = [[one.counts for one in side] for side in (base, adapted)]
    assert gained["p"][0] == permutation_test(*counts)
    assert [gained["low"][0], gained["high"][0]] == pytest.approx(gain_interval(*counts)[1:3])
    assert gained["by seed"][0] == pytest.approx([1, 1.5])
    assert "above zero in 0, below zero in 1" in verdict(gains(paired(runs, "base", "CU")))


def test_a_means_interval_does_not_depend_on_the_order_of_its_matches():
    scores = {"b": (50, 53), "c": (70, 71), "d": (60, 58)}
    matches = [
        match
        for target, (before, after) in scores.items()
        for match in paired([run("base", before, target=target), run("T", after, target=target)])
    ]
    forwards, backwards = (gains(own, BOTH_DOMAINS) for own in (matches, matches[::-1]))
    assert rows(forwards, "low", "high", "p") == rows(backwards, "low", "high", "p")


def test_a_weakened_head_is_no_control_though_both_profiles_are_called_custom():
    adapted, weak = run("T", 82, changes=LONG), run("base", 40, changes=SHORT)
    assert adapted.identity == weak.identity | {"condition": "T"}
    assert paired([adapted, weak]) == []
    assert verdict(gains([])) == "There is no pair of runs to compare."


def test_a_setting_that_the_control_never_uses_does_not_part_them():
    base, adapted = run("base", 80), run("T", 82, changes=LONG)
    assert paired([base, adapted]) == [(base, adapted)]
    namesake = run("base", 80, changes=LONG)
    assert paired([namesake, base, adapted]) == [(namesake, adapted)]


@pytest.mark.parametrize(
    "change",
    [
        {"lm_fingerprint": "other weights"},
        {"counts": [Counts(3, 4, 2), Counts(5, 4, 2)] * 100},
        {"texts": {"divergence": 0.5}},
        {"split": "official"},
        {"seed": 1},
    ],
)
def test_runs_on_other_weights_or_data_are_not_paired(change):
    assert paired([replace(run("base", 80), **change), run("T", 82)]) == []


def test_different_settings_give_a_row_each_and_the_rows_say_how_they_differ():
    runs = [run("base", 80, seed) for seed in (0, 1)]
    runs += [run("T", 80 + n, seed, {"finetuning": {"epochs": n}}) for seed, n in enumerate([2, 9])]
    assert rows(gains(paired(runs)), "settings", "seeds", "gain") == [
        ["finetuning.epochs = 2", 1, 2],
        ["finetuning.epochs = 9", 1, 9],
    ]


def test_seeds_on_two_versions_of_the_data_give_a_row_each():
    runs = [run(c, 80 + n * (c == "T"), n, sentences=50 * n) for c in ("base", "T") for n in (1, 2)]
    assert rows(gains(paired(runs)), "settings", "gain") == [["data = 1", 1], ["data = 2", 2]]


def test_each_condition_meets_its_own_control():
    runs = [run(c, 80) for c in ("base", "T", "base-warm", "T-warm", "base-vote", "T-self")]
    assert rows(gains(paired(runs), with_p=False), "condition", "control") == [
        ["T", "base"],
        ["T-self", "base-vote"],
        ["T-warm", "base-warm"],
    ]


def test_a_variant_is_compared_in_one_condition_with_another_or_with_no_change():
    short, long = run("T", 70, 0, SHORT, variant="short"), run("T", 83, 0, LONG, variant="long")
    others = [run("T", 50, changes={"head": {"batch": 2}}), run("T", 60, profile="paper")]
    runs = [short, long, run("T", 80), run("base", 75), *others]
    gained = gains(paired_variants([short, long], "", runs))
    assert rows(gained, "variant", "settings", "control settings", "gain") == [
        ["long", "finetuning.epochs = 12", "finetuning.epochs = 4", 3],
        ["short", "head.epochs = 1", "head.epochs = 20", -10],
    ]
    gained = gains(paired_variants([short, long], "short", runs))
    assert rows(gained, "variant", "control variant", "gain") == [["long", "short", 13]]


def test_a_mean_over_pairs_has_the_seeds_that_all_have():
    f1 = {("b", 0): 81, ("b", 1): 99, ("c", 0): 84, ("d", 0): 86}
    runs = [run(c, f1[t, s] if c == "T" else 80, s, target=t) for t, s in f1 for c in ("base", "T")]
    mean = gains(paired(runs), BOTH_DOMAINS)
    assert rows(mean, "pairs", "seeds", "gain") == [[3, 1, pytest.approx(11 / 3)]]
    excess = gains(paired(runs), BOTH_DOMAINS, is_subtracted=lambda run: run.target == "b")
    assert rows(excess, "gain") == [[4]]


@pytest.mark.parametrize("unknown", [[], [1] * 200])
def test_documents_are_resampled_if_either_run_knows_them(unknown):
    base = replace(run("base", 50), documents=unknown)
    adapted = replace(run("T", 55), documents=[50] * 4)
    gained = gains(paired([base, adapted]))
    expected = gain_interval(base.counts, adapted.counts, documents=[50] * 4)
    assert gained["low"][0] == pytest.approx(expected.low)
    assert gained["p"][0] == pytest.approx(2 / 2**4, abs=0.01)


def test_a_gain_says_where_its_runs_were_trained_on_different_machines():
    def on(condition, seed, device, precision):
        stage = {"stage": "train", "device": device, "training_precision": precision}
        return replace(run(condition, 80, seed), stages=[stage])

    runs = [on("base", seed, "one", "float32") for seed in range(3)] + [
        on("T", 0, "one", "float32")
    ]
    assert gains(paired(runs))["unlike"][0] == ""
    runs += [on("T", 1, "other", "float32"), on("T", 2, "other", "bfloat16")]
    assert gains(paired(runs))["unlike"][0] == "hardware in 2 of 3, precision in 1 of 3"
    assert "In 1, some paired runs differ" in verdict(gains(paired(runs)))
