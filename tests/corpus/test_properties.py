"""Random sentences, written as each format's own rules say, read back as themselves."""

import random

import pytest
from support import random_spans

from tlm.corpus.detect import read_any
from tlm.corpus.sentence import Proposition
from tlm.errors import InputError

WORDS = ["cat", "#", "#tag", "-", "(", "*", "1-2", "7", "O", "B-NP", "10\u00a0km", "猫", "🐕"]
# A chunk's first, inner and last tag, and the tag of a chunk of one word.
SCHEMES = {"IOB1": "IIII", "IOB2": "BIIB", "IOBES": "BIES", "BILOU": "BILU"}
ROLE_ROWS = {
    "conll2005": "{word} NN {lemma} {roles}",
    "conll2012": "d 0 {n} {word} XX * {lemma} {frameset} - - * {roles} -",
    "propbank": "d 0 {n} {word} XX * {lemma} {roleset} {roles}",
}
DAMAGE = [*"()*-# \t\n\r\0²\ufeff", "", "\n\n", "(V*)", "B-", "[WORD]", "-DOCSTART-", "#end"]


def chunk_rows(chance, words, scheme):
    chunks = random_spans(chance, range(len(words)), ["NP", "WH-NP"])
    first, inner, last, alone = SCHEMES[scheme]
    tags = ["O"] * len(words)
    for start, end, label in chunks:
        prefixes = [alone] if start == end else [first, *inner * (end - start - 1), last]
        if scheme == "IOB1" and start and tags[start - 1][2:] == label:
            prefixes[0] = "B"
        tags[start : end + 1] = [f"{prefix}-{label}" for prefix in prefixes]
    return [f"{word} NN {tag}" for word, tag in zip(words, tags, strict=True)], chunks


def role_rows(chance, words, format):
    places = range(len(words))
    predicates = sorted(chance.sample(places, chance.randint(1, min(3, len(words)))))
    propositions = tuple(
        Proposition(p, "go", random_spans(chance, sorted({*places} - {p}), ["ARG0", "ARGM-TMP"]))
        for p in predicates
    )
    columns = [["*"] * len(words) for _ in predicates]
    for cells, (predicate, _, arguments) in zip(columns, propositions, strict=True):
        for start, end, label in (*arguments, (predicate, predicate, "V")):
            cells[start] = f"({label.replace('ARG', 'A') if format == 'conll2005' else label}*"
            cells[end] += ")"
    rows = []
    for n, word in enumerate(words):
        lemma, frameset, roleset = ("go", "01", "go.01") if n in predicates else "---"
        names = {"lemma": lemma, "frameset": frameset, "roleset": roleset}
        roles = " ".join(cells[n] for cells in columns)
        rows.append(ROLE_ROWS[format].format(n=n, word=word, roles=roles, **names))
    return rows, propositions


def random_file(chance, kind):
    """Its text, and each sentence's words and labels."""
    text, expected = "", []
    for _ in range(10):
        words = tuple(chance.choices(WORDS, k=chance.randint(1, 8)))
        rows, labels = (chunk_rows if kind in SCHEMES else role_rows)(chance, words, kind)
        text += "\n".join(rows) + "\n" * chance.randint(2, 3)
        expected.append((words, labels))
    return text.replace(" ", chance.choice([" ", "\t", "   "])), expected


@pytest.mark.parametrize("kind", [*SCHEMES, *ROLE_ROWS])
def test_random_sentences_read_back(tmp_path, kind):
    for seed in range(30):
        chance = random.Random(seed)
        text, expected = random_file(chance, kind)
        encoding, newline = chance.choice(["utf-8", "utf-16"]), chance.choice(["\n", "\r\n"])
        (tmp_path / "file").write_text(text, encoding, newline=newline)
        (file,) = read_any(tmp_path / "file")
        found = [(s.words, s.chunks if kind in SCHEMES else s.propositions) for s in file.sentences]
        assert found == expected, seed


@pytest.mark.parametrize("kind", ["IOBES", *ROLE_ROWS])
def test_a_damaged_file_gives_sound_spans_or_an_error_with_its_line(tmp_path, kind):
    chance, lines_named = random.Random(0), []
    for _ in range(200):
        text, _ = random_file(chance, kind)
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice(DAMAGE) + text[at + chance.randint(0, 3) :]
        (tmp_path / "file").write_bytes(text.encode())
        try:
            (file,) = read_any(tmp_path / "file")
        except InputError as error:
            lines_named.append(error.line in range(1, len(text.splitlines()) + 1))
            continue
        for sentence in file.sentences:
            roles = [span for one in sentence.propositions for span in one.arguments]
            for start, end, _ in (*(sentence.chunks or ()), *roles):
                assert 0 <= start <= end < len(sentence.words)
    assert 0 < len(lines_named) < 200
    assert all(lines_named)
