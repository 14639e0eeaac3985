"""The parts of gpu_check.py, which runs each as: gpu_parts.py PART DEVICE SIZE RESULT."""

import copy
import itertools
import os
import random
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import torch
from embedding import ORIGINAL_ELMO
from full_size_elmo import time_elmo
from gpu_check import ROOT, is_installed
from heads import second_epoch
from timing import Bench

from tlm.corpus.catalog import load_corpus
from tlm.corpus.sentence import Proposition, Sentence, Span, gold_spans, queries, text_of
from tlm.errors import TlmError
from tlm.files import write_json
from tlm.lm.architecture import TINY
from tlm.lm.catalog import load_lm
from tlm.lm.device import choose_device, hardware
from tlm.lm.vectors import Vectors
from tlm.method.profiles import load_profile
from tlm.study.ledger import Ledger
from tlm.tasks.train import train_head

# Of the largest value. Float32 differs by about 1e-6 between devices, and TF32 by about 1e-3.
TOLERANCE = 1e-4
_TAKES_CUDA = re.compile(r"def test_\w+\([^)]*\bcuda\b").search
_OF_A_RUN = ("distributed", "loky", "papermill", "jupytext")


class Skipped(Exception):
    """Why a part cannot run on this machine."""


def require(*modules):
    if missing := [module for module in modules if not is_installed(module)]:
        raise Skipped(f"it needs {', '.join(missing)}")


def verdict(faults):
    faults = list(faults)
    return {"status": "failed", "reason": "; ".join(faults)} if faults else {}


def machine(bench, is_small):
    versions = {"torch": torch.__version__, "cuda": torch.version.cuda}
    versions["cudnn"] = torch.backends.cudnn.version() if bench.device.type == "cuda" else None
    if is_installed("transformers"):
        versions["transformers"] = metadata.version("transformers")
    return hardware(bench.device) | {"versions": versions}


def tests(bench, is_small):
    """Those that take the fixture `cuda`, all of which have "cuda" in their names."""
    require("pytest", "transformers")
    record, visible = bench.scratch / "tests.xml", os.getenv("CUDA_VISIBLE_DEVICES")
    gpus = visible.split(",") if visible else range(torch.cuda.device_count())
    only = str(gpus[bench.device.index]) if bench.device.type == "cuda" else ""
    files = [
        path for path in sorted(ROOT.glob("tests/*/test_*.py")) if _TAKES_CUDA(path.read_text())
    ]
    # The tests of a whole run need more packages than those of the models.
    absent = [module for module in _OF_A_RUN if not is_installed(module)]
    left_out = [path for path in files if absent and path.parent.name not in ("lm", "tasks")]
    command = [sys.executable, "-m", "pytest", *(path for path in files if path not in left_out)]
    command += ["-k", "cuda", "-q"]
    command += ["--tb=short", "-p", "no:cacheprovider", f"--junitxml={record}"]
    status = subprocess.run(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": only}).returncode
    found = {"passed": [], "failed": [], "skipped": []}
    for case in ElementTree.parse(record).iter("testcase"):
        marks = {mark.tag for mark in case}
        kind = "failed" if marks & {"failure", "error"} else "skipped" if marks else "passed"
        found[kind].append(case.get("name"))
    if absent:
        found["left_out"] = f"the tests of a whole run, which need {', '.join(absent)}"
    if status:
        return found | verdict([f"pytest ended with status {status}"])
    reason = f"all {len(found['skipped'])} need a GPU"
    return found if found["passed"] else found | {"status": "skipped", "reason": reason}


def furthest(ours, theirs):
    """The largest difference between two lists of arrays, as a share of the largest value."""
    ours, theirs = np.concatenate(ours), np.concatenate(theirs)
    return float(np.abs(ours - theirs).max() / np.abs(theirs).max())


def trained(lm, sentences, profile, updates):
    """The fine-tuned `lm`, and each task's head at its last epoch."""
    lm.finetune(text_of(sentences), updates=updates)
    models, vectors = torch.nn.ModuleDict({"lm": lm}), Vectors.compute(lm, text_of(sentences))
    rising = itertools.count()
    for task in ("chunk", "srl"):
        settings = profile.head_for(task)
        models[task], _ = train_head(
            task, sentences, vectors, lambda _: next(rising), settings, device=lm.device
        )
    return models


def agreement(bench, is_small):
    """Fine-tune and train twice on the device. Then the CPU labels with the same weights."""
    sample = load_corpus("sample")
    train, test = sample.domain("news").train, sample.domain("reviews").test
    plan = (
        (train[:20], load_profile("smoke"), 2) if is_small else (train, load_profile("laptop"), 20)
    )
    here, again = (trained(load_lm("bilm", bench.device), *plan) for _ in range(2))
    pairs = zip(here.parameters(), again.parameters(), strict=True)
    repeats = all(torch.equal(*pair) for pair in pairs)
    found = compared(here, copy.deepcopy(here).cpu(), test)
    return found | {"seed_repeats": repeats} | verdict(faults_in(found, repeats))


def compared(here, on_cpu, sentences):
    text, both = text_of(sentences), (here, on_cpu)
    differences = {"vectors": furthest(*(models.lm.embed(text) for models in both))}
    vectors, answers = [Vectors.compute(models.lm, text) for models in both], {}
    for task in ("chunk", "srl"):
        asked = queries(sentences, task)
        # Both heads read the same vectors here, since float16 would round the two sets apart.
        scores = ([np.hstack(s[1:]) for s in m[task].span_scores(vectors[1], asked)] for m in both)
        differences[f"{task} scores"] = furthest(*scores)
        ours, theirs = (m[task].predict(own, asked) for m, own in zip(both, vectors, strict=True))
        gold = gold_spans(sentences, task)
        answers[task] = {
            "asked": len(asked),
            "same": sum(one == other for one, other in zip(ours, theirs, strict=True)),
            "correct_spans": sum(len({*one} & {*g}) for one, g in zip(ours, gold, strict=True)),
        }
    return {"differences": differences, "answers": answers}


def faults_in(found, repeats):
    if not repeats:
        yield "the same seed gave other weights"
    for name, difference in found["differences"].items():
        if not difference < TOLERANCE:
            yield f"the {name} differ from the CPU's by {difference:.1g}"
    for task, counts in found["answers"].items():
        # Rounding may tip one near tie.
        if counts["same"] < counts["asked"] - 1:
            yield f"only {counts['same']} of {counts['asked']} answers for {task} are the CPU's"
        if not counts["correct_spans"]:
            yield f"the {task} head learnt nothing"


def papermill(bench, is_small):
    """The sample pair. The last notebook alone computes all of it."""
    require(*_OF_A_RUN, "ipykernel", "ipywidgets", "seaborn")
    import jupytext
    from papermill import execute_notebook

    from tlm.settings import parse_yaml

    params = parse_yaml((ROOT / "params" / "sample.yaml").read_bytes())
    params |= {"device": str(bench.device)} | ({"tasks": ["chunk"]} if is_small else {})
    # The kernel must be this Python, whichever Jupyter would find first.
    kernel = {"argv": [sys.executable, "-m", "ipykernel", "-f", "{connection_file}"]}
    kernel |= {"display_name": "gpu-check", "language": "python"}
    write_json(bench.scratch / "kernels" / "gpu-check" / "kernel.json", kernel)
    os.environ["JUPYTER_PATH"] = str(bench.scratch)
    notebooks = sorted((ROOT / "notebooks").glob("05_*.md" if is_small else "0[345]_*.md"))
    for path in notebooks:
        copied = bench.scratch / f"{path.stem}.ipynb"
        jupytext.write(jupytext.read(path), copied)
        execute_notebook(copied, None, params, kernel_name="gpu-check", progress_bar=False)
    runs, wanted = Ledger().runs(), hardware(bench.device)["device"]
    used = {stage["device"] for run in runs for stage in run.stages if "device" in stage}
    faults = [] if used == {wanted} else [f"the runs were computed on {sorted(used)}"]
    if len(runs) != 2 * len(params["tasks"]):
        faults.append(f"the ledger has {len(runs)} runs")
    f1 = {f"{run.task} {run.condition}": run.f1 for run in runs}
    return {"notebooks": [path.name for path in notebooks], "f1": f1} | verdict(faults)


def random_sentences(count):
    """Of 10 to 40 words, each with three predicates that have one of 30 roles on either side."""
    chance = random.Random(0)

    def proposition(at, length):
        sides = (0, at - 1), (at + 1, length - 1)
        return Proposition(at, "", tuple(Span(*s, f"R{chance.randrange(30)}") for s in sides))

    def sentence(length):
        words = tuple(f"word{int(5000 ** chance.random())}" for _ in range(length))
        places = sorted(chance.sample(range(1, length - 1), 3))
        return Sentence(words, propositions=tuple(proposition(at, length) for at in places))

    return [sentence(chance.randint(10, 40)) for _ in range(count)]


def head(bench, is_small):
    """An epoch of the paper's role labeller, on random vectors of ELMo's shape."""
    sentences = random_sentences(5 if is_small else 3000)
    starts = np.cumsum([0, *map(len, text_of(sentences))])
    values = np.random.default_rng(0).standard_normal((starts[-1], 3, 1024), np.float32)
    vectors, settings = Vectors(values.astype(np.float16), starts), load_profile("paper")
    _, seconds = second_epoch(bench, "srl", sentences, vectors, settings.head_for("srl"))
    return {"predicates": len(queries(sentences, "srl")), "epoch_seconds": seconds}


def elmo(bench, is_small):
    text = text_of(random_sentences(5 if is_small else 400))
    small = TINY.changed(cell=96, cell_clip=3, projection_clip=3)
    return time_elmo(bench, text, small if is_small else ORIGINAL_ELMO)


PARTS = {part.__name__: part for part in (machine, tests, agreement, papermill, head, elmo)}


def main(part, device, size, result):
    try:
        bench = Bench(choose_device(device), 1, 1, Path(result).parent)
        found = {"status": "passed"} | PARTS[part](bench, size == "small")
        if bench.device.type == "cuda" and (peak := torch.cuda.max_memory_allocated(bench.device)):
            found["peak_gpu_gb"] = round(peak / 1e9, 2)
    except Skipped as reason:
        found = {"status": "skipped", "reason": str(reason)}
    except TlmError as error:
        found = verdict([str(error)])
    write_json(Path(result), found)


if __name__ == "__main__":
    main(*sys.argv[1:])
