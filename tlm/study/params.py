"""The parameters that every notebook takes, and the files that hold them."""

from pathlib import Path
from typing import Any, Self, get_args

from pydantic import Field, NonNegativeInt, ValidationInfo, field_validator, model_validator

from tlm.corpus.corpus import POOLED, Split
from tlm.corpus.sentence import Task
from tlm.errors import TlmError, unknown
from tlm.lm.catalog import DEFAULT_MASKED_LM
from tlm.settings import Settings
from tlm.study.conditions import NEED_TARGET_TRAINING_TEXT, Condition, parts_of
from tlm.study.profiles import Profile, load_profile

FORMAT = 1
_CHOICES = {"tasks": ("task", get_args(Task)), "conditions": ("condition", get_args(Condition))}


class Params(Settings):
    """`head`, `finetuning`, `continuation` and `sentences` change settings of the profile."""

    params_version: int = FORMAT
    corpus: str = "conll2000"
    split: Split = "study"
    source: str = "wsj"
    target: str = "wsj"
    tasks: tuple[Task, ...] = Field(default=("chunk",), min_length=1)
    lm: str = DEFAULT_MASKED_LM
    profile: str = "quick"
    conditions: tuple[Condition, ...] = Field(default=("base", "T"), min_length=1)
    seeds: tuple[NonNegativeInt, ...] = Field(default=(0,), min_length=1)
    head: dict[str, Any] = Field(default_factory=dict)
    finetuning: dict[str, Any] = Field(default_factory=dict)
    continuation: dict[str, Any] = Field(default_factory=dict)
    sentences: dict[str, Any] = Field(default_factory=dict)
    device: str = "auto"

    @field_validator("tasks", "conditions", "seeds", mode="before")
    @classmethod
    def _as_list(cls, value: Any, field: ValidationInfo) -> list[Any]:
        """``papermill -p`` can pass only a single value, so ``0,1,2`` is a list too."""
        if isinstance(value, str):
            value = [item.strip() for item in value.split(",")]
        values = list(value) if isinstance(value, list | tuple | range) else [value]
        if field.field_name in _CHOICES:
            kind, known = _CHOICES[field.field_name]
            for item in values:
                if item not in known:
                    raise unknown(kind, item, known)
        if len(set(map(str, values))) < len(values):
            raise ValueError("an item is repeated")
        return values

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.params_version > FORMAT:
            raise TlmError(f"params_version {self.params_version} needs a newer tlm")
        self.resolved_profile().finetuning_for("bilm")
        if self.split == "tuning":
            if self.source == self.target or POOLED in (self.source, self.target):
                raise TlmError("the tuning split tests on training sets: name two distinct domains")
            if set(self.conditions) & set(NEED_TARGET_TRAINING_TEXT):
                raise TlmError("the tuning split has no text for the conditions CU, U and U+T")
        return self

    @property
    def profile_name(self) -> str:
        """Changed settings get a name of their own, and so never enter the study's tables."""
        is_changed = self.head or self.finetuning or self.continuation or self.sentences
        return f"{self.profile}-custom" if is_changed else self.profile

    @property
    def lm_name(self) -> str:
        """For the ledger, which holds no path."""
        folder = Path(self.lm).expanduser()
        return folder.resolve().name if self.lm != "bilm" and folder.is_dir() else self.lm

    @property
    def adapted(self) -> Condition:
        """The condition that the notebooks set against ``base``."""
        return next((name for name in self.conditions if parts_of(name).text != "base"), "T")

    def resolved_profile(self) -> Profile:
        profile = load_profile(self.profile)
        return profile.changed(
            heads={task: head.changed(**self.head) for task, head in profile.heads.items()},
            finetuning=profile.finetuning | self.finetuning,
            continuation=profile.continuation.changed(**self.continuation),
            sentences={**profile.sentences, **self.sentences},
        )
