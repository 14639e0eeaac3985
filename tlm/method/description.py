"""``labeller.json``: all of a saved labeller but its weights."""

import itertools
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveInt, field_validator

from tlm.errors import InputError, TlmError
from tlm.files import PACKAGE, check_format, read_json, write_json
from tlm.method.profiles import Profile
from tlm.registry import TASKS
from tlm.settings import Settings

FORMAT = 2
READY = PACKAGE / "ready" / "labeller"
LM, _FILE = "lm", "labeller.json"
# No other option, since one such as `plugins` would let a saved labeller run code.
Recipe = dict[Literal["corpus", "condition"], str]


class Description(Settings):
    """`heads` counts each task's. `recipe` holds the options that `adapt` takes by default."""

    heads: dict[str, PositiveInt]
    splits_hyphens: bool
    profile: Profile
    calibration: dict[str, tuple[float, float, float, float]] = Field(default_factory=dict)
    recipe: Recipe = Field(default_factory=dict)

    @field_validator("heads")
    @classmethod
    def _of_known_tasks(cls, heads: dict[str, int]) -> dict[str, int]:
        return {TASKS[task].name: size for task, size in heads.items()}

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        stored = read_json(path := folder / _FILE)
        check_format(path, stored, FORMAT)
        try:
            return cls(**{name: value for name, value in stored.items() if name != "format"})
        except TlmError as error:
            raise InputError(path, None, f"not a labeller that this tlm knows ({error})") from None

    def write(self, folder: Path) -> None:
        write_json(folder / _FILE, {"format": FORMAT, **self.model_dump(mode="json")})

    def head_folders(self, folder: Path) -> dict[str, list[Path]]:
        """Where each task's heads lie in the labeller's `folder`."""
        numbered = (folder / f"head-{n}" for n in itertools.count())
        return {task: [*itertools.islice(numbered, size)] for task, size in self.heads.items()}
