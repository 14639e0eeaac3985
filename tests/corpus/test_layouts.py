"""Labelled files in the layouts of public corpora."""

import json
import shutil

import pytest
from support import shared

from tlm.cli import main
from tlm.corpus.detect import read_any, read_labelled
from tlm.corpus.sentence import count
from tlm.corpus.tags import Columns
from tlm.errors import InputError
from tlm.evaluation.documents import document_sizes

WORDS = [("Ann", "Lee", "saw", "#1", "Rome", "."), ("#", "left", ".")]
IOB2 = "B-PER I-PER O O B-LOC O O O O"
ENTITIES = [((0, 1, "PER"), (4, 4, "LOC")), ()]
# What stands above the file, above each sentence, and in each row.
LAYOUTS = {
    "WNUT": ("", "\t\n", "{word}\t{tag}"),
    "CoNLL-2003": ("-DOCSTART- -X- -X- O\n\n", "", "{word} NN B-NP {tag}"),
    "entities before chunks": ("", "", "{word} {tag} B-NP"),
    "GermEval": ("", "#\thttp://example.org\t[2009-10-17]\n", "{n}\t{word}\t{tag}\tB-ORG"),
    "Universal NER": ("# newdoc id = a\n", "# text = It is O\n", "{n}\t{word}\t{tag}\t-\tann"),
    "CoNLL-U Plus": ("", "1-2\tAnnLee" + "\t_" * 9 + "\n", "{n}\t{word}" + "\t_" * 8 + "\t{tag}"),
    "MultiCoNER": ("", "# id 5a-3f\tdomain=en\n", "{word} _ _ {tag}"),
    "MIT": ("", "", "{tag}\t{word}"),
    "a document's name first": ("", "", "doc7 {n} {word} NN {tag}"),
    "offsets": ("", "", "{word}\t{n}\t{n}0\t{tag}"),
    "a header": ("pos\ttoken\tlabel\n", "", "NN\t{word}\t{tag}"),
    "tabs and spaces": ("", "", "{word} NN\t{tag}\t"),
}
SCHEMES = {
    "IO": "I-PER I-PER O O I-LOC O O O O",
    "IOE2": "I-PER E-PER O O E-LOC O O O O",
    "BMES": "B-PER E-PER O O S-LOC O O O O",
    "BMEWO": "B-PER E-PER O O W-LOC O O O O",
    "bare": "PER PER O O LOC O O O O",
    "suffixes": "PER-B PER-I O O LOC-B O O O O",
    "underscores": "B_PER I_PER O O B_LOC O O O O",
}


def read(tmp_path, text, **told):
    (tmp_path / "file").write_text(text)
    return read_any(tmp_path / "file", Columns(**told))[0].sentences


def written(layout, tags=IOB2):
    (text, above, row), tags = LAYOUTS[layout], iter(tags.split())
    for words in WORDS:
        rows = (row.format(n=n, word=word, tag=next(tags)) for n, word in enumerate(words, 1))
        text += above + "\n".join(rows) + "\n\n"
    return text


@pytest.mark.parametrize("layout", LAYOUTS)
def test_words_and_entities_are_found_in_any_column(tmp_path, layout):
    found = read(tmp_path, written(layout))
    assert [(s.words, s.layers["entity"]) for s in found] == list(zip(WORDS, ENTITIES, strict=True))
    own = [tuple((n, n, "NP") for n in range(len(words))) for words in WORDS]
    assert [s.chunks for s in found] == (own if "B-NP" in LAYOUTS[layout][2] else ENTITIES)


# What opens the nth document, and a row of it.
DOCUMENTS = {
    "CoNLL-2003": ("-DOCSTART- -X- O\n\n", "{word} NN {tag}"),
    "no blank line": ("-DOCSTART- -X- O\n", "{word} NN {tag}"),
    "a numbered mark": ("1 -DOCSTART- O\n\n", "{n} {word} {tag}"),
    "CoNLL-U": ("# newdoc id = d{d}\n# sent_id = 1\n", "{n}\t{word}\t{tag}"),
    "CoNLL-U, unnamed": ("# newdoc\n", "{n}\t{word}\t{tag}"),
    "HIPE": ("# hipe2022:document_id = d{d}\n", "{word}\t{tag}\t_"),
    "names in the rows": ("", "d{d} {n} {word} NN {tag}"),
}


def documents(opening, row, sizes):
    tagged = list(enumerate(zip(WORDS[0], IOB2.split(), strict=False), 1))
    return "".join(
        opening.format(d=d)
        + size
        * ("".join(row.format(d=d, n=n, word=w, tag=t) + "\n" for n, (w, t) in tagged) + "\n")
        for d, size in enumerate(sizes)
    )


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("layout", DOCUMENTS)
def test_the_documents_that_a_file_marks_are_kept_for_resampling(tmp_path, layout, ending):
    found = read(tmp_path, documents(*DOCUMENTS[layout], [2, 1, 3]).replace("\n", ending))
    assert document_sizes(found) == [2, 1, 3]
    assert {(s.words, s.layers["entity"]) for s in found} == {(WORDS[0], ENTITIES[0])}


@pytest.mark.parametrize("layout", ["CoNLL-2003", "a numbered mark", "names in the rows"])
def test_one_mark_or_name_for_a_whole_file_joins_no_sentences(tmp_path, layout):
    assert document_sizes(read(tmp_path, documents(*DOCUMENTS[layout], [3]))) == [1, 1, 1]


def test_unnamed_documents_of_two_files_stay_apart_and_a_hashtag_opens_none(tmp_path):
    for name in "ab":
        text = documents("# newdoc\n", "{word}\t{tag}", [2]).replace("#1", "#newdoc")
        (tmp_path / name).write_text(text)
    assert document_sizes(read_labelled(tmp_path)) == [2, 2]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme_gives_the_same_entities(tmp_path, scheme):
    found = read(tmp_path, written("WNUT", SCHEMES[scheme]))
    assert [s.layers["entity"] for s in found] == ENTITIES


def test_columns_can_be_named_and_those_not_read_are_mentioned(tmp_path, capsys):
    found = read(tmp_path, written("a header"), word="pos", label="label")
    assert (set(found[0].words), found[0].chunks) == ({"NN"}, ENTITIES[0])
    with pytest.raises(InputError, match="unknown column 9; choose from 1, 2, 3, 4"):
        read(tmp_path, written("GermEval"), label=9)
    for options, entities, about in [
        ([], 2, "4 not read"),
        (["--label-column", "4"], 9, "in column 4"),
    ]:
        assert main(["stats", str(tmp_path / "file"), "--json", *options]) == 0
        facts = json.loads(capsys.readouterr().out)
        assert (facts["entities"], about in facts["read_as"]) == (entities, True)


@pytest.mark.parametrize(
    "text",
    [
        "I bought a T-shirt\nI sent an E-mail\n",
        "Take the I-95\nLeave the I-80\n",
        "1 Open the lid\n2 Fill the tank\n",
        "(Reuters) Rain fell (a lot)\n",
        "My blood group is O\nYours is not known to us\nHers is A\n",
    ],
)
def test_prose_is_not_taken_for_columns_or_trees(tmp_path, text):
    assert [" ".join(s.words) for s in read(tmp_path, text)] == text.splitlines()


@pytest.mark.parametrize(
    "wrap", ["( {} )", "({})", "(ROOT\n{})", "{}", "*x* notice\n( (TITLE {}))"]
)
def test_a_tree_is_the_same_however_it_is_wrapped(tmp_path, wrap):
    tree = "(S (NP-SBJ-1 (DT The)\n\t(NN cat)) (VP (VBD sat) (NP (-NONE- *-1))) (. .))"
    (one, other) = read(tmp_path, f"{wrap.format(tree)}\n{wrap.format('(NP (NN Yes))')}")
    assert (one.words, one.chunks) == (("The", "cat", "sat", "."), ((0, 1, "NP"),))
    assert (other.words, other.chunks) == (("Yes",), ())


@pytest.mark.parametrize(
    ("rest", "error"),
    [
        ("( (S (NN a)\n( (S (NN b)))", "file:2: this tree is never closed"),
        ("(S (NN a)))", r"file:2: '\)' is outside any tree"),
        ("(S (NP the cat))", "file:2: 'cat' has no part of speech"),
        ("(S " * 300, "file:2: a tree of over"),
    ],
)
def test_a_bad_tree_names_its_line(tmp_path, rest, error):
    with pytest.raises(InputError, match=error):
        read(tmp_path, f"( (S (NN a)))\n{rest}")


def test_a_quoted_tree_inside_another_is_read(tmp_path):
    (one,) = read(tmp_path, "( (S (VBD said) ( (S (DT the) (NN cat)))))")
    assert (one.words, one.chunks) == (("said", "the", "cat"), ((1, 2, "S"),))


def test_public_corpora_have_the_counts_of_an_independent_reading(tmp_path):
    shutil.unpack_archive(shared("corpora", "far.tar.gz"), tmp_path, filter="data")
    for pattern, expected in {
        "law.cleaned.txt": (1000, 25585, 5598),
        "Day3PMSession.mrg": (1656, 24525, 4327),
        "penn": (750 + 749 + 5348, 17213 + 17685 + 140189, 3572 + 3440 + 27529),
        "en_pud-ud-test.iob2": (1000, 21176, 1075),
        "emerging.dev.conll": (1009, 15733),
        "test.bio": (1201, 19095),
        "science": (200 + 450 + 543, 7100 + 16139 + 19487),
        "HIPE-*-test-en.tsv": (553, 16634),
    }.items():
        found = count(
            [s for file in read_any(next(tmp_path.rglob(pattern))) for s in file.sentences]
        )
        assert (found["sentences"], found["tokens"], found["chunks"])[: len(expected)] == expected


@pytest.mark.parametrize("text", ["", "\n \n", "# a comment\n"])
def test_a_labelled_file_with_no_sentence_says_so(tmp_path, text):
    (tmp_path / "gold").write_text(text)
    with pytest.raises(InputError, match="gold: no sentences"):
        read_labelled(tmp_path / "gold")
