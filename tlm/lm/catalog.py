"""Language models by name, and their kinds. Naming a model needs no PyTorch; loading it does."""

from __future__ import annotations

import difflib
import logging
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock

from tlm.corpus.lines import files_under
from tlm.download import download
from tlm.errors import InputError, unknown
from tlm.files import PACKAGE, WrittenFiles, digest_files, free_name, home
from tlm.lm import hub
from tlm.lm.architecture import (
    BILM_DESCRIPTION,
    BILM_WEIGHTS,
    ELMO_OPTIONS,
    ELMO_WEIGHTS,
    LOW_RANK_DESCRIPTION,
    Architecture,
)
from tlm.lm.settings import BILM_FINETUNING, MASKED_FINETUNING, FineTuning
from tlm.registry import LM_KINDS

if TYPE_CHECKING:
    import torch

    from tlm.lm.interface import LanguageModel

SHIPPED_BILM = PACKAGE / "lm" / "shipped"
UNTRAINED_BILM = "untrained-bilm"
DEFAULT_MASKED_LM = "distilbert/distilbert-base-cased"
ELMO_URL = "https://s3-us-west-2.amazonaws.com/allennlp/models/elmo"
ELMO_SIZES = {
    "elmo-small": "2x1024_128_2048cnn_1xhighway",
    "elmo-medium": "2x2048_256_2048cnn_1xhighway",
    "elmo-original": "2x4096_512_2048cnn_2xhighway",
}
_log = logging.getLogger(__name__)


class ModelKind(ABC):
    """A kind of language model, as ``LM_KINDS`` holds it. `finetuning` is its default."""

    name: str
    finetuning: FineTuning

    @abstractmethod
    def owns(self, name: str) -> bool:
        """Whether `name`, a folder or another name that a user gave, is a model of this kind."""

    @abstractmethod
    def load(self, location: str) -> LanguageModel:
        """The model at a place that `locate` gave."""

    def locate(self, name: str) -> str:
        """Where the model lies."""
        return str(Path(name).expanduser())

    def fingerprint(self, location: str) -> str:
        """Something that changes whenever the model does."""
        return digest_files(files_under(Path(location)))

    def load_exactly(self, location: str, fingerprint: str) -> LanguageModel:
        if self.fingerprint(location) != fingerprint:
            raise InputError(location, None, "this model has changed since the work began")
        return self.load(location)


class _Masked(ModelKind):
    """Any folder or name that no other kind owns is left to Hugging Face."""

    name, finetuning = "masked", MASKED_FINETUNING

    def owns(self, name: str) -> bool:
        return True

    def locate(self, name: str) -> str:
        if Path(name).expanduser().is_dir():
            return super().locate(name)
        if "/" not in name and difflib.get_close_matches(name.lower(), _BiLM.names):
            raise unknown("language model", name, _BiLM.names)
        return name

    def fingerprint(self, location: str) -> str:
        return super().fingerprint(location) if Path(location).is_dir() else hub.commit_of(location)

    def load(self, location: str) -> LanguageModel:
        from tlm.lm.masked import MaskedLM

        return MaskedLM.load(location)

    def load_exactly(self, location: str, fingerprint: str) -> LanguageModel:
        if Path(location).is_dir():
            return super().load_exactly(location, fingerprint)
        return self.load(f"{location.partition('@')[0]}@{fingerprint}")


class _LowRank(ModelKind):
    name, finetuning = "low-rank", MASKED_FINETUNING

    def owns(self, name: str) -> bool:
        return Path(name, LOW_RANK_DESCRIPTION).expanduser().is_file()

    def load(self, location: str) -> LanguageModel:
        from tlm.lm.low_rank import LowRankLM

        return LowRankLM.load(location)


class _BiLM(ModelKind):
    """In tlm's format or in ELMo's."""

    name, finetuning = "bilm", BILM_FINETUNING
    names = ("bilm", UNTRAINED_BILM, *ELMO_SIZES)

    def owns(self, name: str) -> bool:
        return name in self.names or bool(self._files(Path(name).expanduser()))

    def locate(self, name: str) -> str:
        if name in ELMO_SIZES:
            return str(_published_elmo(name))
        if name == UNTRAINED_BILM:
            return str(_untrained_bilm())
        return str(SHIPPED_BILM) if name == "bilm" else super().locate(name)

    def fingerprint(self, location: str) -> str:
        return digest_files(self._files(Path(location)))

    def load(self, location: str) -> LanguageModel:
        from tlm.lm.bilm import BiLM

        if Path(location, BILM_DESCRIPTION).is_file():
            return BiLM.load(location)
        from tlm.lm.elmo_format import load_elmo

        return load_elmo(*self._files(Path(location)))

    def _files(self, folder: Path) -> list[Path]:
        if (folder / BILM_DESCRIPTION).is_file():
            return [folder / BILM_DESCRIPTION, *folder.glob(BILM_WEIGHTS)]
        # The published files have longer names.
        options, weights = (list(folder.glob(f"*{end}")) for end in (ELMO_OPTIONS, ELMO_WEIGHTS))
        if (options or weights) and not len(options) == len(weights) == 1:
            raise InputError(folder, None, f"expected one *{ELMO_OPTIONS} and one *{ELMO_WEIGHTS}")
        return options + weights


def _published_elmo(name: str) -> Path:
    """The folder that holds the model's two files, which are downloaded the first time."""
    size, folder = ELMO_SIZES[name], home() / "downloads" / name
    remedy = f"Try again to continue, or put the model's two files in {folder}."
    for file in (f"elmo_{size}_{ELMO_OPTIONS}", f"elmo_{size}_{ELMO_WEIGHTS}"):
        download(f"{ELMO_URL}/{size}/{file}", folder / file, remedy)
    return folder


def _untrained_bilm() -> Path:
    """The shipped model's architecture with random weights, and so with no softmax."""
    folder = home() / "models" / UNTRAINED_BILM
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists() and _is_damaged(folder):
            aside = folder.rename(free_name(folder.with_suffix(".damaged")))
            _log.warning("%s was damaged, and is made again. Its remains are %s.", folder, aside)
        if not folder.exists():
            from tlm.lm.bilm import BiLM
            from tlm.lm.device import seeded

            with seeded(0):
                BiLM(Architecture(), words=[]).save(folder)
        if not (written := WrittenFiles(folder)).checksums:
            files = (BILM_DESCRIPTION, BILM_WEIGHTS)
            written.checksums = {name: digest_files([folder / name]) for name in files}
            written.save()
    return folder


def _is_damaged(folder: Path) -> bool:
    if (written := WrittenFiles(folder)).checksums:
        return not all(map(written.is_untouched, written.checksums))
    from tlm.lm.bilm import BiLM

    # A model stored without checksums shows its damage only by failing to load.
    try:
        BiLM.load(folder)
    except InputError:
        return True
    return False


# A kind is asked before those that were added before it, so a user's own come first.
LM_KINDS.add(_Masked())
LM_KINDS.add(_LowRank())
LM_KINDS.add(_BiLM())


class Identity(NamedTuple):
    """`fingerprint` changes whenever the weights do: a checksum, or the Hub's commit."""

    kind: str
    location: str
    fingerprint: str

    def load(self, device: str | torch.device = "auto") -> LanguageModel:
        """The very model that was identified, or an error if it has changed since."""
        from tlm.lm.device import choose_device

        device = choose_device(device)
        return LM_KINDS[self.kind].load_exactly(self.location, self.fingerprint).to(device)


def _find(name: Path | str) -> tuple[ModelKind, str]:
    name = str(name)
    kind = next(kind for kind in reversed([*LM_KINDS.values()]) if kind.owns(name))
    return kind, kind.locate(name)


def identify(name: Path | str) -> Identity:
    """Find a model without loading it."""
    kind, location = _find(name)
    return Identity(kind.name, location, kind.fingerprint(location))


def load_lm(name: Path | str = "bilm", device: str | torch.device = "auto") -> LanguageModel:
    """``bilm``, ``untrained-bilm``, a published ELMo's name, a folder, or a name on the Hub."""
    from tlm.lm.device import choose_device

    device = choose_device(device)
    kind, location = _find(name)
    return kind.load(location).to(device)
