"""Where the open corpora come from: ``TLM_DATA``, an installed nltk_data, or a download."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tlm.corpus.bundle import Bundle
from tlm.download import download
from tlm.errors import InputError
from tlm.files import home


@dataclass(frozen=True)
class Source:
    """An upstream archive. `prefixes` name the parts of it that tlm reads."""

    name: str
    suffix: str
    url: str
    prefixes: tuple[str, ...] = ("",)

    @property
    def download_path(self) -> Path:
        return home() / "downloads" / (self.name + self.suffix)

    def find(self) -> Path | None:
        """The archive or its unpacked folder, if this machine already has it."""
        names = [self.name, self.name + self.suffix]
        candidates = [folder / name for folder in data_folders() for name in names]
        return next((path for path in [*candidates, self.download_path] if path.exists()), None)

    def bundle(self) -> Bundle:
        remedy = f"Put that file in a folder as {self.download_path.name}, and set TLM_DATA to it."
        return Bundle(self.find() or download(self.url, self.download_path, remedy), self.prefixes)


def data_folders() -> Iterator[Path]:
    """``TLM_DATA``, then the places where NLTK and conda put nltk_data."""
    if chosen := os.environ.get("TLM_DATA"):
        folder = Path(chosen).expanduser()
        if not folder.is_dir():
            raise InputError(folder, None, "TLM_DATA must name a folder, and this is not one")
        yield folder
    roots = [Path(root) for root in os.environ.get("NLTK_DATA", "").split(os.pathsep) if root]
    roots += [Path(sys.prefix, part, "nltk_data") for part in ("lib", "share", "")]
    roots += [Path.home() / "nltk_data", Path("/usr/share/nltk_data")]
    yield from (root / "corpora" for root in roots)


PROPBANK = Source(
    "propbank-release",
    ".tar.gz",
    "https://github.com/propbank/propbank-release/archive/"
    "4abade0b53ce4a181e1d98b3518101c1a44d395a.tar.gz",
    ("data/google/ewt/", "docs/evaluation/ewt."),
)
UD_EWT = Source(
    "UD_English-EWT",
    ".tar.gz",
    "https://github.com/UniversalDependencies/UD_English-EWT/archive/"
    "d66085c1146283328dd503e6cc8da64d72149131.tar.gz",
    ("not-to-release/sources/",),
)
CONLL2000 = Source(
    "conll2000",
    ".zip",
    "https://raw.githubusercontent.com/nltk/nltk_data/"
    "5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/corpora/conll2000.zip",
)
