"""One pair of domains with one language model and profile: the method, applied and scored."""

import logging
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

import tlm
from tlm.corpus.catalog import load_corpus
from tlm.corpus.distance import distance, word_counts
from tlm.corpus.segment import splits_hyphens
from tlm.corpus.sentence import Sentence, Spans, Text, text_of, unescape
from tlm.corpus.text import read_unlabelled
from tlm.errors import TlmError
from tlm.evaluation.documents import document_sizes
from tlm.evaluation.f1 import Comparison, Counts, compare, score, sentence_counts
from tlm.evaluation.mistakes import confusions, found, mended, mistakes, slices
from tlm.files import digest
from tlm.lm.catalog import identify
from tlm.lm.device import check_device, choose_device, seeded
from tlm.lm.interface import LanguageModel
from tlm.lm.settings import Curve
from tlm.lm.vectors import LiveVectors, Vectors
from tlm.method import stages
from tlm.method.conditions import Condition, Texts
from tlm.method.inputs import Labelled, Model, Source, Unlabelled
from tlm.method.method import Method
from tlm.method.profiles import evenly_sampled
from tlm.pipeline.store import Stage, walk
from tlm.registry import CONDITIONS, CORPORA, TASKS
from tlm.study.ledger import Ledger
from tlm.study.params import Params
from tlm.study.run import Run
from tlm.tasks.head import Head

_log = logging.getLogger(__name__)


class Experiment:
    """Each method computes what it needs from earlier stages, or finds it in the store.

    One that is only `planned` here, for another machine to run, does not look for its device.
    """

    def __init__(self, params: Params, ledger: Ledger | None = None, planned: bool = False) -> None:
        self.params, self.ledger = params, ledger or Ledger()
        (check_device if planned else choose_device)(params.device)
        self.profile = params.resolved_profile()
        self.corpus = self.target_corpus = load_corpus(params.corpus, params.split, params.columns)
        if params.target_corpus:
            self.target_corpus = load_corpus(params.target_corpus, params.split, params.columns)
        self.source = params.domain(self.corpus, params.source)
        self.target = params.domain(self.target_corpus, params.target)
        self._source = Source(self.source.train, self.source.dev)
        self._methods: dict[tuple[str, int], Method] = {}
        self._tests: dict[str, Labelled] = {}
        is_own_target = len(self.corpus.domains) == 1 and self.target_corpus == self.corpus
        if self.corpus.tests_on_training_text and is_own_target:
            raise TlmError(f"{params.corpus} has no test set of its own: name a target_corpus")
        for task in params.tasks:
            self._test(task)
        for condition in params.conditions:
            self._condition(condition)

    @property
    def device(self) -> torch.device:
        return choose_device(self.params.device)

    def _test(self, name: str) -> Labelled:
        """The test set for a task, once the data is known to serve it."""
        if name not in self._tests:
            task, params = TASKS[name], self.params
            source = f"{self.corpus.name}'s {params.source}"
            for place, is_usable in [
                (f"train set of {source}", task.labels(self.source.train)),
                (f"dev set of {source}", task.labels(self.source.dev)),
                (
                    f"test set of {self.target_corpus.name}'s {params.target}",
                    task.queries(self.target.test),
                ),
            ]:
                if not is_usable:
                    raise TlmError(f"the {place} has no labels for the task {name!r}")
            self._compare_labels(name)
            self._tests[name] = Labelled(task, self.target.test)
        return self._tests[name]

    def _compare_labels(self, task: str) -> None:
        learnt, tested = map(TASKS[task].labels, (self.source.train, self.target.test))
        lacking = (
            f"the target has {TASKS[task].plural} labelled {', '.join(sorted(tested - learnt))}, "
            f"but the source has only {', '.join(sorted(learnt))}"
        )
        remedy = "the parameter labels renames a label, as in {OLD: NEW}, or drops it, with null"
        if tested and tested.isdisjoint(learnt):
            raise TlmError(f"{lacking}, so F1 would be zero; {remedy}")
        # Between two domains of a published corpus, a few rare labels always differ.
        if tested - learnt and (self.params.target_corpus or self.params.corpus not in CORPORA):
            _log.warning("Some spans can only be missed: %s; %s.", lacking, remedy)

    @cached_property
    def base(self) -> Model:
        return Model(identify(self.params.lm), self.params.device)

    @cached_property
    def watched(self) -> dict[str, Text]:
        """Samples of the target's test text, and of development text, which no LM trains on."""
        parts = {"test text": self.target.test, "held-out text": self._held_out()}
        size = self.profile.watched_words
        return {name: evenly_sampled(text_of(part), size) for name, part in parts.items()}

    def _held_out(self) -> Sequence[Sentence]:
        is_all_tested = self.target_corpus.tests_on_training_text and self.params.split != "tuning"
        if self.target.dev and not is_all_tested:
            return self.target.dev
        if self.params.target_corpus:
            return self.source.dev
        # It is part of fine-tuning's key, so with the source's no two sources would share a model.
        first = next(name for name, domain in self.corpus.domains.items() if domain.dev)
        return self.params.domain(self.corpus, first).dev

    @cached_property
    def _texts(self) -> Texts:
        spare = [] if self.target_corpus.tests_on_training_text else list(self.target.train)
        if extra := self.params.extra_text:
            spare += read_unlabelled(Path(extra).expanduser(), splits_hyphens(self.source.train))
        return Texts.of(text_of(self.target.test), spare, self.source.train)

    def _condition(self, name: str) -> Condition:
        if CONDITIONS[name].needs_spare and not self._texts.spare:
            raise TlmError(f"{name} needs target text that is not tested on: give extra_text")
        return CONDITIONS[name]

    def method(self, condition: str = "base", seed: int = 0) -> Method:
        """The stages of one condition and seed. It is given the target's words, and no label."""
        if (condition, seed) not in self._methods:
            chosen, texts = self._condition(condition), self._texts
            self._methods[condition, seed] = Method(
                self.base, self._source, texts, self.profile, chosen, seed, watch=self.watched
            )
        return self._methods[condition, seed]

    def prediction(self, task: str, condition: str, seed: int) -> Stage:
        """The last stage of a run, which is not computed until its result is asked for."""
        return self.method(condition, seed).prediction(task, self._test(task).queries)

    def _heads(self, task: str, condition: str, seed: int) -> list[Stage]:
        return self.method(condition, seed).heads(task, self._test(task).queries)

    def finetuning_text(self, condition: str, seed: int = 0) -> Text:
        return self.method(condition, seed).text

    def language_model(self, condition: str = "base", seed: int = 0) -> LanguageModel:
        return self.method(condition, seed).model.load()

    def starting_model(self, condition: str, seed: int = 0) -> LanguageModel:
        """The base model; if it has no softmax, with the one that `condition` begins by fitting."""
        model, method = self.base.load(), self.method(condition, seed)
        if not model.has_loss:
            settings, seed = method.finetuning
            with seeded(seed):
                model.prepare_for(method.text, settings)
        return model

    def lm_curve(self, condition: str, seed: int = 0) -> Curve:
        """The loss on each of `watched` as fine-tuning went on."""
        stage = self.method(condition, seed).model.finetuning
        return (stage or stages.measure(self.base, self.watched)).report()["curve"]

    def vectors(
        self, sentences: Sequence[Sentence], condition: str = "base", seed: int = 0
    ) -> Vectors | LiveVectors:
        """What the condition's heads read: frozen vectors, unless they train their own encoder."""
        is_live = self.profile.head_for(self.params.tasks[0]).encoder_rate > 0
        model = self.method(condition, seed).model
        return stages.embed(model, Unlabelled(text_of(sentences)), is_live).load()

    def train(self, task: str, condition: str = "base", seed: int = 0) -> None:
        """Store all of the condition's heads, and predict nothing."""
        for stage in self._heads(task, condition, seed):
            stage.folder()

    def head(self, task: str, condition: str = "base", seed: int = 0) -> Head:
        """Where several heads vote, this and `learning_curve` give the first."""
        return stages.trained_head(self._heads(task, condition, seed)[0]).to(self.device)

    def learning_curve(self, task: str, condition: str = "base", seed: int = 0) -> Curve:
        return self._heads(task, condition, seed)[0].report()["curve"]

    def predictions(self, task: str, condition: str = "base", seed: int = 0) -> list[Spans]:
        """The answers to the target test set's queries."""
        return stages.predicted_spans(self.prediction(task, condition, seed))

    def comparisons(self, run: Run) -> list[Comparison]:
        return compare(self.target.test, run.task, run.predicted)

    def identity(self, task: str, condition: str, seed: int) -> dict[str, Any]:
        """What the ledger calls the run."""
        return {
            "task": task,
            "corpus": self.corpus.name,
            "split": self.corpus.split,
            "source": self.params.source,
            "target": self.params.target_name,
            "condition": condition,
            "lm": self.params.lm_name,
            "profile": self.params.profile_name,
            "seed": seed,
        }

    def key(self, task: str, condition: str, seed: int) -> str:
        """The run's key, which is known before any of it is computed."""
        decisive = [
            self.identity(task, condition, seed),
            self.params.recipe(task, self.base.pretrained.kind, condition),
            self.prediction(task, condition, seed).key,
            self._test(task).key,
            *filter(None, [self.params.variant]),
        ]
        return digest(decisive)[:16]

    def is_stored(self, task: str, condition: str, seed: int) -> bool:
        """Whether this store has the run's predictions, and so the models that made them."""
        return self.prediction(task, condition, seed).path.exists()

    def run(self, task: str, condition: str = "base", seed: int = 0) -> Run:
        """Score the predictions, the only step that reads test labels, and add to the ledger."""
        pretrained, test = self.base.pretrained, self.target.test
        predicted = self.predictions(task, condition, seed)
        comparisons = compare(test, task, predicted)
        source_words = {word for sentence in self.source.train for word in sentence.words}
        words = [sentence.words for sentence in test]
        data = (*self._source.labelled(TASKS[task]), self._test(task))
        run = Run(
            key=self.key(task, condition, seed),
            **self.identity(task, condition, seed),
            recorded=datetime.now(UTC).isoformat(timespec="milliseconds"),
            lm_kind=pretrained.kind,
            lm_fingerprint=pretrained.fingerprint,
            recipe=self.params.recipe(task, pretrained.kind, condition),
            versions=_versions(),
            stages=[_cost(stage) for stage in walk([self.prediction(task, condition, seed)])],
            lm_curve=self.lm_curve(condition, seed),
            learning_curve=self.learning_curve(task, condition, seed),
            predicted=predicted,
            counts=[Counts(*row) for row in sentence_counts(comparisons, len(test)).tolist()],
            slices=slices(comparisons, words, source_words, self._known_words()),
            mistakes=mistakes(comparisons),
            mended=mended(comparisons),
            confusions=confusions(comparisons),
            found=found(comparisons),
            texts={
                "test words": sum(map(len, words)),
                "fine-tuning words": sum(map(len, self.finetuning_text(condition, seed))),
                **distance(word_counts(self.source.train), word_counts(test)),
            },
            variant=self.params.variant,
            checksums={n: part.key[:16] for n, part in zip(self.source._fields, data, strict=True)},
            controlled_by=CONDITIONS[condition].control,
            documents=document_sizes(test),
            source_f1=self._source_f1(task, condition, seed),
        )
        self.ledger.append(run)
        return run

    def runs(self) -> list[Run]:
        """Every run that the parameters name, one seed of everything first."""
        return [self.run(*run) for run in self.params.runs()]

    def _source_f1(self, task: str, condition: str, seed: int) -> float | None:
        method, (_, dev) = self.method(condition, seed), self._source.labelled(TASKS[task])
        if not method.condition.heads.are_the_bases:
            return None
        features = stages.embed(method.model, dev.unlabelled)
        found = stages.predicted_spans(stages.predict(method.heads(task), features, dev.queries))
        return score(compare(dev.sentences, task, found)).overall.f1

    def _known_words(self) -> set[str] | None:
        """The test set's words, as they are spelt there, that the base model knows whole."""
        plain = {word: unescape(word) for sentence in self.target.test for word in sentence.words}
        if (stored := stages.known_words(self.base, sorted(set(plain.values())))) is None:
            return None
        known = set(stored)
        return {word for word in plain if plain[word] in known}


def _cost(stage: Stage) -> dict[str, Any]:
    report = stage.report()
    return {
        "stage": stage.name,
        "key": stage.key,
        "seconds": report["seconds"],
        **report["hardware"],
    }


def _versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("torch", "transformers", "numpy")}
    return {"tlm": tlm.__version__, "python": platform.python_version(), **packages}
