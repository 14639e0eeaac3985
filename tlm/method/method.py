"""The method, written once: source labels, a language model and target words give heads.

Eq. 1  pre-train a language model on a large text        `base`, which `tlm.lm.pretrain` makes
Eq. 2  fine-tune it on the target's words                `Method.model`
Eq. 3  freeze it, and train a head on the source's labels  `Method.heads`
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tlm.corpus.sentence import Query, Text
from tlm.errors import TlmError
from tlm.lm.settings import FineTuning
from tlm.method import stages
from tlm.method.conditions import Condition, Texts
from tlm.method.inputs import Model, Source, Unlabelled
from tlm.method.profiles import Profile
from tlm.pipeline.store import Stage
from tlm.registry import TASKS
from tlm.tasks.train import Reading

# A seed's further heads must not be the first heads of the next seeds.
_SEED_STEP = 1000


@dataclass(frozen=True)
class Method:
    """It only plans stages. Each is computed when its result is first asked for, and is stored.

    What is made from the target's words goes to the folder `private`, if there is one. Fine-tuning
    follows its loss on the texts in `watch`. `starts` are heads to continue in place of new ones.
    """

    base: Model
    source: Source
    target: Texts
    profile: Profile
    condition: Condition
    seed: int
    private: Path | None = None
    watch: Mapping[str, Text] = field(default_factory=dict)
    starts: Mapping[str, Sequence[Stage]] = field(default_factory=dict)

    @cached_property
    def finetuning(self) -> tuple[FineTuning, int]:
        """The settings and, apart from them, the seed in force: one model then has one key."""
        settings = self.profile.finetuning_for(self.base.pretrained.kind)
        return settings.changed(seed=None), settings.seed_for(self.seed)

    @cached_property
    def text(self) -> Text:
        """What the condition fine-tunes on."""
        choose = self.condition.text
        return [tuple(w) for w in choose(self.target, self.finetuning[1])] if choose else []

    @cached_property
    def model(self) -> Model:
        """Eq. 2."""
        if not self.condition.text:
            return self.base
        (settings, seed), paced_by = self.finetuning, self.condition.paced_by
        pace = paced_by(self.target, seed) if paced_by else self.text
        words = Unlabelled(self.text, self.private)
        return stages.finetune(self.base, words, settings, seed, pace, self.watch)

    def heads(self, task: str, asked: stages.Asked | None = None) -> list[Stage]:
        """Eq. 3. `asked` is what self-training answers on the target; by default, all of it."""
        way, more = self.condition.heads, self.profile.continuation
        settings, source = self.profile.head_for(task), self.source.labelled(TASKS[task])
        is_moved = self.condition.text and (way.are_continued or way.are_the_bases)
        if settings.encoder_rate and is_moved:
            raise TlmError(
                f"a head that trains its own encoder cannot move to a fine-tuned one, as "
                f"{self.condition.name} asks; choose {self.condition.text_name}"
            )
        if not way.are_continued:
            model = self.base if way.are_the_bases else self.model
            reading = Reading(self.text, self.finetuning[0]) if model.finetuning else None
            head = stages.train(model, source, settings, self.seed, reading)
            if way.has_threshold:
                head = stages.with_threshold(head, model, source[1], settings.encoder_rate > 0)
            return [head]

        size = len(self.starts.get(task, ())) or (more.heads if way.vote else 1)
        seeds = [self.seed + _SEED_STEP * n for n in range(size)]
        starts = self.starts.get(task) or [
            stages.train(self.base, source, settings, s) for s in seeds
        ]
        sample, schedule = (
            self.source.labelled(TASKS[task], more.sentences),
            more.schedule(settings),
        )

        def continued(trusted: tuple[stages.Features, Stage] | None = None) -> list[Stage]:
            return [
                stages.continued(start, self.model, sample, schedule, seed, trusted)
                for start, seed in zip(starts, seeds, strict=True)
            ]

        if not way.self_train:
            return continued()
        features, asked = self._features(task), self._asked(task) if asked is None else asked
        return continued((features, stages.trust(continued(), features, asked, more)))

    def prediction(self, task: str, asked: Sequence[Query]) -> Stage:
        """The heads' answers on the target."""
        return stages.predict(self.heads(task, asked), self._features(task), asked)

    @cached_property
    def _test(self) -> Unlabelled:
        return Unlabelled(self.target.test, self.private)

    def _features(self, task: str) -> stages.Features:
        return stages.embed(self.model, self._test, self.profile.head_for(task).encoder_rate > 0)

    def _asked(self, task: str) -> stages.Asked:
        sentences, needs = [Query(n) for n in range(len(self.target.test))], TASKS[task].needs
        return self.prediction(needs, sentences) if needs else sentences
