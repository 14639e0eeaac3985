"""What work will cost: a short trial of each kind on this machine, scaled by the words."""

import time
from collections.abc import Callable, Hashable, Mapping
from statistics import fmean
from typing import NamedTuple

_rates: dict[Hashable, float] = {}


class Work(NamedTuple):
    """So many `words`, counted again in each epoch. Work of one `kind` takes as long for a word.

    `trial` does a little of that kind and gives its seconds for a word. `activity` is what the
    user would call it.
    """

    activity: str
    kind: Hashable
    words: int
    trial: Callable[[], float]

    def seconds(self, threads: int) -> float:
        """The caller sets the number of `threads`. Each kind is tried once in a process."""
        if (self.kind, threads) not in _rates:
            _rates[self.kind, threads] = self.trial()
        return self.words * _rates[self.kind, threads]


def timed(work: Callable[[], object]) -> float:
    """The seconds of the second call, since the first compiles kernels."""
    work()
    started = time.monotonic()
    work()
    return time.monotonic() - started


class Forecast:
    """Scales the `estimates` of the jobs that are left by how the finished ones kept to theirs.

    Jobs with an estimate of zero, such as scoring, take as long as those of them that finished.
    """

    def __init__(self, estimates: Mapping[str, float]) -> None:
        self._left = dict(estimates)
        self._expected = self._taken = 0.0
        self._short: list[float] = []

    def finish(self, name: str, seconds: float) -> None:
        if expected := self._left.pop(name):
            self._expected += expected
            self._taken += seconds
        else:
            self._short.append(seconds)

    def skip(self, name: str) -> None:
        """A job that failed, or found its work done, says nothing of the others' times."""
        del self._left[name]

    def seconds_left(self, workers: int) -> float | None:
        long = [seconds for seconds in self._left.values() if seconds]
        if not (self._expected and long):
            return None
        short = fmean(self._short or [0]) * (len(self._left) - len(long))
        busy = max(1, min(workers, len(long)))
        return (self._taken / self._expected * sum(long) + short) / busy


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
