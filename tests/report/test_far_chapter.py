import itertools
import re
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from invented_study import invented_run
from replication import choices, far, far_plan, foretelling, plots, trials
from replication.study import MAIN, in_a_row
from support import ROOT

from tlm.corpus.sentence import Span
from tlm.errors import TlmError
from tlm.evaluation.f1 import Counts
from tlm.method.profiles import load_profile
from tlm.report.gains import paired
from tlm.report.tuning import trial_table
from tlm.study.ledger import Ledger
from tlm.study.plan import Plan
from tlm.sweep import sweep

MASKED = MAIN.lm


def run(target, condition, f1, seed=0, source="weblog", **others):
    others = {"corpus": "far", "lm": MASKED} | others
    return invented_run("chunk", source, target, condition, seed, f1, **others)


def points(gain):
    random = np.random.default_rng(0)
    rows = [
        {"LM": "a", "task": task, "target": f"{task}{n}", "far": random.random() + offset}
        for (task, offset), n in itertools.product([("chunks", 0), ("entities", 5)], range(8))
    ]
    return pd.DataFrame(rows).assign(gain=lambda f: gain(f) + random.normal(0, 0.05, len(f)))


def test_a_target_left_out_is_guessed_by_least_squares_on_the_others():
    known, errors = points(lambda f: 3 * f["far"]), []
    design = np.c_[pd.get_dummies(known["task"]).astype(float), known["far"]]
    for n in known.index:
        fit = np.linalg.lstsq(np.delete(design, n, 0), known["gain"].drop(n))[0]
        errors.append(abs(design[n] @ fit - known["gain"][n]))
    verdicts = foretelling.judged(known, ["far"])
    assert verdicts["with it"][0] == pytest.approx(np.mean(errors))
    assert "these foretell it for a target left out: far" in foretelling.finding(verdicts, "it")


def test_a_measure_that_only_tells_the_tasks_apart_foretells_nothing():
    known = points(lambda f: 4 * (f["task"] == "entities"))
    assert known["far"].corr(known["gain"]) > 0.9
    assert "no measure foretells" in foretelling.finding(foretelling.judged(known, ["far"]), "it")
    assert "Too few" in foretelling.finding(foretelling.judged(known[:3], ["far"]), "it")


def test_distances_are_those_of_the_base_runs_on_pairs_across_domains():
    a, b, c = (Span(n, n, "NP") for n in range(3))
    spans = [[(a, b), (c,)], [(a,), ()]]
    runs = [replace(run("law", "base", 70, seed), predicted=spans[seed]) for seed in (0, 1)]
    for base in runs:
        Ledger().append(base)
    runs += [run("law", "T", 71), run("law", "T", 73, 1)]
    runs += [run("weblog", condition, 80, corpus="ewt") for condition in ("base", "T")]
    found = far.distances(runs, Ledger())
    columns = ["target", "domain", "gain", *far.DISTANCES[1:]]
    assert found[columns].values.tolist() == [["law", "far", pytest.approx(2), 1 / 3, 5, 50]]
    drawn = plots.gains_by_measure(found, far.DISTANCES)
    assert drawn.axes[3].lines[1].get_xydata().tolist() == [[50, pytest.approx(2)]]


def test_a_targets_gain_is_the_mean_of_its_sources_and_a_tasks_that_of_its_pairs():
    f1 = {("weblog", "law"): 71, ("reviews", "law"): 73, ("weblog", "court"): 78}
    runs = [run(t, c, f1[s, t] if c == "T" else 70, source=s) for s, t in f1 for c in ("base", "T")]
    each = far.by_target(paired(runs)).set_index("target")["gain"]
    assert each.to_dict() == pytest.approx({"law": 2, "court": 8})
    (mean,) = far.by_task(paired(runs)).to_dict("records")
    assert (mean["gain"], far.basis(mean)) == (pytest.approx(4), "3 pairs and 1 seed")


@pytest.mark.parametrize(
    "roles, verdict",
    [
        ((2.0, 0.1), "It is met, with such a gain for entities and roles."),
        ((1.9, 1.0), "It is missed, with such a gain for entities."),
        ((5.0, 0.0), "It is missed, with such a gain for entities."),
    ],
)
def test_the_aim_needs_two_tasks_with_a_large_and_sure_gain(roles, verdict):
    rows = [("chunks", 1, 0.5), ("entities", 4, 2), ("roles", *roles)]
    means = pd.DataFrame(rows, columns=["task", "gain", "low"])
    assert far.against_aim(means).endswith(verdict)


def test_a_swaps_checks_use_the_source_and_the_number_of_spans():
    swap = replace(run("law", "T-swap", 70), counts=[Counts(4, 3, 3)] * 200, source_f1=68.5)
    found = far.swaps([run("law", "base", 70), swap])
    assert found[list(far.SWAP_CHECKS)].values.tolist() == [[-1.5, -25]]


def test_thresholds_are_shown_only_where_all_four_runs_exist():
    f1 = {"base": 70, "T": 74, "base-threshold": 72, "T-threshold": 75}
    runs = [run("law", *pair) for pair in f1.items()] + [run("court", c, 9) for c in ("base", "T")]
    assert far.precision_and_recall(runs).set_index("condition")["F1"].to_dict() == f1


def chosen_runs(names, seconds=90):
    """The nth choice gains n points, and takes n stages of so many seconds on two threads."""
    stages = [{"stage": "embed", "seconds": seconds, "threads": 2}]
    runs = [run("law", "base", 70), run("court", "base", 10), run("court", "T", 90)]
    for n, name in enumerate(names, 1):
        condition, lm, profile = choices.CHOICES[name]
        runs.append(
            replace(run("law", condition, 70 + n, lm=lm, profile=profile), stages=stages * n)
        )
    return runs


def test_the_uses_of_an_hour_are_compared_on_the_pairs_that_have_them_all():
    found = choices.table(chosen_runs(choices.CHOICES))
    assert found["choice"].tolist() == list(choices.CHOICES)
    np.testing.assert_allclose(found[["gain", "core-minutes"]], [[n, 3 * n] for n in range(1, 6)])
    (axes,) = plots.gains_by_cost(found).axes
    assert axes.containers[3][0].get_xydata().tolist() == [[12, pytest.approx(4)]]
    assert choices.in_words(found).startswith(
        "For chunks, a trained encoder gains most (+5.0 F1 in 15 minutes, over 1 pair and 1 seed)"
    )


def test_the_best_use_of_an_hour_fits_in_it_and_choices_not_run_are_named():
    found = choices.table(chosen_runs(["T", "a vote", "the recipe"], seconds=750))
    assert found["gain"].tolist() == pytest.approx([1, 2, 3])
    assert found["place"].tolist()[1:] == ["best", "over the hour"]
    told = choices.in_words(found)
    assert told.startswith("For chunks, a vote gains most (+2.0 F1 in 50 minutes,")
    assert told.endswith("for every task: a larger LM, a trained encoder.")


def test_a_choice_is_behind_only_if_the_best_ones_own_lead_over_it_is_sure():
    # The base swings, so every gain over it is unsure. The recipe's lead over T is steady.
    f1 = {"T": (71, 71, 71), "a vote": (79, 70, 76), "the recipe": (77, 77, 77)}
    runs = [run("law", "base", own, seed) for seed, own in enumerate((50, 70, 75))]
    for name, by_seed in f1.items():
        condition, _, profile = choices.CHOICES[name]
        runs += [run("law", condition, own, n, profile=profile) for n, own in enumerate(by_seed)]
    found = choices.table(runs)
    assert (found["low"] < 0).all()
    assert found["place"].tolist() == ["behind", "close", "best"]
    assert "3 seeds), but not surely more than a vote." in choices.in_words(found)


def test_a_list_in_a_sentence_has_one_conjunction():
    told = [in_a_row("abc"[:length], "or") for length in range(4)]
    assert told == ["", "a", "a or b", "a, b or c"]


def test_costs_are_those_of_one_kind_of_machine_or_are_scaled_to_it():
    def on(machine, minutes, name, seed=0):
        condition, lm, profile = choices.CHOICES.get(name, choices.PLAIN)
        stage = {"stage": "train", "seconds": 60 * minutes, "threads": 1, "device": machine}
        made = run("law", condition, 70 + minutes, seed, lm=lm, profile=profile)
        return replace(made, stages=[stage | {"training_precision": "float32"}])

    usual = {"base": 5, "T": 19, "a vote": 9, "the recipe": 25}
    runs = [on("usual", minutes, name) for name, minutes in usual.items()]
    # The fast one does in 8 minutes what takes the usual one 24. The odd one shares no work.
    runs += [on("fast", 2, "base", 4), on("fast", 6, "T", 4), on("fast", 4, "a larger LM")]
    found = choices.table([*runs, on("odd", 30, "a trained encoder")])
    np.testing.assert_allclose(found["core-minutes"], [19, 9, 25, 12, np.nan])
    assert found["cost"].tolist() == ["measured"] * 3 + ["scaled", ""]
    assert found["place"].tolist()[2::2] == ["best", "not timed"]
    assert choices.in_words(found).endswith("every task: a trained encoder.")


def test_a_trained_encoders_gain_stands_beside_the_frozen_ones_on_the_same_pairs_and_seeds():
    gains = {("law", 0, "laptop"): 4, ("law", 0, "encoder"): 1, ("law", 1, "laptop"): 9}
    gains |= {("court", 0, "laptop"): 9, ("essays", 0, "encoder"): 9}
    runs = [
        run(target, condition, 70 + gain * (condition == "T"), seed, profile=profile)
        for (target, seed, profile), gain in gains.items()
        for condition in ("base", "T")
    ]
    assert far.by_task(far.frozen_and_trained(runs))["gain"].tolist() == pytest.approx([4, 1])


@pytest.fixture(scope="module")
def committed():
    return Ledger(ROOT / "book" / "results").runs(with_spans=False)


def test_every_look_at_a_far_test_set_is_in_the_plan(committed):
    planned = {names for step in far_plan.steps() for names in step.runs()}
    looks = [r for r in committed if r.corpus in far.CORPORA and r.is_in_study]
    assert {*map(far_plan.names_of, looks)} <= planned
    done = far_plan.progress([run("law", "T", 70), run("law", "T", 70, seed=9)])
    assert done["made"].tolist() == [0, 1] + [0] * (len(done) - 2)
    assert "unfinished: 1 of" in far_plan.in_words(done)


def test_the_plans_recipe_is_the_best_on_the_tuning_sets(committed):
    plans = [Plan.read(path) for path in sorted((ROOT / "book" / "plans").glob("far_*.yaml"))]
    tried = trials.gains_by_target(plans, [one for one in committed if one.is_trial])
    best = trials.recipes_by_task(tried[tried["control"] == "base-vote"]).iloc[0]
    (step,) = (step for step in far_plan.steps() if step.name == "The recipe")
    (chosen, *_) = (t for t in plans[0].trials() if t.change == best["change"])
    assert best["condition"] == step.parameters["conditions"][-1]
    assert chosen.params.resolved_profile() == load_profile(step.parameters["profile"])


def test_the_encoders_profile_is_the_best_trial_on_the_sources_development_set(committed):
    plan = Plan.read(ROOT / "book" / "plans" / "far_encoder.yaml")
    best = max((trial.find(committed) for trial in plan.trials()), key=lambda run: run.dev_f1)
    assert best.recipe["head"] == load_profile("encoder").head_for("chunk").for_key()


def test_keeping_the_lms_loss_does_not_help_as_the_chapter_says(committed):
    plan, tuning = Plan.read(ROOT / "book/plans/lm_loss.yaml"), [r for r in committed if r.is_trial]
    means = trials.against_base_and_t(plan, tuning)
    assert (means[means["control"] == "T"]["gain"] < 0).tolist() == [True, True]
    f1 = trial_table(plan, tuning).pivot(index="change", columns="pair", values="T")
    is_worse = f1.drop("nothing") < f1.loc["nothing"]
    assert is_worse.values.tolist() == [[True, False]] * 2
    assert is_worse.columns[0].endswith("biomedical")


def test_every_step_is_estimated_before_any_is_run_and_shared_work_counts_once(monkeypatch, capsys):
    count, told = len(far_plan.steps()), []

    def planned(self, paths, parameters, notebooks):
        self.recorded, self.left = set(), set()
        self.seconds = {"shared": 600, repr([paths, parameters]): 120}

    monkeypatch.setattr(sweep.Sweep, "__init__", planned)
    monkeypatch.setattr(sweep.Sweep, "run", lambda _: print("run"))
    for arguments in (["--dry-run"], []):
        far_plan.main(arguments)
        told.append(capsys.readouterr().out.splitlines())
    minutes = [int(re.search(r"about (\d+) min", line)[1]) for line in told[0]]
    assert minutes == [12, *[2] * (count - 1), 10 + 2 * count]
    assert told[1] == told[0] + ["run"] * count


@pytest.mark.parametrize(
    ("stop", "status", "words"),
    [(KeyboardInterrupt(), 130, "what was finished is kept"), (TlmError("no corpus"), 2, "corpus")],
)
def test_make_far_ends_with_one_line_when_it_is_stopped(monkeypatch, capsys, stop, status, words):
    monkeypatch.setattr(sweep.Sweep, "__init__", Mock(side_effect=stop))
    assert far_plan.main([]) == status
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
