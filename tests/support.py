"""Helpers that several test files use."""

import itertools
import os
from pathlib import Path

import numpy as np
import pytest

from tlm.lm.vectors import Vectors

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
SAMPLE = ROOT / "tlm" / "corpus" / "sample"

TEXT = [
    sentence.split()
    for sentence in [
        "The man kept a cat .",
        "A cat kept the man awake for most of the night .",
        "Yes",
        "The night was long , and the cat was loud .",
        "We loved the soup !",
    ]
]


def missing(what):
    """Skip for want of `what`, except in CI, which must run everything."""
    if os.environ.get("CI") and SHARED.is_dir():
        pytest.fail(f"{what} is missing")
    pytest.skip(f"needs {what}")


def shared(*parts):
    path = SHARED.joinpath(*parts)
    if not path.exists():
        missing(f"the reference data in ../shared/{parts[0]}")
    return path


def allennlp_elmo():
    try:
        from allennlp.modules import elmo
    except ImportError:
        missing("allennlp")
    return elmo


def random_vectors(lengths, seed=0, shape=(3, 6)):
    values = np.random.default_rng(seed).normal(size=(sum(lengths), *shape))
    return Vectors(values.astype(np.float16), np.cumsum([0, *lengths]))


def all_spans(length):
    return list(itertools.combinations_with_replacement(range(length), 2))
