"""A labeller: a language model with its heads, which is trained, called, adapted and saved."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from tlm.corpus.segment import Segment, splits_hyphens
from tlm.corpus.sentence import Query, Sentence, Text, Words, text_of
from tlm.errors import InputError, TlmError
from tlm.files import new_folder
from tlm.lm.catalog import load_lm
from tlm.lm.interface import LanguageModel
from tlm.lm.vectors import LiveVectors, Vectors
from tlm.method import planning, stages
from tlm.method.annotations import (
    Labels,
    ShownList,
    ShownSentence,
    annotation,
    as_sentences,
    in_parts,
    sentences_of,
    words_for_models,
)
from tlm.method.description import LM, READY, Description, Recipe
from tlm.method.inputs import Source
from tlm.method.method import Method
from tlm.method.options import Training, as_list, with_needed
from tlm.method.profiles import Profile, evenly_sampled
from tlm.method.tables import Tables, has_roles, tables_of
from tlm.method.workers import Workers
from tlm.registry import CONDITIONS, TASKS
from tlm.tasks.calibration import Answer, Calibration
from tlm.tasks.checkpoint import load_head, save_head
from tlm.tasks.committee import Committee

Documents = str | Iterable[str | Words]


@dataclass(frozen=True, eq=False)
class Labeller:
    """Call it on a text, on a list of texts, or on sentences that are lists of words.

    A text gives a list of its sentences, each a dictionary as in ``annotations.jsonl``. A list
    gives an item for each of its own: such a list for a text, and one dictionary for words.
    """

    lm: LanguageModel = field(repr=False)
    heads: Mapping[str, Committee] = field(repr=False)
    profile: Profile = field(repr=False)
    splits_hyphens: bool = True
    source: Source | None = field(default=None, repr=False)
    recipe: Recipe = field(default_factory=dict, repr=False)

    @property
    def tasks(self) -> list[str]:
        return list(self.heads)

    @property
    def labels(self) -> dict[str, set[str]]:
        """Those that each task's heads can give."""
        return {task: set(own.heads[0].labels) for task, own in self.heads.items()}

    def __repr__(self) -> str:
        return f"<Labeller of {', '.join(TASKS[task].plural for task in self.tasks)}>"

    @classmethod
    def train(cls, corpus: str | Path = "ewt", documents: Documents = (), **options: Any) -> Self:
        """Learn from a labelled `corpus`, adapting first to any `documents`.

        `options` are those of ``tlm annotate``. The heads that learn from the corpus alone are kept
        in the store for next time. Nothing that is made from the documents is.
        """
        given = _listed(documents)
        defaults: dict[str, Any] = {"corpus": corpus} | ({} if given else {"condition": "base"})
        chosen = Training(**defaults | options)
        source, tasks = planning.labelled_source(chosen)
        text = _text(given, splits_hyphens(source.train), chosen)
        with tempfile.TemporaryDirectory(prefix="tlm-") as private:
            return cls.made_by(planning.plan(chosen, source, text, Path(private)), tasks)

    @classmethod
    def made_by(cls, method: Method, tasks: Sequence[str]) -> Self:
        """It trains whatever the store lacks."""
        heads = {task: method.heads(task) for task in tasks}
        wanted = [stage for own in heads.values() for stage in own]
        Workers.for_heads([*heads.values()], method.base.device).compute(wanted)
        committees = {task: stages.committee(method.model, own) for task, own in heads.items()}
        hyphens = splits_hyphens(method.source.train)
        return cls(method.model.load(), committees, method.profile, hyphens, method.source)

    def adapt(self, documents: Documents, corpus: str | Path | None = None, **options: Any) -> Self:
        """A new labeller, whose language model is fine-tuned on `documents` (Eq. 2).

        Its heads go on training briefly on that model, with the labels of `corpus`, or else with
        those that this labeller was trained on. The ready labeller fetches its own. Any other
        loaded one has none, so its heads learn to repeat its own answers on the documents.
        """
        if "tasks" in options:
            raise TlmError("adapting keeps a labeller's tasks; choose them first, with `only`")
        given = {"device": str(self.lm.device)} | ({"corpus": corpus} if corpus else {}) | options
        chosen = planning.adapting_options(self.recipe, given)
        text = _text(_listed(documents), self.splits_hyphens, chosen)
        with tempfile.TemporaryDirectory(prefix="tlm-") as scratch:
            self.save(saved := Path(scratch, "labeller"))
            method, source = self.adapting(saved, chosen, text, Path(scratch))
            return replace(self.continued_by(method), source=source)

    def adapting(
        self, saved: Path, options: Training, text: Text, private: Path
    ) -> tuple[Method, Source | None]:
        """The method that adapts this labeller, of which `saved` is a copy, to `text`.

        With it comes the corpus that the heads learn from, or None if they repeat their answers.
        """
        corpus = self.source
        if "corpus" in options.model_fields_set:
            corpus, _ = planning.labelled_source(options.changed(tasks=self.tasks))
        source = corpus or self._own_answers(text, private)
        for name, known in self.labels.items():
            task = TASKS[name]
            if not (labels := task.labels(source.train)):
                raise TlmError(f"there are no {task.plural} to go on training with; give more text")
            if new := labels - known:
                raise TlmError(f"the labeller never learnt the labels {', '.join(sorted(new))}")
        return planning.plan_adapting(saved, options, source, text, private), corpus

    def _own_answers(self, text: Text, private: Path) -> Source:
        sentences = []
        for words, labels in zip(text, self.label(text), strict=True):
            sentence = Sentence(tuple(words))
            for task, answers in labels.items():
                spans = {at: answer.spans for at, answer in answers.items()}
                sentence = TASKS[task].with_answers(sentence, spans)
            sentences.append(sentence)
        return Source(sentences, sentences, private)

    def continued_by(self, method: Method) -> Self:
        """This labeller with the models that `method` makes from it. It keeps its calibration."""
        new = self.made_by(method, self.tasks)
        for task, committee in new.heads.items():
            committee.calibration = self.heads[task].calibration
        return replace(self, lm=new.lm, heads=new.heads, profile=new.profile)

    def only(self, tasks: str | Iterable[str]) -> Self:
        """A labeller of just these tasks, and of any that they need."""
        wanted = with_needed(as_list(tasks, TASKS))
        if lacking := [task for task in wanted if task not in self.heads]:
            raise TlmError(
                f"this labeller finds no {TASKS[lacking[0]].plural}; train one that does"
            )
        return replace(self, heads={task: self.heads[task] for task in wanted})

    def calibrated(self, gold: Sequence[Sentence]) -> Self:
        """A labeller whose confidences are fitted to how often it is right on `gold`."""
        features, heads = self.features([words_for_models(w) for w in text_of(gold)]), {}
        for name, committee in self.heads.items():
            task = TASKS[name]
            if not task.labels(gold) & self.labels[name]:
                raise TlmError(f"the gold sentences have none of this labeller's {task.plural}")
            heads[name] = committee.calibrated(features, task.queries(gold), task.gold_spans(gold))
        return replace(self, heads=heads)

    def __call__(self, given: Documents) -> list:
        if isinstance(given, str):
            return self([given])[0]
        items = _listed(given)
        found = [sentences_of(item, self.splits_hyphens) for item in items]
        labels = self.label([words for one in found for words in map(_words, one)])
        labelled = iter(labels)
        results = [
            ShownList(ShownSentence(annotation(*own[1:], next(labelled))) for own in one)
            for one in found
        ]
        return ShownList(
            r if isinstance(item, str) else r[0] for item, r in zip(items, results, strict=True)
        )

    def tables(self, texts: Documents) -> Tables:
        """The DataFrames `roles` and `events`, with a row for each argument and each predicate.

        A row's index is its text's in a pandas Series, or else its text's position. A missing
        value, such as None or NaN, gives no rows.
        """
        if not has_roles(self.tasks):
            raise TlmError(f"the tables need roles, and this is a {repr(self).strip('<>')}")
        items = ["" if pd.isna(item) is True else item for item in _listed(texts)]
        index = texts.index if isinstance(texts, pd.Series) else pd.RangeIndex(len(items))
        found = ((n, one) for n, result in enumerate(self(items)) for one in as_sentences(result))
        return tables_of(found, index)

    def label(self, text: Text) -> list[Labels]:
        """For each sentence, each task's answers."""
        return [
            one for part in in_parts(text, len) for one in self.label_features(self.features(part))
        ]

    def features(self, text: Text) -> Vectors | LiveVectors:
        is_live = any(own.heads[0].settings.encoder_rate for own in self.heads.values())
        return LiveVectors(self.lm, text) if is_live else Vectors.compute(self.lm, text)

    def label_features(self, features: Vectors | LiveVectors) -> list[Labels]:
        labels: list[dict[str, dict[int | None, Answer]]] = [{} for _ in range(len(features))]
        for task, committee in self.heads.items():
            needs, asked = TASKS[task].needs, []
            for n, own in enumerate(labels):
                own[task] = {}
                places = [span.start for span in own[needs][None].spans] if needs else [None]
                asked += [Query(n, at) for at in places]
            for (n, at), answer in zip(asked, committee.answers(features, asked), strict=True):
                labels[n][task][at] = answer
        return [*labels]

    def save(self, folder: Path | str) -> None:
        """Write a new folder that holds all that `tlm.load` needs, and no text."""
        description = Description(
            heads={task: len(committee.heads) for task, committee in self.heads.items()},
            splits_hyphens=self.splits_hyphens,
            profile=self.profile,
            calibration={t: own.calibration for t, own in self.heads.items() if own.calibration},
            recipe=self.recipe,
        )
        with new_folder(Path(folder).expanduser()) as scratch:
            description.write(scratch)
            self.lm.save(scratch / LM)
            for task, places in description.head_folders(scratch).items():
                for head, place in zip(self.heads[task].heads, places, strict=True):
                    save_head(head, place)

    @classmethod
    def load(cls, folder: Path | str | None = None, device: str = "auto") -> Self:
        """Read what `save` wrote, or else the ready labeller. It runs no stored code."""
        folder = READY if folder is None else Path(folder).expanduser()
        stored, heads = Description.in_folder(folder), {}
        if not (folder / LM).is_dir():
            raise InputError(folder / LM, None, "the labeller's language model is missing")
        lm = load_lm(folder / LM, device)
        for task, places in stored.head_folders(folder).items():
            line = stored.calibration.get(task)
            own = [load_head(place).to(lm.device) for place in places]
            heads[task] = Committee(own, Calibration(*line) if line else None)
        return cls(lm, heads, stored.profile, stored.splits_hyphens, recipe=stored.recipe)


def _listed(given: Documents) -> list[str | Words]:
    if isinstance(given, pd.DataFrame):
        raise TlmError("give the DataFrame's column of text, such as frame['text']")
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _words(sentence: Segment) -> tuple[str, ...]:
    return words_for_models([sentence.text[start:end] for start, end in sentence.tokens])


def _text(documents: Sequence[str | Words], split_hyphens: bool, options: Training) -> Text:
    """The words to adapt to."""
    text = [_words(one) for item in documents for one in sentences_of(item, split_hyphens)]
    if CONDITIONS[options.condition].sees_target and not any(text):
        raise TlmError(f"the condition {options.condition} needs documents with some text in them")
    return evenly_sampled([words for words in text if words], options.adapt_words)
