"""Words as a masked language model's pieces, in windows that fit the model."""

from functools import lru_cache
from typing import Any, NamedTuple

from tlm.corpus.sentence import Words

CONTEXT = -1
_MOST_PIECES_IN_A_WORD = 64


class Window(NamedTuple):
    """Piece ids, and for each the word that it belongs to, or `CONTEXT`."""

    pieces: list[int]
    owners: list[int]


class Windower:
    """Each word is owned by exactly one window, and has at least one piece."""

    def __init__(self, tokenizer: Any, limit: int) -> None:
        self.tokenizer = tokenizer
        marked = tokenizer("a", return_special_tokens_mask=True)
        is_mark = marked["special_tokens_mask"]
        self.before = marked["input_ids"][: is_mark.index(0)]
        self.after = marked["input_ids"][len(is_mark) - is_mark[::-1].index(0) :]
        self.room = limit - len(self.before) - len(self.after)
        self.pieces_of = lru_cache(maxsize=200_000)(self._split)

    def _split(self, word: str) -> list[int]:
        # The space tells byte-level vocabularies that a word starts here. A word spelt like a
        # special token, such as [MASK], stays text.
        spelt = " " + word.encode("utf-8", "ignore").decode()
        pieces = self.tokenizer.encode(
            spelt, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        return pieces[: min(_MOST_PIECES_IN_A_WORD, self.room)] or [self.tokenizer.unk_token_id]

    def __call__(self, words: Words) -> list[Window]:
        split = [self.pieces_of(word) for word in words]
        pieces = [piece for word in split for piece in word]
        owners = [n for n, word in enumerate(split) for _ in word]
        # A long sentence is owned half a window at a time, with context on both sides.
        stride = self.room if len(pieces) <= self.room else self.room // 2
        windows, start = [], 0
        while start < len(pieces):
            end = start + len(split[owners[start]])
            while end < len(pieces) and end + len(split[owners[end]]) - start <= stride:
                end += len(split[owners[end]])
            left = max(0, min(start - (self.room - end + start) // 2, len(pieces) - self.room))
            shown = range(left, min(left + self.room, len(pieces)))
            owned = [owners[n] if start <= n < end else CONTEXT for n in shown]
            windows.append(
                Window(
                    [*self.before, *pieces[shown.start : shown.stop], *self.after],
                    [CONTEXT] * len(self.before) + owned + [CONTEXT] * len(self.after),
                )
            )
            start = end
        return windows
