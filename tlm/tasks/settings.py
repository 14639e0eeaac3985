"""A head's size and training schedule."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from tlm.errors import TlmError
from tlm.settings import Settings

Share = Annotated[float, Field(ge=0, lt=1)]


class HeadSettings(Settings):
    """The defaults are the paper's Appendix D.

    With an `encoder_rate` above 0, the head has its own copy of the language model, which learns
    at that rate. The rate rises from 0 over the first epoch, and halves when the head's does. With
    an `lm_loss` above 0 as well, the copy goes on learning the text that it was fine-tuned on: each
    answer's loss has so many times the language model's mean loss added to it.

    With a `narrow` above 0, a linear layer first brings each word's vector to that width.
    """

    hidden: PositiveInt = 300
    layers: PositiveInt = 4
    mark_width: PositiveInt = 50
    forget_bias: float = 0.0
    vector_dropout: Share = 0.5
    lstm_dropout: Share = 0.1
    batch: PositiveInt = 32
    learning_rate: PositiveFloat = 1e-3
    l2: NonNegativeFloat = 1e-4
    gradient_clip: PositiveFloat | None = None
    epochs: PositiveInt = 100
    halve_after: NonNegativeInt = 50
    halve_every: PositiveInt = 25
    encoder_rate: NonNegativeFloat = 0.0
    lm_loss: NonNegativeFloat = 0.0
    narrow: NonNegativeInt = 0

    assumed: ClassVar[dict[str, Any]] = {
        "hidden": 300, "layers": 4, "mark_width": 50, "forget_bias": 0.0, "vector_dropout": 0.5,
        "lstm_dropout": 0.1, "batch": 32, "learning_rate": 1e-3, "l2": 1e-4, "gradient_clip": None,
        "epochs": 100, "halve_after": 50, "halve_every": 25, "encoder_rate": 0.0, "narrow": 0,
        "lm_loss": 0.0,
    }  # fmt: skip

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.lm_loss and not self.encoder_rate:
            raise TlmError("lm_loss needs an encoder_rate above 0: a frozen model cannot learn")
        return self

    def rate_at(self, epoch: int) -> float:
        """The learning rate in `epoch`, counted from 1."""
        halvings = max(0, (epoch - 1 - self.halve_after) // self.halve_every + 1)
        return self.learning_rate / 2**halvings


class Continuation(Settings):
    """How a trained head goes on training, on at most so many of the source's `sentences`.

    `rate` is a share of the first learning rates, and halves after each epoch. `heads` is the
    size of a vote. Self-training uses the answers that a share `agreement` of them give alone, and
    in which every span has a probability of at least `confidence`. For those answers, `bonus` is
    added to every span's log odds, since heads miss many spans in a far domain.
    """

    epochs: PositiveInt = 3
    rate: PositiveFloat = 0.5
    sentences: PositiveInt = 4000
    heads: PositiveInt = 3
    agreement: float = Field(default=0.5, ge=0, le=1)
    confidence: float = Field(default=0.0, ge=0, le=1)
    bonus: float = 0.0

    assumed: ClassVar[dict[str, Any]] = {
        "epochs": 3, "rate": 0.5, "sentences": 4000, "heads": 3, "agreement": 0.5,
        "confidence": 0.0, "bonus": 0.0,
    }  # fmt: skip

    def schedule(self, first: HeadSettings) -> HeadSettings:
        return first.changed(
            epochs=self.epochs,
            learning_rate=self.rate * first.learning_rate,
            encoder_rate=self.rate * first.encoder_rate,
            halve_after=1,
            halve_every=1,
        )
