"""Scoring the files that conlleval.pl and srl-eval.pl read."""

from pathlib import Path

from tlm.corpus.columns import pair_blocks, read_blocks
from tlm.corpus.conll2000 import read_chunk_predictions
from tlm.corpus.props import parse_props
from tlm.corpus.roles import long_spelling, respell
from tlm.corpus.sentence import Query
from tlm.errors import InputError
from tlm.evaluation.f1 import Comparison, Score, score, units


def score_chunk_file(path: Path | str) -> Score:
    """The file's last two columns are the gold tag and the predicted tag."""
    sentences = read_chunk_predictions(path)
    if not sentences:
        raise InputError(path, None, "no sentences")
    return score(
        Comparison(Query(n), units(gold, "chunk"), units(predicted, "chunk"))
        for n, (gold, predicted) in enumerate(sentences)
    )


def score_props_files(gold_path: Path | str, predicted_path: Path | str) -> Score:
    """Predicates pair by position and lemma. ``A0`` and ``ARG0`` are one role, spelt as in gold."""
    blocks = pair_blocks(
        read_blocks(gold_path), read_blocks(predicted_path), (gold_path, predicted_path)
    )
    sentences = [(parse_props(gold), parse_props(predicted)) for gold, predicted in blocks]
    if not sentences:
        raise InputError(gold_path, None, "no sentences")
    spellings: dict[str, str] = {}

    def first_spelling(role: str) -> str:
        name = role.removeprefix("C-")
        return role.removesuffix(name) + spellings.setdefault(long_spelling(name), name)

    golds = [respell(gold, first_spelling) for gold, _ in sentences]
    comparisons = []
    for n, (gold, (_, predicted)) in enumerate(zip(golds, sentences, strict=True)):
        answers = {(p.predicate, p.lemma): p.arguments for p in respell(predicted, first_spelling)}
        for predicate, lemma, arguments in gold:
            found = units(answers.get((predicate, lemma), ()), "srl")
            comparisons.append(Comparison(Query(n, predicate), units(arguments, "srl"), found))
    return score(comparisons)
