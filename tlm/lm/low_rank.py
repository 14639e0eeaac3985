"""A masked language model with small learnt changes to its weights (LoRA; Hu et al., 2022)."""

import copy
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn

from tlm.corpus.sentence import Text
from tlm.errors import InputError, TlmError
from tlm.files import check_format, new_folder, read_json, write_json
from tlm.lm.architecture import LOW_RANK_DESCRIPTION
from tlm.lm.masked import MaskedLM, layers_read
from tlm.lm.settings import FineTuning
from tlm.lm.weights import load_weights, save_tensors
from tlm.settings import Settings

FORMAT = 1
_WEIGHTS, _BASE = "weights.safetensors", "base"


class LowRank(Settings):
    """Heads read the first `depth` layers, of which the lowest `kept` do not change."""

    depth: PositiveInt
    kept: NonNegativeInt
    rank: PositiveInt


class Change(nn.Module):
    """What is added to a linear layer's weights: up @ down, which starts at zero."""

    def __init__(self, linear: nn.Linear, rank: int) -> None:
        super().__init__()
        self.down = nn.Linear(linear.in_features, rank, bias=False)
        self.up = nn.Linear(rank, linear.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def added(self, _: nn.Module, inputs: tuple[Tensor], outputs: Tensor) -> Tensor:
        return outputs + self.up(self.down(inputs[0]))


class LowRankLM(MaskedLM):
    """Its vectors are those of the changed layers, and its loss is that of the plain model.

    The changes serve the heads and would spoil the guessing of words, so fine-tuning leaves them
    out, and they are then added to the fine-tuned weights. `origin` is the plain model's name on
    the Hub, for as long as its weights are the Hub's.
    """

    def __init__(self, plain: MaskedLM, shape: LowRank, origin: str | None = None) -> None:
        super().__init__(plain.network, plain.tokenizer)
        self.shape, self.origin, self.layers = shape, origin, layers_read(shape.depth)
        linears = self._linears(self.network.base_model)
        self.changes = nn.ModuleList(Change(linear, shape.rank) for linear in linears)
        # In a dictionary, so that it is not among the weights that are trained and saved.
        self._readers: dict[torch.device, nn.Module] = {}

    def _linears(self, body: Any) -> list[nn.Linear]:
        changed = body.encoder.layer[self.shape.kept : self.shape.depth]
        return [module for module in changed.modules() if isinstance(module, nn.Linear)]

    def _changed(self, body: Any) -> Iterator[tuple[nn.Linear, Any]]:
        return zip(self._linears(body), self.changes, strict=True)

    def _cut(self) -> Any:
        """The layers that are read, which share their weights with the plain model's."""
        whole = self.network.base_model
        body = copy.deepcopy(whole, {id(weights): weights for weights in whole.parameters()})
        del body.encoder.layer[self.shape.depth :]
        return body.eval()

    @torch.no_grad()
    def _merged(self) -> nn.Module:
        body = self._cut()
        for linear, change in self._changed(body):
            weight = torch.addmm(linear.weight, change.up.weight, change.down.weight)
            linear.weight = nn.Parameter(weight, requires_grad=False)
        return body

    @property
    def reader(self) -> nn.Module:
        if self.device not in self._readers:
            self._readers = {self.device: self._merged()}
        return self._readers[self.device]

    @contextmanager
    def learning_changes(self) -> Iterator[None]:
        """Within the block, vectors have gradients for the changes and for nothing else."""
        body = self._cut().requires_grad_(False)
        with ExitStack() as undo:
            undo.callback(self.network.requires_grad_)
            undo.callback(lambda: self._readers.clear())
            for linear, change in self._changed(body):
                linear.register_forward_hook(change.added)
            self._readers = {self.device: body}
            yield

    def trainable_copy(self) -> Self:
        # Its reader is derived from the weights, so what the reader learnt could not be saved.
        raise TlmError(
            "a model with low-rank changes, such as the ready labeller's, cannot be trained with a "
            "head; leave encoder_rate at 0, or choose a plain model as lm"
        )

    def prepare_for(self, text: Text, settings: FineTuning) -> None:
        super().prepare_for(text, settings)
        self.origin, self._readers = None, {}

    def save(self, folder: Path | str) -> None:
        """The plain model is written only if it is not the Hub's."""
        description = {"format": FORMAT, "origin": self.origin, "shape": self.shape.model_dump()}
        with new_folder(Path(folder)) as scratch:
            write_json(scratch / LOW_RANK_DESCRIPTION, description)
            save_tensors(self.changes.state_dict(), scratch / _WEIGHTS)
            if not self.origin:
                super().save(scratch / _BASE)

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        stored = read_json(path := Path(folder, LOW_RANK_DESCRIPTION))
        check_format(path, stored, FORMAT)
        try:
            origin, shape = stored["origin"], LowRank(**stored["shape"])
        except (KeyError, TypeError, TlmError) as error:
            raise InputError(path, None, f"not a description of a model ({error})") from None
        if not (origin or Path(folder, _BASE).is_dir()):
            raise InputError(Path(folder, _BASE), None, "the plain model is missing")
        model = cls(MaskedLM.load(origin or Path(folder, _BASE)), shape, origin)
        load_weights(model.changes, Path(folder, _WEIGHTS))
        return model.eval()
