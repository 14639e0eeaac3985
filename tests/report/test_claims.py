import pytest
from invented_study import invented_run, invented_study
from replication import claims, plots
from replication.claims import ACROSS, EVERYWHERE, MORE_ACROSS, ON_BENCHMARKS, OVER_CU, OVER_U


def verdicts(runs):
    judged = claims.claims(runs)
    return judged[(judged["task"] == "chunks") & (judged["LM"] == "BiLM")].set_index("claim")


def gaining(gain):
    return invented_study(lambda s, t, c, seed: 70 + (gain(s, t, seed) if c == "T" else 0))


def test_with_no_runs_nothing_is_tested_and_the_papers_figures_stand():
    judged = claims.claims([])
    assert set(judged["verdict"]) == {"not tested"}
    theirs = judged[judged["LM"] == "BiLM"].pivot_table("the paper's gain", "claim", "task")
    expected = {
        ACROSS: [0.76, 0.85],
        EVERYWHERE: [0.1, 0.2],
        MORE_ACROSS: [0.76 - 0.31, 0.85 - 0.41],
        OVER_CU: [2.4 / 7, 3.8 / 7],
        OVER_U: [2.8 / 7, 3.4 / 7],
        ON_BENCHMARKS: [0.1, 0.4],
    }
    for claim, gains in expected.items():
        assert theirs.loc[claim].tolist() == pytest.approx(gains, abs=0.01)


def test_claims_that_hold():
    judged = verdicts(gaining(lambda source, target, _: 1 if source == target else 3))
    assert judged["verdict"].tolist() == ["held"] * 3 + ["not tested"] * 3
    assert judged["gain"].tolist()[:3] == pytest.approx([3, 1, 2])
    assert judged.loc[EVERYWHERE, "basis"] == "25 pairs, ahead in 25"


def test_every_verdict_follows_from_the_interval_beside_it(study):
    for row in claims.claims(study).dropna(subset="gain").to_dict("records"):
        assert row["low"] <= row["gain"] <= row["high"]
        assert (row["verdict"] == "held") == (row["low"] > 0)
        assert (row["verdict"] == "failed") == (row["high"] < 0)


def test_one_pair_that_is_surely_worse_refutes_everywhere_and_nothing_else():
    judged = verdicts(gaining(lambda *pair: -6 if pair[:2] == ("email", "weblog") else 3))
    assert judged.loc[[ACROSS, EVERYWHERE], "verdict"].tolist() == ["held", "failed"]
    judged = verdicts(gaining(lambda *pair: -0.25 if pair[:2] == ("email", "weblog") else 3))
    assert judged.loc[EVERYWHERE, "verdict"] == "cannot be told"


def test_seeds_that_disagree_leave_it_open_and_a_loss_fails():
    judged = verdicts(gaining(lambda source, target, seed: [0.5, 3][seed]))
    assert judged.loc[ACROSS, "gain"] == pytest.approx(1.75)
    assert judged.loc[ACROSS, "verdict"] == "cannot be told"
    assert verdicts(gaining(lambda *_: -2)).loc[ACROSS, "verdict"] == "failed"


def test_a_part_of_the_table_says_so_and_cannot_show_everywhere():
    runs = [run for run in gaining(lambda *_: 3) if run.source == "email" != run.target]
    runs = [run for run in runs if (run.target, run.seed) != ("weblog", 1)]
    words = claims.in_words(verdicts(runs))
    assert words["verdict"].tolist()[:3] == ["held", "cannot be told", "not tested"]
    assert words["from"][0] == "4 of 20 pairs; 1 seed"


def test_the_figure_marks_only_the_claims_that_lack_pairs():
    runs = [run for run in gaining(lambda *_: 3) if (run.source, run.target) != ("email",) * 2]
    (axes,) = plots.claims(claims.claims(runs)).axes
    assert [text.get_text() for text in axes.texts] == ["20 of 25 pairs"]


def test_across_and_within_are_compared_on_the_same_targets():
    runs = gaining(lambda source, target, _: 6 if target == "reviews" else 1)
    apart = [r for r in runs if (r.source, r.target) in {("weblog", "reviews"), ("email", "email")}]
    assert verdicts(apart).loc[MORE_ACROSS, "verdict"] == "not tested"

    row = verdicts([r for r in runs if (r.source, r.target) != ("reviews",) * 2]).loc[MORE_ACROSS]
    assert row["gain"] == pytest.approx(0)
    assert (row["verdict"], row["basis"]) == ("cannot be told", "20 of 25 pairs")


def test_each_claim_compares_its_own_conditions():
    scores = {"base": 60, "CU": 66, "T": 64, "U": 65, "U+T": 68}
    runs = invented_study(lambda s, t, condition, seed: scores[condition], scores, seeds=[0])
    official = {"corpus": "conll2000", "split": "official"}
    runs += [invented_run("chunk", "wsj", "wsj", c, 0, f1, **official) for c, f1 in scores.items()]
    judged = verdicts(runs).loc[[OVER_CU, OVER_U, ON_BENCHMARKS]]
    assert judged["gain"].tolist() == pytest.approx([-2, 3, 4])
    assert judged["verdict"].tolist() == ["failed", "held", "held"]


def test_the_figure_marks_just_the_gains_from_one_seed():
    judged = verdicts(gaining(lambda source, target, _: 1 if source == target else 3))
    (axes,) = plots.claims(judged.reset_index().assign(seeds=[2, 1, 1, 0, 0, 0])).axes
    (marks,) = (drawn[0] for drawn in axes.containers if "one seed" in drawn.get_label())
    assert list(marks.get_xdata()) == pytest.approx([2])
