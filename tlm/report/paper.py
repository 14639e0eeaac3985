"""Figures reported by Ouchi, Suzuki and Inui (2019). None of them is our measurement."""

# Table 5, with ELMo. The difference is not significant.
CONLL2000_F1 = {"base": 96.6, "T": 96.7}

# Table 2's mean gain of T over base, across its 42 pairs of different CoNLL-2012 domains.
MEAN_CROSS_DOMAIN_GAIN = {"chunk": 0.76, "srl": 0.85}

# Table 2. A row is a source, and its columns are the targets in the same order.
DOMAINS = ("bc", "bn", "mz", "nw", "pt", "tc", "wb")
_PAIRS = {
    ("chunk", "base"): [
        [93.0, 92.9, 90.0, 88.1, 94.1, 84.5, 89.4],
        [92.5, 94.7, 91.2, 90.0, 94.8, 84.0, 89.9],
        [89.9, 91.6, 92.3, 89.2, 93.4, 80.5, 89.9],
        [91.4, 93.7, 92.2, 94.2, 95.7, 83.3, 92.3],
        [87.1, 86.9, 85.6, 81.0, 97.5, 79.0, 86.9],
        [87.3, 87.2, 84.1, 80.8, 93.0, 89.3, 85.4],
        [91.8, 93.4, 91.7, 91.0, 95.6, 83.6, 93.0],
    ],
    ("chunk", "T"): [
        [93.5, 93.0, 90.6, 88.7, 94.9, 85.1, 89.8],
        [93.0, 95.0, 91.4, 90.6, 95.3, 84.9, 90.7],
        [90.8, 92.3, 92.5, 90.0, 94.3, 82.2, 90.9],
        [92.0, 93.9, 92.6, 94.5, 96.1, 84.2, 92.9],
        [88.2, 87.5, 86.9, 82.7, 97.7, 80.0, 88.1],
        [88.2, 87.5, 85.4, 82.3, 93.7, 89.5, 86.5],
        [92.3, 93.7, 92.2, 91.5, 96.0, 85.1, 93.5],
    ],
    ("srl", "base"): [
        [83.3, 78.9, 74.2, 71.0, 82.8, 80.2, 78.7],
        [80.3, 83.3, 76.5, 75.0, 86.5, 77.1, 78.8],
        [76.4, 76.6, 80.2, 73.8, 84.8, 72.8, 77.5],
        [79.2, 79.8, 79.5, 83.8, 88.3, 75.5, 81.1],
        [71.2, 67.4, 66.6, 64.7, 92.8, 72.6, 76.2],
        [73.8, 67.6, 64.5, 59.2, 79.0, 83.3, 71.3],
        [74.1, 71.7, 72.0, 71.4, 87.8, 76.3, 81.8],
    ],
    ("srl", "T"): [
        [83.9, 79.3, 74.8, 72.4, 84.4, 80.6, 79.8],
        [81.2, 83.5, 77.4, 75.7, 86.8, 78.0, 79.9],
        [77.3, 77.3, 80.6, 74.8, 87.2, 73.3, 78.7],
        [80.1, 80.0, 80.0, 84.4, 89.0, 76.5, 81.8],
        [72.1, 67.8, 68.0, 66.0, 93.0, 73.9, 77.2],
        [74.1, 67.8, 64.9, 60.2, 80.4, 83.6, 72.5],
        [74.4, 72.4, 72.8, 72.0, 88.8, 76.7, 82.4],
    ],
}

# Table 5's role benchmarks, by corpus, source and target.
_BENCHMARKS = {
    ("conll2005", "wsj", "wsj"): {"base": 87.7, "T": 87.9},
    ("conll2005", "wsj", "brown"): {"base": 78.3, "T": 79.5},
    ("conll2012", "all", "all"): {"base": 86.2, "T": 86.6},
}

# Tables 2 to 4: each source's mean over the targets, by the two conditions that a table compares.
# Tables 2 and 3 disagree on T for roles from tc; both are as printed.
SOURCE_MEANS = {
    ("chunk", "base", "T"): (
        [90.3, 91.0, 89.5, 91.8, 86.3, 86.7, 91.4],
        [90.8, 91.6, 90.4, 92.3, 87.3, 87.6, 92.0],
    ),
    ("srl", "base", "T"): (
        [78.4, 79.6, 77.4, 81.0, 73.1, 71.2, 76.4],
        [79.3, 80.4, 78.5, 81.7, 74.0, 71.9, 77.1],
    ),
    ("chunk", "CU", "T"): (
        [90.4, 91.1, 90.0, 92.1, 87.1, 87.1, 91.8],
        [90.8, 91.6, 90.4, 92.3, 87.3, 87.6, 92.0],
    ),
    ("srl", "CU", "T"): (
        [78.6, 79.8, 77.9, 81.1, 73.5, 71.3, 76.6],
        [79.3, 80.4, 78.5, 81.7, 74.0, 71.6, 77.1],
    ),
    ("chunk", "U", "U+T"): (
        [90.5, 91.3, 90.2, 92.1, 87.3, 87.2, 91.8],
        [91.0, 91.6, 90.6, 92.5, 87.7, 87.6, 92.2],
    ),
    ("srl", "U", "U+T"): (
        [79.0, 80.1, 78.3, 81.5, 73.6, 71.4, 76.8],
        [79.4, 80.6, 78.7, 81.9, 74.3, 72.0, 77.2],
    ),
}

# Table 1: thousands of sentences and of predicates in train, dev and test, as printed.
SIZES = {
    "bc": (11.8, 28.9, 2.1, 5.0, 2.0, 5.4),
    "bn": (10.6, 3.1, 1.2, 3.9, 1.2, 3.7),
    "mz": (6.9, 2.4, 0.6, 2.1, 0.7, 2.6),
    "nw": (34.9, 96.6, 5.8, 16.6, 1.8, 5.8),
    "pt": (21.5, 34.9, 1.7, 2.5, 1.2, 2.8),
    "tc": (12.8, 16.2, 1.6, 2.0, 1.3, 1.7),
    "wb": (16.9, 20.0, 2.3, 2.8, 0.9, 2.2),
}

# Table 5's other systems, on CoNLL-2000, CoNLL-2005's WSJ and Brown, and CoNLL-2012.
OTHER_SYSTEMS = {
    "Clark et al. (2018)": (97.0, None, None, None),
    "Peters et al. (2017)": (96.4, None, None, None),
    "Hashimoto et al. (2017)": (95.8, None, None, None),
    "Wang et al. (2019)": (None, 88.2, 79.3, 86.4),
    "Li et al. (2019)": (None, 87.7, 80.5, 86.0),
    "Ouchi et al. (2018)": (None, 87.6, 78.7, 86.2),
    "He et al. (2018)": (None, 87.4, 80.4, 85.5),
}


def licensed_f1(corpus: str, task: str, source: str, target: str, condition: str) -> float | None:
    """The paper's F1 for ``base`` or ``T`` on CoNLL-2005 or CoNLL-2012, if it gives one."""
    if corpus == "conll2012" and source in DOMAINS and target in DOMAINS:
        return _PAIRS[task, condition][DOMAINS.index(source)][DOMAINS.index(target)]
    return _BENCHMARKS.get((corpus, source, target), {}).get(condition) if task == "srl" else None
