"""The Dask cluster of a sweep: an existing scheduler's, or worker processes on this machine."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from tlm.errors import TlmError

_BYTES_FOR_A_WORKER = 2.5e9
_LOOPBACK = "127.0.0.1"
_LOCAL_CONFIG = {
    # Dask would have malloc return memory at once, and every large tensor be paged in anew.
    "distributed.nanny.pre-spawn-environ": {},
    # At Dask's own pace, these timers take a tenth of a small machine.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "30s",
}
_log = logging.getLogger(__name__)


def gpu_names() -> list[str]:
    """As ``CUDA_VISIBLE_DEVICES`` would name them."""
    count = torch.cuda.device_count()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return (visible.split(",") if visible else [str(n) for n in range(count)])[:count]


def worker_variables(
    workers: int | None, gpus: list[str], cores: int, memory: float
) -> list[dict[str, str]]:
    """Each worker's environment. By default there is one for each GPU, or else for each core."""
    workers = workers or len(gpus) or max(1, min(cores, int(memory // _BYTES_FOR_A_WORKER)))
    count = os.environ.get("OMP_NUM_THREADS") or str(max(1, cores // workers))
    threads = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], count)
    return [
        threads | ({"CUDA_VISIBLE_DEVICES": gpus[n % len(gpus)]} if gpus else {})
        for n in range(workers)
    ]


@contextmanager
def connect(scheduler: str | None, workers: int | None, use_gpus: bool) -> Iterator[Any]:
    """A Dask client."""
    try:
        import dask.system
        import distributed.system
    except ImportError:
        raise TlmError("a sweep needs Dask: pip install distributed") from None
    if scheduler:
        try:
            client = distributed.Client(scheduler, timeout=30)
        except (OSError, ValueError) as error:
            raise TlmError(f"no Dask scheduler answers at {scheduler} ({error})") from None
        with client:
            if not client.nthreads():
                _log.warning("The scheduler has no worker yet. The sweep starts when one joins.")
            yield client
        return
    gpus, memory = gpu_names() if use_gpus else [], distributed.system.MEMORY_LIMIT
    quiet = {"host": _LOOPBACK, "dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"}
    nannies = {
        n: {"cls": distributed.Nanny, "options": dict(quiet, nthreads=1, memory_limit=0, env=env)}
        for n, env in enumerate(worker_variables(workers, gpus, dask.system.CPU_COUNT, memory))
    }
    for nanny in nannies.values():
        nanny["options"]["silence_logs"] = logging.ERROR
    centre = {"cls": distributed.Scheduler, "options": dict(quiet, port=0)}
    with (
        dask.config.set(_LOCAL_CONFIG),
        distributed.SpecCluster(nannies, centre, silence_logs=logging.ERROR) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client
