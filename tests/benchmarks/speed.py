"""Time tlm side by side with its peers, on real sentences and with equal threads.

python tests/benchmarks/speed.py [GROUP...] [--out FILE]
"""

import argparse
import os
import tempfile
from pathlib import Path

import annotating
import embedding
import finetuning
import first_job
import heads
import permutation
import ready
import torch
import whole_runs
from threadpoolctl import threadpool_limits
from timing import Bench

from tlm.files import write_json
from tlm.lm.device import choose_device, hardware
from tlm.study.experiment import _versions

GROUPS = {
    "embedding": embedding.rows,
    "finetuning": finetuning.rows,
    "literal": heads.against_the_literal_model,
    "epoch": heads.one_epoch,
    "permutation": permutation.rows,
    "pair": whole_runs.a_pair_twice,
    "scale": whole_runs.ten_times_the_data,
    "ready": ready.rows,
    "ready-adapt": ready.adapting,
    "annotate": annotating.a_thousand_sentences,
    "call": annotating.one_sentence,
    "adapt": annotating.adapting_without_labels,
    "first": first_job.rows,
    "pile": annotating.ten_times_the_documents,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--share", type=float, default=1, help="of each text, for a quick look")
    parser.add_argument("--rounds", type=int, default=3, help="of each short comparison")
    parser.add_argument("--out", type=Path, help="a JSON file for the figures")
    options = parser.parse_args()
    if misspelt := set(options.groups) - set(GROUPS):
        parser.error(f"no group is named {min(misspelt)}")
    os.environ.update(OMP_NUM_THREADS=str(options.threads), TLM_PROGRESS="0")
    torch.set_num_threads(options.threads)
    threadpool_limits(options.threads)
    device = choose_device(options.device)
    record = {"format": 1, **hardware(device), "versions": _versions(), "share": options.share}
    print(record)
    rows = []
    for group in options.groups or GROUPS:
        with tempfile.TemporaryDirectory() as scratch:
            for row in GROUPS[group](Bench(device, options.share, options.rounds, Path(scratch))):
                print(" | ".join(row), flush=True)
                rows.append(row._asdict())
                if options.out:
                    write_json(options.out, {**record, "rows": rows})


if __name__ == "__main__":
    main()
