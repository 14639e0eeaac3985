"""What a user may choose about annotating."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, field_validator, model_validator

from tlm.corpus.segment import LineBreaks
from tlm.errors import TlmError
from tlm.method.description import READY, Description
from tlm.method.options import ColumnChoice, Training

Format = Literal["auto", "text", "jsonl", "csv", "xlsx", "html", "eml", "conll"]
# The options that mean nothing unless something is trained.
TRAINING = Training.model_fields.keys() - {*ColumnChoice.model_fields, "plugins", "device", "tasks"}


class Reading(ColumnChoice):
    """In a table, `column` names the text, and `header` is the header's row, or 0 for none.

    `line_breaks` says if one ends a sentence. Whatever is None is found from the file.
    """

    format: Format = "auto"
    column: str | None = Field(None, coerce_numbers_to_str=True)
    header: NonNegativeInt | None = None
    keep_markup: bool = False
    line_breaks: LineBreaks = "auto"


class Options(Training, Reading):
    """How the documents are read and labelled, and whether to write columns too.

    The ready labeller is used, or the one in the folder `labeller`, and `adapt` first adapts it.
    Without either, any option of training makes a new labeller. `save` is a folder to keep it in.
    """

    labeller: str | None = None
    adapt: bool = False
    save: str | None = None
    conll: bool = False

    @field_validator("labeller", "save", mode="before")
    @classmethod
    def _folder_as_name(cls, value: Any) -> Any:
        return str(value) if isinstance(value, Path) else value

    @model_validator(mode="after")
    def _ignore_no_option(self) -> Self:
        if self.labeller is not None and not self.adapt and (idle := self.given(*TRAINING)):
            raise TlmError(
                f"{min(idle)} is an option of training, and a saved labeller is used as it is: "
                "leave it out, or add --adapt"
            )
        return self

    def given(self, *names: str) -> dict[str, Any]:
        """Those of these options that the user has chosen."""
        return {name: getattr(self, name) for name in names if name in self.model_fields_set}

    @property
    def saved(self) -> Path | None:
        """The folder of the labeller to start from, or None if a new one is trained."""
        if self.labeller is not None:
            return Path(self.labeller).expanduser()
        lacking = set(self.tasks or ()) - Description.in_folder(READY).heads.keys()
        return None if not self.adapt and (self.given(*TRAINING) or lacking) else READY
