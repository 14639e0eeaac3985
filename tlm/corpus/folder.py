"""A corpus of one's own: ``<folder>/<domain>/{train,dev,test}.txt``, with optional ``.props``."""

from pathlib import Path

from tlm.corpus.conll2000 import parse_conll2000
from tlm.corpus.corpus import Domain
from tlm.corpus.lines import read_lines
from tlm.corpus.props import add_props
from tlm.corpus.sentence import Sentence
from tlm.errors import InputError


def _plain_or_gzipped(path: Path) -> Path | None:
    return next((p for p in (path, path.with_name(path.name + ".gz")) if p.is_file()), None)


def _read_part(folder: Path, part: str) -> list[Sentence]:
    words = _plain_or_gzipped(folder / f"{part}.txt")
    if words is None:
        raise InputError(folder, None, f"{part}.txt is missing; a domain has train, dev and test")
    sentences = parse_conll2000(read_lines(words), words)
    if not sentences:
        raise InputError(words, None, "no sentences")
    props = _plain_or_gzipped(folder / f"{part}.props")
    return add_props(sentences, words, props) if props else sentences


def read_domains(folder: Path) -> dict[str, Domain]:
    """Each sub-folder that has a ``train.txt``, ``dev.txt`` or ``test.txt`` is a domain."""
    domains = {
        path.name: Domain(*(_read_part(path, part) for part in Domain._fields))
        for path in sorted(folder.iterdir())
        if any(_plain_or_gzipped(path / f"{part}.txt") for part in Domain._fields)
    }
    if not domains:
        raise InputError(folder, None, "no domain here: expected <domain>/train.txt and so on")
    return domains
