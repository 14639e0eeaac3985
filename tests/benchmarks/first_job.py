"""A job that trains on the web treebank, with an empty store. As a script, it is that job."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
from timing import Row, both
from whole_runs import empty_store

from tlm.annotate import annotate
from tlm.corpus.catalog import load_corpus
from tlm.files import checkout

SECONDS_BETWEEN_LOOKS = 2


def held_together(leader):
    """GB of a process and its descendants. A page that several share is counted once."""
    total = 0
    with contextlib.suppress(psutil.NoSuchProcess):
        for process in [leader, *leader.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
    return total / 1e9


def watched(command, store):
    """Seconds, and the most GB that its processes were seen to hold."""
    started, peak = time.perf_counter(), 0
    job = psutil.Popen(command, cwd=checkout(), env=os.environ | {"TLM_HOME": str(store)})
    while job.poll() is None:
        peak = max(peak, held_together(job))
        time.sleep(SECONDS_BETWEEN_LOOKS)
    if job.returncode:
        raise subprocess.CalledProcessError(job.returncode, command)
    return time.perf_counter() - started, peak


def rows(bench):
    store, out = empty_store(bench.scratch / "store"), bench.scratch / "out"
    command = [sys.executable, __file__, out, str(bench.device), str(bench.share)]
    seconds, peak = watched(command, store)
    summary = json.loads((out / "summary.json").read_text("utf-8"))
    work = f"a first job on {summary['sentences']:,} sentences of {summary['words']:,} words"
    yield Row(work, "", f"{seconds:.0f} s", f"{peak:.2f} GB in all its processes", "4 GB")
    told = sum(summary["estimate"].values())
    yield Row("its estimate", "the time", both(told, seconds), f"{told / seconds:.2f}×", "about 1")
    for row in summary["gold"]:
        scores = "{adapted:.2f} against {base:.2f}".format(**row)
        gain = "{gain:+.2f} ({low:.2f} to {high:.2f}), p = {p:.3f}".format(**row)
        yield Row(f"F1 of {row['measure']}", "its control", scores, gain, "")


def annotate_the_test_set(out, device, share):
    """The documents are the gold's words, one to a line, so both are tokenised alike."""
    gold = load_corpus("ewt", "official").domain("all").test[:: round(1 / share)]
    documents = out.with_name("documents.conll")
    documents.write_text("".join("\n".join(one.words) + "\n\n" for one in gold), "utf-8")
    fewer = {"sentences": dict.fromkeys(["train", "dev"], round(4000 * share))} if share < 1 else {}
    annotate(documents, out, gold=gold, format="conll", corpus="ewt", device=device, **fewer)


if __name__ == "__main__":
    annotate_the_test_set(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
