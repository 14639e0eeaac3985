import random
import re
import shutil
from collections import Counter

import pytest
from support import SAMPLE

from tlm.errors import TlmError
from tlm.evaluation.mistakes import changes
from tlm.files import home
from tlm.method import stages
from tlm.method.inputs import Model
from tlm.method.profiles import profiles
from tlm.tasks.settings import HeadSettings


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
    monkeypatch.setattr(Model, "load", None)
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


def test_a_new_default_does_not_find_the_old_defaults_results(experiment, monkeypatch):
    class Later(HeadSettings):
        l2: float = 0.5

    def key():
        return experiment().prediction("chunk", "base", 0).key

    before, smoke = key(), profiles()["smoke"]
    later = {task: Later(**h.model_dump(exclude_unset=True)) for task, h in smoke.heads.items()}
    monkeypatch.setitem(profiles(), "smoke", smoke.changed(heads=later))
    assert key() != before
    assert experiment(head={"l2": HeadSettings().l2}).prediction("chunk", "base", 0).key == before


def test_a_limit_on_pooled_domains_takes_from_each(experiment):
    made = experiment(source="all", sentences={"train": 7})
    news, reviews = (made.corpus.domain(name).train for name in ("news", "reviews"))
    assert made.source.train == news[:4] + reviews[:3]


def test_an_lm_loss_keeps_up_fine_tuning_and_leaves_the_control_as_it_was(experiment):
    plain, both = (
        experiment(head={"encoder_rate": 0.01, "lm_loss": w}, tasks="chunk") for w in (0, 1)
    )
    text = [sentence.words for sentence in plain.target.test]
    assert both.head("chunk", "T").encoder.loss(text) < plain.head("chunk", "T").encoder.loss(text)
    assert both.run("chunk", "base").predicted == plain.run("chunk", "base").predicted
    assert (len(stored("finetune")), len(stored("train"))) == (1, 3)


def test_a_head_may_train_its_encoder_and_the_stored_model_stays_as_it_was(experiment):
    frozen, live = (experiment(head={"encoder_rate": rate}, tasks="chunk") for rate in (0, 0.01))
    run = live.run("chunk", "T")
    assert "embed" not in {stage["stage"] for stage in run.stages}
    assert run.overall.correct > 0
    text = [["We", "loved", "it"]]
    trained, tuned = live.head("chunk", "T").encoder, frozen.language_model("T")
    assert (trained.embed(text)[0] != tuned.embed(text)[0]).any()
    assert len(stored("finetune")) == 1
