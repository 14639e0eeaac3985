import pytest

from tlm.corpus.sentence import Proposition, Sentence, Span
from tlm.evaluation.f1 import compare, sentence_counts
from tlm.evaluation.mistakes import changes, confusions, found, mended, mistakes, slices

WORDS = tuple("abcdefghij")
GOLD = (Span(0, 1, "ARG0"), Span(3, 5, "ARG1"), Span(6, 6, "ARGM-TMP"))
SENTENCES = [Sentence(WORDS), Sentence(WORDS, propositions=(Proposition(2, "c", GOLD),))]


def compared(*spans):
    return compare(SENTENCES, "srl", [tuple(Span(*span) for span in spans)])


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        (GOLD, {}),
        ([(0, 1, "ARG2"), *GOLD[1:]], {"label": 1}),
        ([(1, 1, "ARG0"), *GOLD[1:]], {"boundary": 1}),
        ([(1, 1, "ARG2"), *GOLD[1:]], {"label and boundary": 1}),
        ([GOLD[0], (3, 6, "ARG1")], {"split or merge": 1}),
        ([GOLD[0], (3, 3, "ARG1"), (4, 5, "ARG2"), GOLD[2]], {"split or merge": 2}),
        ([*GOLD[1:], (8, 9, "ARG2")], {"spurious": 1, "missing": 1}),
    ],
)
def test_kinds_of_mistake(spans, expected):
    assert {kind: n for kind, n in mistakes(compared(*spans)).items() if n} == expected


def test_slices_and_sentences_divide_the_same_counts():
    comparisons = compared(GOLD[0], (3, 9, "ARG1"))
    assert sentence_counts(comparisons, 2).tolist() == [[0, 0, 0], [3, 2, 1]]
    assert slices(comparisons, [WORDS] * 2, set("abcdef")) == {
        "label": {"ARG0": (1, 1, 1), "ARG1": (1, 1, 0), "ARGM-TMP": (1, 0, 0)},
        "length": {"1": (1, 0, 0), "2": (1, 1, 1), "3-4": (1, 0, 0), "5-8": (0, 1, 0)},
        "source words": {"all seen": (2, 1, 1), "some unseen": (1, 1, 0)},
        "distance": {"1": (2, 2, 1), "3-4": (1, 0, 0)},
    }


def test_fixed_and_broken_spans():
    assert changes(compared(GOLD[0]), compared(*GOLD[1:])) == [(2, 1)]


def test_mending_each_kind_in_turn_ends_at_the_gold_spans():
    comparisons = compared((0, 1, "ARG2"), (3, 3, "ARG1"), (4, 5, "ARG1"), (8, 9, "ARG2"))
    assert mended(comparisons) == {
        "label": (3, 4, 1),
        "boundary": (3, 4, 1),
        "split or merge": (3, 3, 2),
        "label and boundary": (3, 3, 2),
        "spurious": (3, 2, 2),
        "missing": (3, 3, 3),
    }


def test_a_confusion_has_the_right_words_and_the_wrong_label():
    comparisons = compared((0, 1, "ARG2"), (3, 4, "ARG2"), GOLD[2])
    assert confusions(comparisons) == {"ARG0": {"ARG2": 1}}
    assert found(comparisons) == "001"
