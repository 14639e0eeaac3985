import shutil

import pytest
import yaml
from replication.trials import against_base_and_t, gains_by_setting, ranked
from support import ROOT, SAMPLE

from tlm.annotate.options import Options
from tlm.cli import main
from tlm.corpus.catalog import load_corpus
from tlm.errors import TlmError
from tlm.method import profiles
from tlm.report.tuning import condition_table, trial_table
from tlm.study.experiment import Experiment
from tlm.study.ledger import Ledger
from tlm.study.plan import Plan


@pytest.fixture
def plan(experiment):
    params = {"corpus": "sample", "lm": experiment().params.lm, "profile": "smoke"}
    params |= {"head": {"epochs": 2}, "finetuning": {"epochs": 1, "learning_rate": 0.05}}
    changes = [{"finetuning.epochs": 3}, {"sentences.test": 5}]
    return Plan(params=params, pairs=[("news", "reviews")], changes=changes)


def test_the_tuning_split_has_no_sentence_of_any_test_set(open_corpora):
    tuning, study = load_corpus("ewt", "tuning"), load_corpus("ewt", "study")
    tested = {sentence.document for sentence in study.domain("all").test}
    assert tested.isdisjoint(s.document for part in tuning.domain("all") for s in part)
    assert tuning.domain("email").test == study.domain("email").train


@pytest.mark.parametrize(
    "values",
    [{"target": "news"}, {"target": "all"}, {"source": "all"}, {"conditions": ["U"]}],
)
def test_a_trial_that_would_test_on_its_training_labels_or_text_is_refused(experiment, values):
    with pytest.raises(TlmError, match=r"the tuning split|not tested on"):
        experiment(split="tuning", **values)


def test_each_change_is_run_once_and_compared_with_its_own_base(plan, experiment, monkeypatch):
    plan.run(Ledger())
    runs = Ledger().trials()
    assert [run.condition for run in runs] == ["base", "T", "T", "base", "T"]
    assert Ledger().current() == []
    table = trial_table(plan, runs).set_index("change")
    assert list(table.index) == ["nothing", "finetuning.epochs = 3", "sentences.test = 5"]
    alone = experiment(**{**plan.params, "split": "tuning", "sentences": {"test": 5}})
    base, tuned = alone.run("chunk", "base"), alone.run("chunk", "T")
    assert len(tuned.counts) == 5
    assert table.loc["sentences.test = 5", ["base", "T"]].tolist() == [base.f1, tuned.f1]
    assert table.loc["finetuning.epochs = 3", "T"] == runs[2].f1
    curves = gains_by_setting(plan, runs)
    assert sorted(curves[["setting", "value", "T"]].values.tolist()) == [
        ["finetuning.epochs", 1, runs[1].f1],
        ["finetuning.epochs", 3, runs[2].f1],
        ["sentences.test", 5, tuned.f1],
        ["sentences.test", len(runs[1].counts), runs[1].f1],
    ]
    assert runs[2].lm_curve[-1]["epoch"] == 3

    monkeypatch.setattr(Experiment, "run", lambda *_: pytest.fail("a trial ran again"))
    plan.run(Ledger())


def test_with_a_seed_for_finetuning_the_heads_of_all_seeds_share_one_model(experiment):
    def stage_keys(run):
        return {stage["stage"]: stage["key"] for stage in run.stages}

    own = stage_keys(experiment().run("chunk", "T", 1))
    shared = stage_keys(experiment(finetuning={"seed": 1}).run("chunk", "T", 2))
    assert shared["finetune"] == own["finetune"]
    assert shared["train"] != own["train"]


def test_further_conditions_are_set_against_controls_with_as_many_heads(plan, tmp_path, capsys):
    params = plan.params | {"conditions": ["base-warm", "base-vote", "T-warm", "T-self"]}
    params |= {"continuation": {"epochs": 1, "heads": 2}}
    values = {"params": params, "pairs": [["news", "reviews"], ["reviews", "news"]]}
    values["changes"] = [{"continuation.agreement": 1, "conditions": ["T-self"]}]
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(values))
    assert main(["tune", str(tmp_path / "plan.yaml")]) == 0
    assert "base-vote" in capsys.readouterr().out
    runs = Ledger().trials()

    def mean_f1(condition, agreement=None):
        chosen = [
            run.f1
            for run in runs
            if (run.condition, run.recipe["continuation"].get("agreement"))
            == (condition, agreement)
        ]
        assert len(chosen) == 2
        return sum(chosen) / 2

    table = condition_table(Plan(**values), runs)
    assert table[["change", "condition", "control", "pairs"]].values.tolist() == [
        ["nothing", "T-warm", "base-warm", 2],
        ["nothing", "T-self", "base-vote", 2],
        ["continuation.agreement = 1", "T-self", "base-vote", 2],
    ]
    assert table["gain"].tolist() == pytest.approx(
        [
            mean_f1("T-warm") - mean_f1("base-warm"),
            mean_f1("T-self") - mean_f1("base-vote"),
            mean_f1("T-self", 1) - mean_f1("base-vote"),
        ]
    )


def test_a_change_to_t_alone_is_set_against_the_unchanged_base(plan):
    plan = plan.changed(changes=[{"head.batch": 2, "conditions": ["T"]}])
    plan.run(Ledger())
    f1 = {(run.condition, run.recipe["head"]["batch"]): run.f1 for run in Ledger().trials()}
    table = trial_table(plan, Ledger().trials())
    assert table["change"].tolist() == ["nothing", "head.batch = 2"]
    assert table["gain"].tolist() == pytest.approx([f1["T", n] - f1["base", 4] for n in (4, 2)])
    both = against_base_and_t(plan, Ledger().trials())
    assert both["control"].tolist() == ["base", "base", "T"]
    assert both["gain"].tolist() == pytest.approx([*table["gain"], f1["T", 2] - f1["T", 4]])


def test_trials_outlive_a_new_default_that_the_plan_overrides(plan, monkeypatch):
    plan = plan.changed(changes=[])
    plan.run(Ledger())
    smoke = profiles.load_profile("smoke")
    longer = smoke.changed(finetuning={**smoke.finetuning, "epochs": 9})
    monkeypatch.setitem(profiles.profiles(), "smoke", longer)
    assert len(trial_table(plan, Ledger().trials())) == 1


def test_tune_compares_heads_on_a_corpus_of_ones_own(plan, tmp_path, capsys):
    shutil.copytree(SAMPLE, tmp_path / "sample")
    params = {**plan.params, "corpus": str(tmp_path / "sample"), "conditions": ["base"]}
    values = {"params": params, "pairs": [["news", "reviews"]], "changes": [{"head.batch": 2}]}
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(values))
    assert main(["tune", str(tmp_path / "plan.yaml")]) == 0
    heading, _, changed = capsys.readouterr().out.splitlines()
    assert "source dev F1" in heading
    assert "head.batch = 2" in changed
    assert f"{Ledger().trials()[1].f1:.2f}" in changed
    namesake = plan.changed(params={**params, "corpus": "sample"})
    assert trial_table(namesake, Ledger().trials()).empty


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"finetuning.epoch": 1}, "did you mean 'epochs'"),
        ({"fintuning.epochs": 1}, "did you mean 'finetuning'"),
        ({"split": "study"}, "cannot set split"),
        ({"tasks": ["chunk"], "corpus": "smple"}, "did you mean 'sample'"),
    ],
)
def test_a_slip_in_the_last_change_stops_a_plan_before_any_work(plan, change, message):
    with pytest.raises(TlmError, match=message):
        plan.changed(changes=[*plan.changes, change]).run(Ledger())
    assert Ledger().runs() == []


@pytest.fixture(scope="module")
def committed():
    return Ledger(ROOT / "book" / "results").trials(with_spans=False)


@pytest.mark.parametrize("path", sorted((ROOT / "book" / "plans").glob("*.yaml")))
def test_the_committed_plans_were_run_in_full(path, committed):
    assert [trial for trial in Plan.read(path).trials() if trial.find(committed) is None] == []


def test_annotating_defaults_to_the_best_condition_on_development_data(committed):
    plan = Plan.read(ROOT / "book/plans/conditions.yaml")
    best = ranked(condition_table(plan, committed)).iloc[0]
    assert (best["change"], best["condition"]) == ("nothing", Options().condition)
    assert best["mean"] == pytest.approx((best["chunks"] + best["roles"]) / 2)
