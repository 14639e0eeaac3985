"""Runs with invented counts, in the shape of the whole study, for testing the book's tables."""

import itertools
import zlib

import numpy as np

from tlm.evaluation.f1 import Counts
from tlm.evaluation.mistakes import KINDS
from tlm.lm.catalog import identify
from tlm.report.study import DOMAINS
from tlm.study.profiles import profiles
from tlm.study.run import Run, recipe

GOLD = 4


def invented_run(task, source, target, condition, seed, f1, sentences=200, **others):
    """Its F1 is exactly `f1`, if that many correct spans can be."""
    names = {"corpus": "ewt", "split": "study", "lm": "bilm", "profile": "laptop", **others}
    identity = {"task": task, "source": source, "target": target, "condition": condition, **names}
    key = zlib.crc32(str([identity, seed]).encode())
    # The same spans are hard for every run of a target, and a few more are for each run.
    order = np.random.default_rng(zlib.crc32(target.encode())).random(sentences * GOLD)
    order += np.random.default_rng(key).normal(0, 0.01, order.shape)
    found = order.argsort().argsort() < round(f1 * sentences * GOLD / 100)
    whole = Counts(found.size, found.size, int(found.sum()))
    kind = "bilm" if "bert" not in names["lm"] else "masked"
    groups = {"label": "NP", "length": "2", "distance": "1", "source words": "all seen"}
    return Run(
        key=f"{key:016x}",
        **identity,
        seed=seed,
        recorded="2026-01-01",
        lm_kind=kind,
        lm_fingerprint=identify("bilm").fingerprint,
        recipe=recipe(profiles()[names["profile"]], task, kind, condition),
        versions={},
        stages=[],
        lm_curve=[{"test text": loss, "held-out text": 5} for loss in (5, len(target) / 3)],
        learning_curve=[{"epoch": n, "loss": 1, "dev_f1": f1 - 2 + n} for n in (1, 2)],
        predicted=[],
        counts=[Counts(GOLD, GOLD, n) for n in found.reshape(-1, GOLD).sum(1).tolist()],
        slices={name: {group: whole} for name, group in groups.items()},
        mistakes=dict.fromkeys(KINDS, 0) | {"label": whole.gold - whole.correct},
        mended=dict.fromkeys(KINDS, whole._replace(correct=whole.gold)),
        confusions={"NP": {"VP": whole.gold - whole.correct}},
        found="".join(map(str, found.astype(int))),
        texts={"test words": 1000 * len(target), "divergence": abs(len(source) - len(target)) / 9},
    )


def invented_study(f1, conditions=("base", "T"), tasks=("chunk",), seeds=(0, 1), **others):
    """Every pair of domains. `f1` takes the source, the target, the condition and the seed."""
    domains = DOMAINS[others.get("corpus", "ewt")]
    return [
        invented_run(task, *run, f1(*run), **others)
        for task in tasks
        for run in itertools.product(domains, domains, conditions, seeds)
    ]
