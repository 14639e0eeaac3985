import random
import re
import shutil
from collections import Counter

import pytest
from support import SAMPLE

from tlm.corpus.corpus import Domain
from tlm.corpus.sentence import Sentence, text_of
from tlm.errors import TlmError
from tlm.evaluation.mistakes import changes
from tlm.files import home
from tlm.study import stages
from tlm.study.conditions import finetuning_text


def stored(stage="*"):
    return {path.parent for path in home().glob(f"stages/{stage}/*/stage.json")}


def scramble_labels(domain, part):
    """Other chunks, and other roles for the same predicates."""
    shuffle = random.Random(0)
    chunks, props = domain / f"{part}.txt", domain / f"{part}.props"
    tags = ["B-NP", "I-NP", "B-NEW", "O"]
    chunks.write_text(
        re.sub(r"(?m) \S+$", lambda _: " " + shuffle.choice(tags), chunks.read_text())
    )
    roles = ["(ARG0*)", "(NEW*)", "*"]
    props.write_text(re.sub(r"\S*\*\S*", lambda _: shuffle.choice(roles), props.read_text()))


@pytest.mark.parametrize("kind", ["bilm", "masked"])
def test_scrambling_the_targets_labels_changes_no_prediction(
    experiment, tiny_bert, tmp_path, monkeypatch, kind
):
    shutil.copytree(SAMPLE, tmp_path / "scrambled")
    for part in ("train", "dev", "test"):
        scramble_labels(tmp_path / "scrambled" / "reviews", part)
    options = {"conditions": ["base", "T", "U+T", "T+S-self"], "head": {"epochs": 14}}
    options |= {"continuation": {"heads": 1}}
    options |= {"lm": str(tiny_bert)} if kind == "masked" else {}
    honest = experiment(**options).runs()
    # A second store, or the first predictions would simply be found again.
    monkeypatch.setenv("TLM_HOME", str(tmp_path / "second store"))
    scrambled = experiment(corpus=str(tmp_path / "scrambled"), **options).runs()
    for one, other in zip(honest, scrambled, strict=True):
        assert any(one.predicted)
        assert one.predicted == other.predicted
        assert one.counts != other.counts
        assert other.slices["label"]["NEW"].gold > other.slices["label"]["NEW"].correct == 0


def test_a_finished_pair_is_not_computed_or_recorded_again(experiment, monkeypatch):
    first = experiment().runs()
    monkeypatch.setattr(stages, "load_lm", None)
    monkeypatch.setattr(stages, "train_head", None)
    assert [run.key for run in experiment().runs()] == [run.key for run in first]
    assert experiment().ledger.runs() == first


def test_pairs_share_the_stages_that_they_have_in_common(experiment):
    experiment(tasks="chunk").runs()
    experiment(tasks="chunk", source="reviews").runs()
    assert (len(stored("finetune")), len(stored("train"))) == (1, 4)
    experiment(tasks="chunk", target="news", conditions="base").runs()
    assert len(stored("train")) == 4


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({"head": {"hidden": 8}}, {"train", "predict"}),
        ({"seeds": 1}, {"finetune", "embed", "train", "predict"}),
        ({"finetuning": {"epochs": 1}}, {"finetune", "embed", "train", "predict"}),
        ({"source": "reviews"}, {"embed", "train", "predict"}),
        ({"device": "cpu"}, set()),
    ],
)
def test_a_change_redoes_just_the_stages_that_it_affects(experiment, change, redone):
    experiment(tasks="chunk", conditions="T").runs()
    before = stored()
    experiment(tasks="chunk", conditions="T", **change).runs()
    assert {folder.parent.name for folder in stored() - before} == redone


def test_conditions_that_are_compared_get_equal_updates(experiment):
    made = experiment(finetuning={"batch_positions": 20})
    updates = {name: made.lm_curve(name)[-1]["update"] for name in ("base", "T", "CU", "U", "U+T")}
    assert 0 == updates["base"] < updates["T"] == updates["CU"] < updates["U"] == updates["U+T"]


def test_each_condition_has_its_text():
    train = [Sentence((f"{d}{n}",), document=d) for d in "abcdef" for n in range(3)]
    target = Domain(train, [Sentence(("dev",))], [Sentence((f"test{n}",)) for n in range(7)])
    assert finetuning_text("T", target, 0) == text_of(target.test)
    assert finetuning_text("U", target, 0) == text_of(train)
    assert finetuning_text("U+T", target, 0) == text_of(train + target.test)
    sample = finetuning_text("CU", target, 0)
    assert [word[1] for (word,) in sample] == list("0120120")
    assert len({word[0] for (word,) in sample}) == 3
    assert sample == finetuning_text("CU", target, 0) != finetuning_text("CU", target, 1)


def test_a_task_that_the_corpus_lacks_is_refused_before_any_work(experiment, tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "chunks", ignore=shutil.ignore_patterns("*.props"))
    with pytest.raises(TlmError, match="no labels for the task 'srl'"):
        experiment(corpus=str(tmp_path / "chunks"))


@pytest.mark.parametrize("kind", ["bilm", "masked"])
def test_a_run_records_what_the_error_analysis_needs(experiment, tiny_bert, kind):
    model = {"lm": str(tiny_bert)} if kind == "masked" else {}
    made = experiment(tasks="chunk", head={"epochs": 14}, **model)
    made.runs()
    base, tuned = made.ledger.runs()
    by_query = changes(made.comparisons(base), made.comparisons(tuned))
    pairs = Counter(zip(base.found, tuned.found, strict=True))
    assert [pairs["0", "1"], pairs["1", "0"]] == [sum(n) for n in zip(*by_query, strict=True)]
    assert base.found.count("1") == base.overall.correct > 0
    assert base.mended["missing"].f1 == 100
    assert sum(counts.gold for counts in base.slices["LM words"].values()) == base.overall.gold
    assert base.texts["fine-tuning words"] == 0
    assert tuned.texts["fine-tuning words"] == tuned.texts["test words"] > 0


def test_a_whole_run_on_cuda(experiment, cuda):
    (run,) = experiment(tasks="chunk", conditions="T", device="cuda").runs()
    assert any(run.predicted)
