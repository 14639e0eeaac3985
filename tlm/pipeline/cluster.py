"""A Dask cluster: an existing scheduler's, or worker processes on this machine."""

import logging
import os
import signal
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import loky.backend.resource_tracker
from tqdm import tqdm

from tlm.errors import TlmError
from tlm.pipeline import disk

Variables = dict[str, str]
_BYTES_FOR_A_WORKER = 2.5e9
_LOOPBACK = "127.0.0.1"
_LOCAL_CONFIG = {
    # Unlike spawn, loky does not run the user's script again in each worker.
    "distributed.worker.multiprocessing-method": "loky",
    # Dask would have malloc return memory at once, and every large tensor be paged in anew.
    "distributed.nanny.pre-spawn-environ": {},
    "distributed.admin.large-graph-warning-threshold": "10GB",
    # At Dask's own pace, these timers take a tenth of a small machine.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "30s",
    # Dask always opens a port for its pages, which would show every account what is running.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


def _dask() -> Any:
    """It takes a second to import, and most commands have no use for it."""
    import distributed.system

    return distributed


def thread_variables(threads: int | str) -> Variables:
    return dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(threads))


def local_workers(count: int | None, gpus: Sequence[str] = ()) -> list[Variables]:
    """Each worker's environment. By default there is one for each GPU, or else for each core."""
    cores, room = loky.cpu_count(), _dask().system.MEMORY_LIMIT // _BYTES_FOR_A_WORKER
    count = count or len(gpus) or max(1, min(cores, int(room)))
    threads = thread_variables(os.environ.get("OMP_NUM_THREADS") or max(1, cores // count))
    return [
        threads | ({"CUDA_VISIBLE_DEVICES": gpus[n % len(gpus)]} if gpus else {})
        for n in range(count)
    ]


@contextmanager
def connect(place: str | Sequence[Variables]) -> Iterator[Any]:
    """A client of the scheduler at an address, or of new workers with these environments."""
    if not isinstance(place, str):
        with _local_client(place) as client:
            yield client
        return
    try:
        client = _dask().Client(place, timeout=30, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TlmError(f"no Dask scheduler answers at {place} ({error})") from None
    with client:
        yield client


@contextmanager
def _local_client(workers: Sequence[Variables]) -> Iterator[Any]:
    distributed = _dask()
    import dask

    from tlm.pipeline.keys import Keys

    # A last message may find the cluster closed, when Dask no longer silences the traceback.
    logging.getLogger("distributed.batched").setLevel(logging.WARNING)
    with ExitStack() as stack:
        stack.callback(disk.remove_abandoned)
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="tlm-"))
        stack.enter_context(dask.config.set(_LOCAL_CONFIG | {"temporary-directory": scratch}))
        # A key of this cluster's own keeps the machine's other accounts from sending it jobs.
        keys = Keys.temporary()
        shared = {"host": _LOOPBACK, "protocol": "tls://", "security": keys, "dashboard": False}
        shared |= {"dashboard_address": f"{_LOOPBACK}:0"}
        own = {"nthreads": 1, "memory_limit": 0, "preload": [__name__]}
        own |= shared | {"silence_logs": logging.CRITICAL}
        nannies = {
            n: {"cls": distributed.Nanny, "options": own | {"env": env | {"TMPDIR": scratch}}}
            for n, env in enumerate(workers)
        }
        scheduler = {"cls": distributed.Scheduler, "options": shared | {"port": 0}}
        with _holding_back_ctrl_c():
            cluster = distributed.SpecCluster(
                nannies, scheduler, security=keys, silence_logs=logging.CRITICAL
            )
            stack.enter_context(cluster)
            client = stack.enter_context(distributed.Client(cluster, set_as_default=False))
        yield client
        # Dask fails to close a cluster while it is starting a killed worker again.
        with suppress(TimeoutError):
            client.wait_for_workers(len(workers), timeout=30)


@contextmanager
def _holding_back_ctrl_c() -> Iterator[None]:
    """Ctrl-C reaches every process, and ours alone answers it. Workers inherit the mask."""
    loky.backend.resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def dask_setup(worker: Any) -> None:
    """Dask calls this as a local worker starts. A program that it runs still stops at Ctrl-C."""
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    # tqdm's own lock is a semaphore, which a killed process would leave behind with a warning.
    tqdm.set_lock(threading.RLock())


def dask_teardown(worker: Any) -> None:
    """Dask would wait for a job in progress. A stage is stored whole or not at all, so leave."""
    os._exit(0)
