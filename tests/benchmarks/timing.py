"""What every measurement shares."""

import statistics
import time
from pathlib import Path
from typing import NamedTuple

import torch

from tlm.corpus.catalog import load_corpus


class Row(NamedTuple):
    work: str
    against: str
    times: str
    measured: str
    target: str


class Bench(NamedTuple):
    device: torch.device
    share: float
    rounds: int
    scratch: Path

    def sentences(self, domain, part, share=1):
        """Evenly spread over a part of the web treebank."""
        whole = getattr(load_corpus("ewt").domain(domain), part)
        return whole[:: max(1, round(1 / (share * self.share)))]

    def now(self):
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        return time.perf_counter()

    def seconds(self, work):
        started = self.now()
        work()
        return self.now() - started

    def in_turn(self, ours, theirs):
        """Each one's median time. Taking turns shares out a machine's changes of speed."""
        rounds = [(self.seconds(ours), self.seconds(theirs)) for _ in range(self.rounds)]
        return [statistics.median(times) for times in zip(*rounds, strict=True)]


def both(ours, theirs):
    return " against ".join(f"{s:.0f} s" if s >= 100 else f"{s:.3g} s" for s in (ours, theirs))


def speed_up(work, against, ours, theirs, target):
    return Row(work, against, both(ours, theirs), f"{theirs / ours:.1f}×", f"{target}×")
