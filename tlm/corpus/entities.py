"""The corpus ``entities``: people, organisations and places in the web and five other domains."""

import itertools
from collections.abc import Iterator

from tlm.corpus.corpus import Domain
from tlm.corpus.sentence import Sentence
from tlm.corpus.sources import Mirror
from tlm.corpus.tags import Columns, find_layout

SOURCE = "web"
_WEB = "UniversalNER/UNER_English-EWT/8ed072de2fd24022cc62458997fe96a8fe191ea4/en_ewt-ud-{}.iob2"
# A file's name, and what fills it in for the training, development and test sets.
_TARGETS = {
    "news": (
        "UniversalNER/UNER_English-PUD/07ea0553144e3fcf3d6633efe2a075b725a0d262/en_pud-ud-{}.iob2",
        ("", "", "test"),
    ),
    "tweets": (
        "mit-ccc/TweebankNLP/442697870da961db2b3c5a9442ca17beb5fdbfd9/Tweebank-NER-v1.0/{}.bio",
        ("train", "dev", "test"),
    ),
    "emerging": (
        "leondz/emerging_entities_17/e52a2d2a71ac1a051ca2d532eef28653c5c02603/{}",
        ("wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated"),
    ),
    "science": (
        "zliucr/CrossNER/2e7ba2a7798c961e3f29fbc51252c5a8d40224bf/ner_data/science/{}.txt",
        ("train", "dev", "test"),
    ),
    "historical": (
        "hipe-eval/HIPE-2022-data/147f5bc3c7fb7e5c6b024a9ffd6503cd019fb9ea"
        "/data/v2.1/hipe2020/en/HIPE-2022-v2.1-hipe2020-{}-en.tsv",
        ("", "dev", "test"),
    ),
}
_SPELLINGS = {
    "PER": "PER pers person scientist",
    "ORG": "ORG org organisation corporation group university",
    "LOC": "LOC loc location country",
}
_TYPES = {name: own for own, names in _SPELLINGS.items() for name in names.split()}
_ONE_DOCUMENT_HELD_OUT_IN = 5


def read_entities(mirror: Mirror) -> dict[str, Domain]:
    """The web's two published files are joined, and divided again by document."""
    web = [one for part in ("dev", "test") for one in _sentences(mirror, _WEB.format(part))]
    domains = {SOURCE: Domain([], [], [])}
    for number, (_, document) in enumerate(itertools.groupby(web, lambda one: one.document), 1):
        part = domains[SOURCE].train if number % _ONE_DOCUMENT_HELD_OUT_IN else domains[SOURCE].dev
        part.extend(document)
    for name, (file, parts) in _TARGETS.items():
        found = ([*_sentences(mirror, file.format(part))] if part else [] for part in parts)
        domains[name] = Domain(*found)
    return domains


def _sentences(mirror: Mirror, file: str) -> Iterator[Sentence]:
    stream, path = mirror.open(file)
    lines = list(stream)
    layout = find_layout(lines, path, Columns())[0]
    for one in layout.parse(lines, path):
        known = (span for span in one.layers["entity"] if span.label in _TYPES)
        spans = tuple(span._replace(label=_TYPES[span.label]) for span in known)
        yield Sentence(one.words, document=one.document, layers={"entity": spans})
