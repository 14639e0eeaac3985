"""Raw English as sentences and words with their offsets: a tagger's sentences, spaCy's words."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

from tlm.corpus.sentence import Sentence
from tlm.corpus.sentence_ends import WRAPPED_WIDTHS, shipped_tagger

Extent = tuple[int, int]
LineBreaks = Literal["auto", "split", "join"]

# One character for another, so that offsets hold.
_AS_IN_TREEBANKS = str.maketrans("“”„‘’", '"""\'\'')
_UNSEEN = str.maketrans("", "", "\u00ad\u200b\u2060\ufeff")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
# Each is one word. spaCy would peel it a character at a time, in quadratic time.
_LONG_RUNS = [re.compile(r"(?:[^\w\s]|_){20,}+"), re.compile(r"(?<!\S)\S{200,}")]
_MOST_WORDS_REMEMBERED = 100_000
_CHARACTERS_AT_ONCE = 20_000
# The best first: a stop after what is too long for an abbreviation.
_PLACES_TO_CUT = [re.compile(p) for p in (r"[a-z]{4}[.!?](?=\s)", r"[.!?](?=\s)|。", r"\s")]


class Segment(NamedTuple):
    """A sentence at offset `start` of its document. `tokens` count from there."""

    line: int
    start: int
    text: str
    tokens: list[Extent]


def as_read(word: str) -> str:
    """A word as the models are given it."""
    return word.translate(_AS_IN_TREEBANKS).translate(_UNSEEN) or word


def encodable(text: str) -> str:
    """JSON can hold half of a surrogate pair, and a file name a stray byte. UTF-8 holds neither."""
    return _HALF_CHARACTER.sub("\ufffd", text)


def splits_hyphens(sentences: Iterable[Sentence]) -> bool:
    """The web treebank has ``well - known``, and the Wall Street Journal ``well-known``."""
    is_alone = Counter(
        word == "-"
        for sentence in sentences
        for word in sentence.words
        if word == "-" or re.fullmatch(r"\w+(-\w+)+", word)
    )
    return is_alone[True] >= is_alone[False]


@cache
def _spacy() -> Any:
    import spacy

    pipeline = spacy.blank("en")
    pipeline.add_pipe("sentencizer")
    return pipeline


def _pipeline() -> Any:
    # spaCy keeps every word that it has seen.
    if len(_spacy().vocab) > _MOST_WORDS_REMEMBERED:
        _spacy.cache_clear()
    return _spacy()


def _words(tokens: Iterable[Any], text: str, split_hyphens: bool) -> list[Extent]:
    """Where the words start and end. All but white space is in some word."""
    words: list[Extent] = []
    for token in (token for token in tokens if not token.is_space):
        start, end = token.idx, token.idx + len(token)
        is_touching = bool(words) and words[-1][1] == start
        if is_touching and not split_hyphens and "-" in (token.text, text[start - 1]):
            start, _ = words.pop()
        words.append((start, end))
    return words


def token_extents(text: str, split_hyphens: bool) -> Iterator[list[Extent]]:
    """Each sentence's words by spaCy's rules alone, which fix the BiLM's pre-training text."""
    return filter(None, (_words(one, text, split_hyphens) for one in _pipeline()(text).sents))


def _may_wrap(before: str, after: str, line_breaks: LineBreaks) -> bool:
    if line_breaks == "split" or not (before.strip() and after.strip()):
        return False
    is_full = len(before.rstrip()) in WRAPPED_WIDTHS
    return line_breaks == "join" or is_full or after.lstrip()[0].islower()


def passages(lines: Iterable[str], line_breaks: LineBreaks) -> Iterator[str]:
    """The whole text, in short pieces that no sentence crosses."""
    held, before = "", ""
    for line in lines:
        if held and not _may_wrap(before, line, line_breaks):
            yield held
            held = ""
        held, before, done = held + line + "\n", line, 0
        while len(held) - done > _CHARACTERS_AT_ONCE * 2:
            first, last = done + _CHARACTERS_AT_ONCE, done + _CHARACTERS_AT_ONCE * 2
            cuts = (pattern.search(held, first, last) for pattern in _PLACES_TO_CUT)
            end = next((cut.end() for cut in cuts if cut), last)
            yield held[done:end]
            done = end
        held = held[done:]
    yield held


def _sentences(passage: str, split_hyphens: bool) -> Iterator[list[Extent]]:
    runs: dict[int, Extent] = {}

    def last_character(run: re.Match[str]) -> str:
        runs[run.start() + 1] = run.span()
        return f" {run[0][-1]}".ljust(len(run[0]))

    for pattern in _LONG_RUNS:
        passage = pattern.sub(last_character, passage)
    for start, end in itertools.pairwise([0, *shipped_tagger().cuts(passage), len(passage)]):
        text = passage[start:end]
        if words := _words(_pipeline().tokenizer(text), text, split_hyphens):
            yield [runs.get(start + first, (start + first, start + last)) for first, last in words]


def segment(
    lines: Iterable[str], split_hyphens: bool, line_breaks: LineBreaks
) -> Iterator[Segment]:
    """The sentences of one document, whose text is `lines` with one line feed after each."""
    offset, line = 0, 1
    for passage in map(encodable, passages(lines, line_breaks)):
        counted = 0
        plain = passage.replace("\n", " ") if line_breaks == "join" else passage
        for tokens in _sentences(plain.translate(_AS_IN_TREEBANKS), split_hyphens):
            start, end = tokens[0][0], tokens[-1][1]
            line, counted = line + passage.count("\n", counted, start), start
            within = [(first - start, last - start) for first, last in tokens]
            yield Segment(line, offset + start, passage[start:end], within)
        offset, line = offset + len(passage), line + passage.count("\n", counted)
