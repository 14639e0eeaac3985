"""The stored stages: fine-tune, embed, train, continue, predict. Only training is given labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tlm.corpus.lines import files_under
from tlm.corpus.sentence import Query, Span, Spans, Text
from tlm.evaluation.f1 import compare, score
from tlm.files import digest, digest_files, read_json, write_json
from tlm.lm.device import hardware
from tlm.lm.finetune import count_updates
from tlm.lm.settings import FineTuning
from tlm.lm.vectors import LiveVectors, Vectors
from tlm.method import timing
from tlm.method.inputs import MODEL, Labelled, Model, Unlabelled
from tlm.method.profiles import METHODS
from tlm.pipeline.disk import VECTORS
from tlm.pipeline.store import Stage
from tlm.tasks.checkpoint import load_head, save_head
from tlm.tasks.committee import Committee
from tlm.tasks.head import Head
from tlm.tasks.settings import Continuation, HeadSettings
from tlm.tasks.train import Examples, Reading, choose_bonus, continue_head, train_head

_SPANS, _ANSWERS = "spans.json", "answers.json"
# A text's queries, or the stage that predicts the predicates to ask about.
Asked = Sequence[Query] | Stage


class Features(NamedTuple):
    """What a head reads: vectors from the store, or the words themselves if it has an encoder."""

    model: Model
    stage: Stage
    live: Text | None = None

    def load(self) -> Vectors | LiveVectors:
        if self.live is None:
            return self.stage.read(Vectors.load)
        return LiveVectors(self.model.load(), self.live)


def _of(model: Model, stage: str, **inputs: Any) -> dict[str, Any]:
    return {"method": METHODS[stage], "lm": model.pretrained.fingerprint, **inputs}


def finetune(
    base: Model,
    words: Unlabelled,
    settings: FineTuning,
    seed: int,
    paced_by: Text,
    watch: Mapping[str, Text],
) -> Model:
    """It takes as many updates as the settings' epochs would take on `paced_by`."""

    def build(folder: Path) -> dict[str, Any]:
        lm = base.load()
        updates = count_updates(lm, paced_by, settings)
        curve = lm.finetune(words.text, settings, seed=seed, updates=updates, watch=watch)
        lm.save(folder / MODEL)
        return {"curve": curve, "hardware": hardware(base.device)}

    texts = digest([words.text, paced_by, watch])
    inputs = _of(base, "finetune", texts=texts, settings=settings.for_key(), seed=seed)
    work = timing.finetuning(base, paced_by, settings)
    stage = Stage("finetune", inputs, build, base.upstream, work, words.private)
    return replace(base, finetuning=stage)


def measure(model: Model, watch: Mapping[str, Text]) -> Stage:
    """The losses of a model that is not fine-tuned, as a curve of one point."""

    def build(_: Path) -> dict[str, Any]:
        lm = model.load()
        losses = {name: lm.loss(text) for name, text in watch.items() if lm.has_loss}
        return {"curve": [{"update": 0, "epoch": 0.0, **losses}], "hardware": hardware(lm.device)}

    return Stage("measure", _of(model, "measure", texts=digest(watch)), build, model.upstream)


def known_words(model: Model, words: Sequence[str]) -> list[str] | None:
    """Those of `words` that the model knows whole, if it can tell."""

    def build(_: Path) -> dict[str, Any]:
        known = model.load().known_words(words)
        return {"known": None if known is None else sorted(known)}

    inputs = _of(model, "measure", words=digest(words))
    return Stage("vocabulary", inputs, build, model.upstream).report()["known"]


def embed(model: Model, words: Unlabelled, is_live: bool = False) -> Features:
    def build(folder: Path) -> dict[str, Any]:
        if not is_live:
            Vectors.compute(model.load(), words.text, folder)
        return {"hardware": hardware(model.device)}

    inputs = _of(model, "embed", text=words.key)
    name, work = ("words", None) if is_live else (VECTORS, timing.embedding(model, words))
    stage = Stage(name, inputs, build, model.upstream, work, words.private)
    return Features(model, stage, words.text if is_live else None)


def _scorer(dev: Labelled, features: Features) -> Callable[[Head], float]:
    vectors = features.load()

    def dev_f1(head: Head) -> float:
        predicted = head.predict(vectors, dev.queries)
        return score(compare(dev.sentences, dev.task.name, predicted)).overall.f1

    return dev_f1


def train(
    model: Model,
    source: tuple[Labelled, Labelled],
    settings: HeadSettings,
    seed: int,
    reading: Reading | None = None,
) -> Stage:
    """`source` is the training set and the development set.

    `reading` is what `model` was fine-tuned on, so the model's key already stands for it.
    """
    if reading is None:
        settings = settings.changed(lm_loss=0)
    labelled, dev = source
    task = labelled.task.name
    first, second = (embed(model, s.unlabelled, settings.encoder_rate > 0) for s in source)

    def build(folder: Path) -> dict[str, Any]:
        head, curve = train_head(
            task,
            labelled.sentences,
            first.load(),
            _scorer(dev, second),
            settings,
            seed,
            model.device,
            reading,
        )
        save_head(head, folder / MODEL)
        return {"curve": curve, "hardware": hardware(model.device)}

    inputs = {"method": METHODS["train"], "task": task, "labels": [labelled.key, dev.key]}
    inputs |= {"settings": settings.for_key(), "seed": seed}
    work = timing.training(model, labelled, settings, reading)
    return Stage("train", inputs, build, (first.stage, second.stage), work)


def given(saved: Path, private: Path) -> Stage:
    """A saved head, for other stages to start from."""

    def build(folder: Path) -> dict[str, Any]:
        save_head(load_head(saved), folder / MODEL)
        return {}

    return Stage("given", {"files": digest_files(files_under(saved))}, build, private=private)


def continued(
    start: Stage,
    model: Model,
    source: tuple[Labelled, Labelled],
    schedule: HeadSettings,
    seed: int,
    trusted: tuple[Features, Stage] | None = None,
) -> Stage:
    """The head of `start`, trained further on `model`, and on any `trusted` answers for a text."""
    labelled, dev = source
    first, second = (embed(model, s.unlabelled, schedule.encoder_rate > 0) for s in source)

    def build(folder: Path) -> dict[str, Any]:
        head = trained_head(start).to(model.device)
        gold = labelled.task.gold_spans(labelled.sentences)
        examples = Examples(first.load(), labelled.queries, gold)
        more = trusted and Examples(trusted[0].load(), *trusted[1].read(_trusted_answers))
        curve = continue_head(head, examples, _scorer(dev, second), schedule, seed, more)
        save_head(head, folder / MODEL)
        return {"curve": curve, "hardware": hardware(model.device)}

    inputs = {"method": METHODS["continue"], "labels": [labelled.key, dev.key]}
    inputs |= {"schedule": schedule.for_key(), "seed": seed}
    upstream = (
        start,
        first.stage,
        second.stage,
        *((trusted[0].stage, trusted[1]) if trusted else ()),
    )
    return Stage("continue", inputs, build, upstream, timing.training(model, labelled, schedule))


def with_threshold(start: Stage, model: Model, dev: Labelled, is_live: bool) -> Stage:
    """The head of `start`, with the decision threshold that does best on `dev`."""
    features = embed(model, dev.unlabelled, is_live)

    def build(folder: Path) -> dict[str, Any]:
        head = trained_head(start).to(model.device)
        tried = choose_bonus(head, _scorer(dev, features))
        save_head(head, folder / MODEL)
        return {"curve": start.report()["curve"], "tried": tried, "hardware": hardware(head.device)}

    inputs = {"method": METHODS["predict"], "labels": dev.key}
    return Stage("threshold", inputs, build, (start, features.stage))


def trust(heads: Sequence[Stage], features: Features, asked: Asked, bars: Continuation) -> Stage:
    """The answers on which `heads` agree enough to learn from them."""
    limits = bars.agreement, bars.confidence

    def build(folder: Path) -> dict[str, Any]:
        queries = _about(predicted_spans(asked)) if isinstance(asked, Stage) else asked
        voters = committee(features.model, heads)
        for head in voters.heads:
            head.bonus += bars.bonus
        found = voters.trusted(features.load(), queries, *limits)
        write_json(folder / _ANSWERS, list(found.items()))
        machine = hardware(features.model.device)
        return {"asked": len(queries), "trusted": len(found), "hardware": machine}

    finding = [asked] if isinstance(asked, Stage) else []
    inputs: dict[str, Any] = {
        "method": METHODS["continue"],
        "bars": [*limits, bars.bonus] if bars.bonus else limits,
    }
    inputs["queries"] = None if finding else digest(asked)
    return Stage("trust", inputs, build, (*heads, features.stage, *finding))


def predict(heads: Sequence[Stage], features: Features, asked: Sequence[Query]) -> Stage:
    """The answers of one head, or the vote of several."""

    def build(folder: Path) -> dict[str, Any]:
        answers = committee(features.model, heads).answers(features.load(), asked)
        write_json(folder / _SPANS, [answer.spans for answer in answers])
        return {"hardware": hardware(features.model.device)}

    name, method = ("predict", "predict") if len(heads) == 1 else ("vote", "continue")
    inputs = {"method": METHODS[method], "queries": digest(asked)}
    return Stage(name, inputs, build, (*heads, features.stage))


def trained_head(training: Stage) -> Head:
    return training.read(lambda folder: load_head(folder / MODEL))


def committee(model: Model, heads: Sequence[Stage]) -> Committee:
    return Committee([trained_head(stage).to(model.device) for stage in heads])


def predicted_spans(prediction: Stage) -> list[Spans]:
    return prediction.read(lambda folder: list(map(_spans, read_json(folder / _SPANS))))


def _spans(stored: list[list]) -> Spans:
    return tuple(Span(*span) for span in stored)


def _about(found: Sequence[Spans]) -> list[Query]:
    return [Query(n, span.start) for n, spans in enumerate(found) for span in spans]


def _trusted_answers(folder: Path) -> tuple[list[Query], list[Spans]]:
    stored = read_json(folder / _ANSWERS)
    return [Query(*query) for query, _ in stored], [_spans(spans) for _, spans in stored]
