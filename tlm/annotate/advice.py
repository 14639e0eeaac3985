"""Whether to adapt the ready labeller, from what the book has measured."""

from typing import Any

from tlm.files import check_format, read_json
from tlm.method.description import READY
from tlm.pipeline.cost import duration

FORMAT = 1
FEW_WORDS = 10_000
FINDINGS = READY.parent / "findings.json"
# Adapting takes as long as labelling so many words: for each of the text's, and for the corpus.
_COST_OF_A_WORD, _COST_OF_THE_CORPUS = 6, 90_000


def _gains(rows: list[dict[str, Any]]) -> str:
    return "; ".join("{gain:+.1f} ({low:+.1f} to {high:+.1f}) for {of}".format(**r) for r in rows)


def advice(words: int, seconds_a_word: float) -> list[str]:
    """For a text with so many `words` to adapt to, on a machine that labels at this speed."""
    check_format(FINDINGS, found := read_json(FINDINGS), FORMAT)
    took = duration(seconds_a_word * (_COST_OF_A_WORD * words + _COST_OF_THE_CORPUS))
    pays = any(row["low"] > 0 for row in found["ready"])
    if words < FEW_WORDS:
        verdict = f"Adapting is unlikely to help: there are fewer than {FEW_WORDS:,} words."
    elif pays:
        verdict = "Adapting may help a little, if your text is unlike web pages and e-mail."
    else:
        verdict = "Adapting is unlikely to help much: no gain for this labeller is sure."
    return [
        f"{verdict} With --adapt, the job would take roughly {took} more.",
        f"Adapting it changed F1 by {_gains(found['ready'])}. The brackets are 95% intervals.",
        f"In the study of smaller models, fine-tuning changed F1 by {_gains(found['study'])}.",
        f"{found['foretelling']} To measure it on your own text, add --adapt --gold FILE.",
    ]
