"""Heads trained side by side, each in a process. One small LSTM gains little from more threads."""

import ctypes
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import loky
import torch
from tqdm import tqdm

from tlm.errors import TlmError
from tlm.progress import progress
from tlm.study.space import VECTORS
from tlm.study.store import Stage, pending

# Less training than this, about a minute's, does not repay the start of the processes.
FEW_WORDS = 500_000
_OF_THE_LANGUAGE_MODEL = ("finetune", VECTORS)
_workers_stages: dict[str, Stage] = {}


class Crew(NamedTuple):
    """So many processes with so many threads each. A crew of one is the caller's own process."""

    size: int
    threads: int

    @classmethod
    def for_heads(cls, heads: Sequence[Stage], voters: int, device: torch.device) -> Self:
        """Stored heads count too, so that a resumed job rounds its sums as the first try would."""
        threads = torch.get_num_threads()
        repays = device.type == "cpu" and sum(map(_words, heads)) >= FEW_WORDS
        size = min(threads, voters) if repays else 1
        return cls(size, threads // size)

    @contextmanager
    def as_a_member(self) -> Iterator[None]:
        """The caller has one member's threads within the block."""
        own = torch.get_num_threads()
        torch.set_num_threads(self.threads)
        try:
            yield
        finally:
            torch.set_num_threads(own)

    def compute(self, wanted: Sequence[Stage]) -> None:
        """The language model's large products do gain from threads, so the caller does those."""
        for stage in list(pending(wanted)):
            if self.size == 1 or stage.name in _OF_THE_LANGUAGE_MODEL:
                stage.folder()
        if left := [s for s in pending(wanted) if s.name not in _OF_THE_LANGUAGE_MODEL]:
            _hand_back_freed_memory()
            with self._processes(left) as pool:
                self._share(sorted(left, key=_words, reverse=True), pool)

    @contextmanager
    def _processes(self, stages: Sequence[Stage]) -> Iterator[Any]:
        threads = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(self.threads))
        pool = loky.ProcessPoolExecutor(
            self.size,
            initializer=_join,
            initargs=(stages, os.getpid()),
            env=threads | {"TLM_PROGRESS": "0"},
        )
        try:
            with warnings.catch_warnings():
                # Between two stages, loky replaces a process that has grown. Nothing is lost.
                warnings.filterwarnings("ignore", "A worker stopped while")
                yield pool
        except loky.BrokenProcessPool:
            raise TlmError(
                "a training process was killed, perhaps for lack of memory; the same command "
                "resumes, and with OMP_NUM_THREADS=1 it trains one head at a time"
            ) from None
        finally:
            pool.shutdown(kill_workers=True)

    def _share(self, waiting: list[Stage], pool: Any) -> None:
        """A free member takes the first stage whose needs are met."""
        running: dict[Future[None], Stage] = {}
        total = sum(map(_words, waiting))
        with progress(None, "training heads", total=total, unit=" words", unit_scale=True) as bar:
            while waiting or running:
                unmet = {stage.key for stage in [*waiting, *running.values()]}
                ready = [s for s in waiting if unmet.isdisjoint(need.key for need in s.upstream)]
                for stage in ready[: self.size - len(running)]:
                    waiting.remove(stage)
                    running[pool.submit(_compute, stage.key)] = stage
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    future.result()
                    bar.update(_words(running.pop(future)))


def _words(stage: Stage) -> int:
    return stage.work.words if stage.work else 0


def _hand_back_freed_memory() -> None:
    """glibc would keep the gigabytes that fine-tuning has freed, beside the crew's own."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def _join(stages: Sequence[Stage], leader: int) -> None:
    # Ctrl-C reaches every process, and the leader alone answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # tqdm's own lock is a semaphore, which a killed process would leave behind with a warning.
    tqdm.set_lock(threading.RLock())
    threading.Thread(target=_end_with, args=(leader,), daemon=True).start()
    _workers_stages.update({stage.key: stage for stage in stages})


def _end_with(leader: int) -> None:
    while os.getppid() == leader:
        time.sleep(1)
    os._exit(1)


def _compute(key: str) -> None:
    _workers_stages[key].folder()
