"""A masked language model from Hugging Face, such as BERT, in ELMo's place."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from tlm.corpus.sentence import Text, Words
from tlm.errors import TlmError
from tlm.files import new_folder
from tlm.lm import hub
from tlm.lm.device import send
from tlm.lm.interface import LanguageModel
from tlm.lm.layers import pad
from tlm.lm.settings import MASKED_FINETUNING, FineTuning

CONTEXT = -1
_MOST_PIECES_IN_A_WORD = 64
_LAYERS_KEPT = 3
_LONGEST_WINDOW = 512
_FOLDS = 4
# An unfamiliar word is masked so many times as often, and any other so many times as seldom.
_PREFERENCE = 2


class Window(NamedTuple):
    """Piece ids, and for each the word that it belongs to, or `CONTEXT`."""

    pieces: list[int]
    owners: list[int]


class Windower:
    """Words as pieces, in windows that fit the model. A word has a piece or more, in one window."""

    def __init__(self, tokenizer: Any, limit: int) -> None:
        self.tokenizer = tokenizer
        marked = tokenizer("a", return_special_tokens_mask=True)
        is_mark = marked["special_tokens_mask"]
        self.before = marked["input_ids"][: is_mark.index(0)]
        self.after = marked["input_ids"][len(is_mark) - is_mark[::-1].index(0) :]
        self.room = limit - len(self.before) - len(self.after)
        self.pieces_of = lru_cache(maxsize=200_000)(self._split)

    def _split(self, word: str) -> list[int]:
        # The space tells byte-level vocabularies that a word starts here. A word spelt like a
        # special token, such as [MASK], stays text.
        spelt = " " + word.encode("utf-8", "ignore").decode()
        pieces = self.tokenizer.encode(
            spelt, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        return pieces[: min(_MOST_PIECES_IN_A_WORD, self.room)] or [self.tokenizer.unk_token_id]

    def __call__(self, words: Words) -> list[Window]:
        split = [self.pieces_of(word) for word in words]
        pieces = [piece for word in split for piece in word]
        owners = [n for n, word in enumerate(split) for _ in word]
        # A long sentence is owned half a window at a time, with context on both sides.
        stride = self.room if len(pieces) <= self.room else self.room // 2
        windows, start = [], 0
        while start < len(pieces):
            end = start + len(split[owners[start]])
            while end < len(pieces) and end + len(split[owners[end]]) - start <= stride:
                end += len(split[owners[end]])
            left = max(0, min(start - (self.room - end + start) // 2, len(pieces) - self.room))
            shown = range(left, min(left + self.room, len(pieces)))
            owned = [owners[n] if start <= n < end else CONTEXT for n in shown]
            windows.append(
                Window(
                    [*self.before, *pieces[shown.start : shown.stop], *self.after],
                    [CONTEXT] * len(self.before) + owned + [CONTEXT] * len(self.after),
                )
            )
            start = end
        return windows


def layers_read(depth: int) -> list[int]:
    return sorted({-(-depth * n // _LAYERS_KEPT) for n in range(1, _LAYERS_KEPT + 1)})


class MaskedLM(LanguageModel):
    """A word's vector is the mean of its pieces', at three evenly spaced layers."""

    default_finetuning = MASKED_FINETUNING

    def __init__(self, network: Any, tokenizer: Any) -> None:
        super().__init__()
        self.network, self.tokenizer = network, tokenizer
        self.settings = self.default_finetuning
        self.layers = layers_read(network.config.num_hidden_layers)
        # RoBERTa spends two of its positions on an offset.
        positions = getattr(network.config, "max_position_embeddings", _LONGEST_WINDOW + 2) - 2
        self.windows = Windower(
            tokenizer, min(positions, tokenizer.model_max_length, _LONGEST_WINDOW)
        )

    @property
    def vector_shape(self) -> tuple[int, int]:
        return len(self.layers), self.network.config.hidden_size

    @property
    def reader(self) -> nn.Module:
        """What turns pieces into vectors."""
        return self.network.base_model

    def known_words(self, words: Iterable[str]) -> set[str]:
        split = {word: self.windows.pieces_of(word) for word in words}
        unknown = [self.tokenizer.unk_token_id]
        return {word for word, pieces in split.items() if len(pieces) == 1 and pieces != unknown}

    def layer_modules(self) -> list[nn.Module]:
        body, depth = self.network.base_model, self.network.config.num_hidden_layers
        stacks = [m for m in body.modules() if isinstance(m, nn.ModuleList) and len(m) == depth]
        if not stacks:
            raise TlmError("this model's layers share their weights, so none can be frozen alone")
        return [getattr(body, "embeddings", None) or body.get_input_embeddings(), *stacks[0]]

    def prepare_for(self, text: Text, settings: FineTuning) -> None:
        self.settings = settings

    def lengths(self, text: Text) -> list[int]:
        return [sum(len(window.pieces) for window in self.windows(words)) for words in text]

    def _encode(self, batch: Text) -> tuple[Tensor, ...]:
        """Pieces, attention mask, and each piece's word counted in the batch and in its sentence.

        All are (windows, positions), on the CPU: selecting by a mask there holds up no GPU.
        """
        rows, first_word = [], 0
        for words in batch:
            for pieces, owners in self.windows(words):
                in_batch = [n if n == CONTEXT else first_word + n for n in owners]
                rows.append((pieces, [1] * len(pieces), in_batch, owners))
            first_word += len(words)
        fillers = self.tokenizer.pad_token_id, 0, CONTEXT, CONTEXT
        return tuple(map(pad, zip(*rows, strict=True), fillers))

    def batch_vectors(self, batch: Text) -> tuple[Tensor, ...]:
        pieces, attended, word, _ = self._encode(batch)
        places = (word != CONTEXT).flatten().nonzero()[:, 0]
        owners = word.flatten()[places]
        pieces, attended, places, owners, counts = (
            send(part, self.device)
            for part in (pieces, attended, places, owners, owners.bincount())
        )
        output = self.reader(pieces, attention_mask=attended, output_hidden_states=True)
        layers = [output.hidden_states[n].flatten(0, 1) for n in self.layers]
        states = torch.stack([layer.index_select(0, places) for layer in layers], dim=1)
        sums = states.new_zeros(len(counts), *self.vector_shape).index_add(0, owners, states)
        return (sums / counts[:, None, None]).split([len(words) for words in batch])

    def _piece_losses(
        self, shown: Tensor, attended: Tensor, asked: Tensor, truth: Tensor
    ) -> Tensor:
        places = asked.flatten().nonzero()[:, 0]
        shown, attended, places, truth = (
            send(part, self.device) for part in (shown, attended, places, truth[asked])
        )
        # The output layer is a third of the work, so it sees only the positions asked about.
        hook = self.network.get_output_embeddings().register_forward_pre_hook(
            lambda _, inputs: (inputs[0].flatten(0, 1).index_select(0, places),)
        )
        try:
            logits = self.network(shown, attention_mask=attended).logits
        finally:
            hook.remove()
        logits = logits.flatten(0, 1)[places] if logits.dim() == 3 else logits
        return nn.functional.cross_entropy(logits.float(), truth, reduction="none")

    def training_loss(self, batch: Text) -> Tensor:
        """BERT's recipe: ask about some pieces, of which 80% are masked and 10% replaced."""
        pieces, attended, word, _ = self._encode(batch)
        lots, fate = torch.rand(pieces.shape), torch.rand(pieces.shape)
        if self.settings.masking != "pieces":
            # A word's pieces share one lot and one fate.
            lots, fate = lots.take(word), fate.take(word)
        if self.settings.masking == "unfamiliar":
            is_split = word[word != CONTEXT].bincount()[word] > 1
            lots = torch.where(is_split, lots / _PREFERENCE, lots * _PREFERENCE)
        lots = lots.masked_fill(word == CONTEXT, torch.inf)
        asked = lots <= lots.min().clamp(min=self.settings.masked_share)
        shown = pieces.masked_fill(asked & (fate < 0.8), self.tokenizer.mask_token_id)
        strangers = torch.randint_like(pieces, self.tokenizer.vocab_size)
        shown = torch.where(asked & (fate >= 0.9), strangers, shown)
        return self._piece_losses(shown, attended, asked, pieces).mean()

    def batch_word_losses(self, batch: Text) -> tuple[Tensor, ...]:
        """Every fourth word is masked in turn. A word's loss is the sum over its pieces."""
        pieces, attended, word, place = self._encode(batch)
        sizes = [len(words) for words in batch]
        losses = torch.zeros(sum(sizes), device=self.device)
        for fold in range(min(_FOLDS, max(sizes))):
            asked = (place != CONTEXT) & (place % _FOLDS == fold)
            shown = pieces.masked_fill(asked, self.tokenizer.mask_token_id)
            of_pieces = self._piece_losses(shown, attended, asked, pieces)
            losses.index_add_(0, send(word[asked], self.device), of_pieces)
        return losses.split(sizes)

    def save(self, folder: Path | str) -> None:
        """In Hugging Face's own format, which ``from_pretrained`` reads."""
        with new_folder(Path(folder)) as scratch:
            self.network.save_pretrained(scratch)
            self.tokenizer.save_pretrained(scratch)

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        """`folder` may also be a name on the Hugging Face Hub."""
        from transformers import AutoModelForMaskedLM, AutoTokenizer

        name = str(folder)
        source = name if Path(name).is_dir() else hub.snapshot(name, hub.commit_of(name))
        try:
            network, report = AutoModelForMaskedLM.from_pretrained(
                source, use_safetensors=True, trust_remote_code=False, output_loading_info=True
            )
            if report["missing_keys"]:
                raise ValueError(f"it has no weights for {sorted(report['missing_keys'])[0]}")
            tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        except (OSError, ValueError, SafetensorError) as error:
            raise hub.not_a_model(name, error) from None
        return cls(network.float(), tokenizer).eval()
