"""The models that label a pile: the stages that make them, and their use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tlm.corpus.corpus import Domain
from tlm.corpus.sentence import Labelling, Query, Sentence, Task, Text
from tlm.lm.interface import LanguageModel
from tlm.lm.vectors import Vectors
from tlm.study import continued, stages
from tlm.study.conditions import Condition, finetuning_text, parts_of
from tlm.study.continued import Lesson, Unlabelled
from tlm.study.profiles import Profile
from tlm.study.store import Stage
from tlm.tasks.committee import Answer, Committee

# Predicates are easy, and a small head soon finds them.
_TAGGER = {"layers": 2, "epochs": 6, "halve_after": 3, "halve_every": 1}


class Labels(NamedTuple):
    """One sentence's. `arguments` has an answer for each span of `predicates`."""

    chunks: Answer | None = None
    predicates: Answer | None = None
    arguments: tuple[Answer, ...] = ()


@dataclass(frozen=True)
class Labeller:
    """Making one trains nothing. Using it trains whatever the store lacks."""

    model: stages.Model
    heads: Mapping[Labelling, Sequence[Stage]]

    @property
    def stages(self) -> list[Stage]:
        return [stage for heads in self.heads.values() for stage in heads]

    @cached_property
    def _committees(self) -> dict[Labelling, Committee]:
        return {task: continued.committee(self.model, own) for task, own in self.heads.items()}

    @cached_property
    def _lm(self) -> LanguageModel:
        return self.model.load()

    def embed(self, text: Text) -> Vectors:
        # Training loads a language model of its own, so it goes first.
        for stage in self.stages:
            stage.folder()
        return Vectors.compute(self._lm, text)

    def answers(self, task: Labelling, vectors: Vectors, asked: Sequence[Query]) -> list[Answer]:
        return self._committees[task].answers(vectors, asked)

    def label(self, vectors: Vectors) -> list[Labels]:
        sentences = [Query(n) for n in range(len(vectors))]
        labels = [Labels()] * len(sentences)
        if "chunk" in self.heads:
            labels = [Labels(chunks) for chunks in self.answers("chunk", vectors, sentences)]
        if "srl" not in self.heads:
            return labels
        found = self.answers("predicate", vectors, sentences)
        asked = [Query(n, span.start) for n, answer in enumerate(found) for span in answer.spans]
        roles = iter(self.answers("srl", vectors, asked))
        return [
            Labels(own.chunks, predicates, tuple([next(roles) for _ in predicates.spans]))
            for own, predicates in zip(labels, found, strict=True)
        ]


@dataclass(frozen=True)
class Teacher:
    """Plans labellers that share a language model and a labelled corpus."""

    base: stages.Model
    source: Domain
    tasks: Sequence[Task]
    profile: Profile
    seed: int

    def lesson(self, task: Labelling) -> Lesson:
        heads = self.profile.heads
        settings = heads["chunk"].changed(**_TAGGER) if task == "predicate" else heads[task]
        return Lesson(task, self.source.train, self.source.dev, settings, self.profile.continuation)

    def _model(self, condition: Condition, documents: Text) -> stages.Model:
        if parts_of(condition).text == "base":
            return self.base
        settings = self.profile.finetuning_for(self.base.pretrained.kind)
        seed, target = settings.seed_for(self.seed), [Sentence(tuple(w)) for w in documents]
        text = finetuning_text(condition, Domain([], [], target), seed, self.source.train)
        return stages.finetune(self.base, text, settings.changed(seed=None), seed, text, {})

    def labeller(self, condition: Condition, documents: Text) -> Labeller:
        model = self._model(condition, documents)
        whole = Unlabelled(documents, [Query(n) for n in range(len(documents))])

        def train(task: Labelling, target: Unlabelled) -> list[Stage]:
            lesson = self.lesson(task)
            return continued.trainings(condition, self.base, model, lesson, target, self.seed)

        heads: dict[Labelling, list[Stage]] = {}
        if "chunk" in self.tasks:
            heads["chunk"] = train("chunk", whole)
        if "srl" in self.tasks:
            heads["predicate"] = train("predicate", whole)
            tagging = continued.predict(model, heads["predicate"], documents, whole.queries())
            heads["srl"] = train("srl", Unlabelled(documents, tagging))
        return Labeller(model, heads)

    def unadapted(self, condition: Condition) -> Labeller:
        """As many of the source's own heads as `condition` has, since a vote alone raises F1."""
        seeds = continued.head_seeds(condition, self.profile.continuation, self.seed)
        steps: list[Labelling] = [*self.tasks]
        steps += ["predicate"] if "srl" in steps else []
        heads = {task: [self.lesson(task).anew(self.base, own) for own in seeds] for task in steps}
        return Labeller(self.base, heads)
