"""Language models by name."""

import difflib
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import torch
from filelock import FileLock

from tlm.corpus.lines import files_under
from tlm.errors import unknown
from tlm.files import PACKAGE, digest_files, home
from tlm.lm.architecture import Architecture
from tlm.lm.bilm import DESCRIPTION, WEIGHTS, BiLM
from tlm.lm.device import choose_device, seeded
from tlm.lm.elmo_format import find_elmo, load_elmo
from tlm.lm.interface import LanguageModel
from tlm.lm.masked import MaskedLM, explaining_failures
from tlm.lm.published import SIZES, published_folder

Kind = Literal["bilm", "masked"]
CLASSES: dict[Kind, type[LanguageModel]] = {"bilm": BiLM, "masked": MaskedLM}
SHIPPED_BILM = PACKAGE / "lm" / "shipped"
UNTRAINED_BILM = "untrained-bilm"
DEFAULT_MASKED_LM = "distilbert/distilbert-base-cased"


class Identity(NamedTuple):
    """`fingerprint` changes whenever the weights do: a checksum, or the Hub's commit."""

    kind: Kind
    location: str
    fingerprint: str


def _untrained_folder() -> Path:
    """The shipped model's architecture with random weights, and so with no softmax."""
    folder = home() / "models" / UNTRAINED_BILM
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")), seeded(0):
        if not folder.exists():
            BiLM(Architecture(), words=[]).save(folder)
    return folder


def _folder_of(name: Path | str) -> Path:
    if name == UNTRAINED_BILM:
        return _untrained_folder()
    if name == "bilm":
        return SHIPPED_BILM
    return published_folder(str(name)) if name in SIZES else Path(name).expanduser()


def identify(name: Path | str) -> Identity:
    """Find a model without loading it."""
    folder = _folder_of(name)
    if (folder / DESCRIPTION).is_file():
        files = [path for path in (folder / DESCRIPTION, folder / WEIGHTS) if path.is_file()]
        return Identity("bilm", str(folder), digest_files(files))
    if folder.is_dir():
        if elmo := find_elmo(folder):
            return Identity("bilm", str(folder), digest_files(elmo))
        return Identity("masked", str(folder), digest_files(files_under(folder)))
    own_names = ["bilm", UNTRAINED_BILM, *SIZES]
    if "/" not in str(name) and difflib.get_close_matches(str(name).lower(), own_names):
        raise unknown("language model", name, own_names)
    return Identity("masked", str(name), _hub_commit(str(name)))


@cache
def _hub_commit(name: str) -> str:
    from huggingface_hub import hf_hub_download

    with explaining_failures(name):
        return Path(hf_hub_download(name, "config.json")).parent.name


def load_lm(name: Path | str = "bilm", device: str | torch.device = "auto") -> LanguageModel:
    """``bilm``, ``untrained-bilm``, a published ELMo's name, a folder, or a name on the Hub."""
    device = choose_device(device)
    kind, location, _ = identify(name)
    folder = Path(location)
    if not (folder / DESCRIPTION).is_file() and (elmo := find_elmo(folder)):
        return load_elmo(*elmo).to(device)
    return CLASSES[kind].load(location).to(device)
