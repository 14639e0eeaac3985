"""Corpora by name."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import get_args

from tlm.corpus import licensed, sources
from tlm.corpus.conll2000 import parse_conll2000
from tlm.corpus.corpus import POOLED, Corpus, Domain, Split
from tlm.corpus.ewt import WebTreebank, read_ewt
from tlm.corpus.folder import read_domains
from tlm.corpus.sentence import checksum
from tlm.errors import InputError, unknown
from tlm.files import PACKAGE

# Of the parsed sentences, since GitHub does not promise the same archive bytes twice.
CHECKSUMS = {
    "conll2000": "a308e393d3adb4ea4c0c9571aae053dd092098ffd8402c68d20ef8c7debcc88b",
    "ewt": "9664165bcf426d5c3a1253c0d4cdd13369e610c362a63661515f9139f37181cf",
}


def load_corpus(name: str, split: Split = "study") -> Corpus:
    """``ewt``, ``conll2000``, ``conll2005``, ``conll2012``, ``sample``, or a folder of domains.

    Only ``ewt`` has a ``study`` split; the others give their ``official`` one for it.
    """
    if split not in get_args(Split):
        raise unknown("split", split, get_args(Split))
    if split == "tuning":
        return load_corpus(name, "study").for_tuning()
    if name in _LOADERS:
        return _LOADERS[name](split)
    if _is_licensed(name):
        return licensed.load_licensed(name)
    folder = Path(name).expanduser()
    if folder.is_dir():
        return Corpus(corpus_name(name), "official", read_domains(folder))
    if len(folder.parts) > 1:
        raise InputError(folder, None, "no such folder")
    raise unknown("corpus", name, [*_LOADERS, *licensed.NAMES])


def corpus_name(name: str) -> str:
    """The name of what `load_corpus` gives. Only a licensed corpus is read to find it."""
    if name in _LOADERS:
        return name
    if _is_licensed(name):
        return licensed.load_licensed(name).name
    # Runs are told apart by the corpus's name, so a folder must not pass for a known corpus.
    folder = Path(name).expanduser().resolve().name
    return f"./{folder}" if folder in (*_LOADERS, *licensed.NAMES) else folder


def _is_licensed(name: str) -> bool:
    """A folder of one's own domains may bear such a name."""
    return name in licensed.NAMES and not any(Path(name).glob("*/train.txt*"))


@contextmanager
def _discarding_bad_downloads(*used: sources.Source) -> Iterator[None]:
    """A download that fails verification must not be found again by the next attempt."""
    try:
        yield
    except InputError:
        for source in used:
            if source.find() == source.download_path:
                source.download_path.unlink()
        raise


def _verify(corpus: Corpus, *used: sources.Source) -> None:
    if checksum(s for part in corpus.domain(POOLED) for s in part) != CHECKSUMS[corpus.name]:
        raise InputError(
            " with ".join(str(source.find()) for source in used),
            None,
            f"the sentences differ from the pinned release of {corpus.name}, which is at "
            + " and ".join(source.url for source in used),
        )


@cache
def _web_treebank(*found_at: Path | None) -> WebTreebank:
    """`found_at` only keys the cache."""
    with _discarding_bad_downloads(sources.PROPBANK, sources.UD_EWT):
        treebank = read_ewt(sources.PROPBANK.bundle(), sources.UD_EWT.bundle())
        _verify(treebank.corpus("official"), sources.PROPBANK, sources.UD_EWT)
    return treebank


def _ewt(split: Split) -> Corpus:
    found_at = (
        source.find() or source.download_path for source in (sources.PROPBANK, sources.UD_EWT)
    )
    return _web_treebank(*found_at).corpus(split)


@cache
def _wall_street_journal(found_at: Path) -> Corpus:
    with _discarding_bad_downloads(sources.CONLL2000):
        bundle = sources.CONLL2000.bundle()
        train, test = (parse_conll2000(*bundle.open(name)) for name in ("train.txt", "test.txt"))
        kept = len(train) - len(train) // 10
        note = "CoNLL-2000 has no development set: the last tenth of train.txt is held out as one."
        domain = Domain(train[:kept], train[kept:], test)
        corpus = Corpus("conll2000", "official", {"wsj": domain}, (note,))
        _verify(corpus, sources.CONLL2000)
    return corpus


def _conll2000(_: Split) -> Corpus:
    return _wall_street_journal(sources.CONLL2000.find() or sources.CONLL2000.download_path)


def _sample(_: Split) -> Corpus:
    note = "The sample's sentences are invented and model-labelled: it tests code, not claims."
    return Corpus("sample", "official", read_domains(PACKAGE / "corpus" / "sample"), (note,))


_LOADERS: dict[str, Callable[[Split], Corpus]] = {
    "ewt": _ewt,
    "conll2000": _conll2000,
    "sample": _sample,
}
