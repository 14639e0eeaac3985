"""The sizes of a BiLM."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from tlm.settings import Settings

BILM_DESCRIPTION, BILM_WEIGHTS = "bilm.json", "weights.safetensors"
LOW_RANK_DESCRIPTION = "low_rank.json"
ELMO_OPTIONS, ELMO_WEIGHTS = "options.json", "weights.hdf5"


class Architecture(Settings):
    """ELMo's options. The defaults are the shipped model's.

    `filters` are the character convolutions as (characters, channels). `width` is the size of
    each direction's vectors. With no `cell` size and no clipping, the LSTMs are plain ones and
    run on PyTorch's fused kernel.
    """

    character_width: PositiveInt = 16
    filters: tuple[tuple[PositiveInt, PositiveInt], ...] = (
        (1, 32),
        (2, 32),
        (3, 64),
        (4, 128),
        (5, 256),
    )
    activation: Literal["relu", "tanh"] = "relu"
    highways: NonNegativeInt = 1
    width: PositiveInt = 256
    layers: PositiveInt = 2
    cell: PositiveInt | None = None
    cell_clip: PositiveFloat | None = None
    projection_clip: PositiveFloat | None = None


TINY = Architecture(character_width=8, filters=((1, 8), (2, 16), (3, 40)), width=48)
