"""From runs to gains: which runs may be compared, and by how much they differ."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tlm.evaluation.significance import Term, holm, sum_intervals, sum_tests
from tlm.study.run import IDENTITY, Run

BOTH_DOMAINS = ("source", "target")
NAMES = (*(name for name in IDENTITY if name != "seed"), "variant")
_CONTROL = ["control", "control variant", "control settings"]
_FIGURES = ["pairs", "seeds", "control F1", "F1", "gain", "low", "high", "by seed", "unlike"]


class Match(NamedTuple):
    """Two runs that differ in nothing but what is compared."""

    control: Run
    run: Run


# What one gain is the mean of: matches by source and target, and then by seed.
Cells = dict[tuple[str, str], dict[int, Match]]


def _frozen(run: Run) -> str:
    return repr(sorted(run.settings.items()))


def _matches(
    runs: Iterable[Run], among: Iterable[Run], is_control: Callable[[Run, Run], bool]
) -> list[Match]:
    """Whatever is compared, both runs have the same task, data, pre-trained weights and seed."""

    def place(run: Run) -> tuple[Any, ...]:
        names = run.corpus, run.split, run.source, run.target, run.task, run.lm
        return *names, run.lm_fingerprint, run.seed

    candidates, found = defaultdict(list), []
    for other in among:
        candidates[place(other)].append(other)
    for run in sorted(runs, key=place):
        fitting = [c for c in candidates[place(run)] if is_control(c, run) and c.has_same_data(run)]
        # One control may be on record under several names. The run's own name stands.
        fitting.sort(key=lambda c: (c.variant == run.variant, c.profile == run.profile))
        found += [Match(control, run) for control in {_frozen(c): c for c in fitting}.values()]
    return found


def paired(
    runs: Iterable[Run],
    control: str | None = None,
    condition: str | None = None,
    *,
    among: Iterable[Run] | None = None,
    ignoring: Collection[str] = (),
) -> list[Match]:
    """Each run, or each of `condition`, with a run of `control`, or else of its own control.

    Controls come from `among`, or else from `runs`. Every setting that both runs used is equal,
    but for those named in `ignoring`.
    """

    def is_control(other: Run, run: Run) -> bool:
        is_named = other.condition == (control or run.control) != run.condition
        return is_named and all(name in ignoring for name in run.differences(other))

    runs = list(runs)
    chosen = (run for run in runs if condition in (None, run.condition))
    return _matches(chosen, runs if among is None else among, is_control)


def paired_variants(runs: Iterable[Run], control: str, among: Iterable[Run]) -> list[Match]:
    """Each run with that of the variant `control`, or of its unchanged profile if that is empty."""

    def is_control(other: Run, run: Run) -> bool:
        is_unchanged = other.profile == run.profile.removesuffix("-custom")
        is_named = other.variant == control and bool(control or is_unchanged)
        is_another = (other.variant, other.profile) != (run.variant, run.profile)
        return is_named and is_another and other.condition == run.condition

    return _matches(runs, among, is_control)


def grouped(matches: Iterable[Match], mean_over: Collection[str] = ()) -> list[Cells]:
    """The matches that may share a mean: they differ in seed and in `mean_over` alone."""
    groups: dict[tuple[Any, ...], list[Cells]] = defaultdict(list)
    for match in matches:
        control, run = match
        names = [getattr(run, name) for name in NAMES if name not in mean_over]
        key = *names, run.lm_fingerprint, _frozen(run), control.condition, _frozen(control)
        pair = run.source, run.target
        for cells in groups[key]:
            others = (other.run for other in cells.get(pair, {}).values())
            if all(other.seed != run.seed and other.has_same_data(run) for other in others):
                break
        else:
            groups[key].append(cells := {})
        cells.setdefault(pair, {})[run.seed] = match
    return [cells for alike in groups.values() for cells in alike]


def shared_seeds(cells: Collection[Mapping[int, Match]]) -> list[int]:
    return sorted(set.intersection(*map(set, cells))) if cells else []


def gains(
    matches: Sequence[Match],
    mean_over: Collection[str] = (),
    *,
    is_subtracted: Callable[[Run], bool] = lambda _: False,
    level: float = 0.95,
    with_p: bool = True,
) -> pd.DataFrame:
    """A row for each group of `matches`: both sides' mean F1, the gain, its interval and p.

    `mean_over` names ``source``, ``target`` or both; such a mean has the seeds that all its pairs
    of domains have. The mean of the pairs that are `is_subtracted` is taken from that of the rest.
    ``p`` is the permutation test's, and ``Holm p`` corrects it for the number of rows.
    ``unlike`` counts the matches whose two runs were not trained on one kind of machine.
    """
    apart, rows, sums = distinctions([run for match in matches for run in match], NAMES), [], []
    for cells in grouped(matches, mean_over):
        if not (seeds := shared_seeds(cells.values())):
            continue
        # Sorted, so that the same matches in any order get the same random draws.
        table = [[cells[pair][seed] for seed in seeds] for pair in sorted(cells)]
        signs = [-1 if is_subtracted(row[0].run) else 1 for row in table]
        weights = [sign / signs.count(sign) for sign in signs]
        sums.append([_term(row, weight) for row, weight in zip(table, weights, strict=True)])
        f1 = np.array([[[run.f1 for run in match] for match in row] for row in table])
        before, after = np.tensordot(weights, f1, 1).T
        figures = {"control F1": before.mean(), "F1": after.mean(), "pairs": len(table)}
        figures["unlike"] = _unlike([match for row in table for match in row])
        rows.append(_names(table[0][0], apart) | figures | {"by seed": (after - before).tolist()})
    for row, interval in zip(rows, sum_intervals(sums, level), strict=True):
        row.update(interval._asdict())
    names = [name for name in NAMES if name not in mean_over]
    frame = pd.DataFrame(rows, columns=[*names, "settings", *_CONTROL, *_FIGURES])
    if with_p:
        frame["p"] = sum_tests(sums)
        frame["Holm p"] = holm(frame["p"].tolist())
    return frame


def _unlike(matches: Sequence[Match]) -> str:
    """Such as ``hardware in 2 of 5``. Rounding differs there, so the runs share less luck."""
    counts = Counter(
        name
        for control, run in matches
        for name, own in run.machines.items()
        if own != control.machines[name]
    )
    return ", ".join(f"{name} in {n} of {len(matches)}" for name, n in sorted(counts.items()))


def _term(by_seed: Sequence[Match], weight: float) -> Term:
    # NumPy reads a flat stream much faster than a list of named tuples.
    rows = (row for match in by_seed for run in match for row in run.counts)
    counts = np.fromiter(itertools.chain.from_iterable(rows), np.float32)
    first, second = counts.reshape(len(by_seed), 2, -1, 3).swapaxes(0, 1)
    # A run that did not know the documents has none, or one for each sentence.
    known = (run.documents for match in by_seed for run in match if run.documents)
    documents = min(known, key=len, default=[])
    return Term(first, second, by_seed[0].run.target, weight, documents)


def _names(match: Match, apart: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    control, run = match
    changed = sorted(run.differences(control))
    own, theirs = ({**apart[r.key], **{n: r.settings[n] for n in changed}} for r in (run, control))
    theirs = {name: value for name, value in theirs.items() if (name, value) not in own.items()}
    variant = control.variant if control.condition == run.condition else ""
    about_control = zip(_CONTROL, [control.condition, variant, as_written(theirs)], strict=True)
    return {
        **run.identity,
        "variant": run.variant,
        "settings": as_written(own),
        **dict(about_control),
    }


def distinctions(runs: Iterable[Run], shown: Collection[str]) -> dict[str, dict[str, Any]]:
    """Under each run's key, what sets it apart from those whose names in `shown` are the same.

    That is its other names, its settings, its pre-trained ``weights``, and its version of the
    ``data``. The condition and the seed neither join runs nor part them.
    """
    names = [name for name in NAMES if name != "condition"]
    groups: dict[tuple[Any, ...], dict[str, Run]] = defaultdict(dict)
    for run in runs:
        groups[tuple(getattr(run, name) for name in names if name in shown)][run.key] = run
    found = {}
    for group in groups.values():
        versions: list[Run] = []
        facts, values = {}, defaultdict(set)
        for key, run in group.items():
            same = (n for n, other in enumerate(versions) if other.has_same_data(run))
            if (version := next(same, len(versions))) == len(versions):
                versions.append(run)
            facts[key] = {name: getattr(run, name) for name in names} | run.settings
            facts[key] |= {"weights": run.lm_fingerprint[:8], "data": version + 1}
            for name, value in facts[key].items():
                values[name].add(repr(value))
        for key, own in facts.items():
            found[key] = {name: value for name, value in own.items() if len(values[name]) > 1}
    return found


def as_written(settings: Mapping[str, Any]) -> str:
    def written(value: Any) -> str:
        return "none" if value in (None, "") else f"{value:g}" if type(value) is float else value

    return ", ".join(f"{name} = {written(value)}" for name, value in settings.items())


def readable(gained: pd.DataFrame) -> pd.DataFrame:
    """A table that has ``low`` and ``high``, with the interval in one column."""
    if gained.empty:
        return gained
    spans = [
        f"{low:+.2f} to {high:+.2f}" for low, high in zip(gained.low, gained.high, strict=True)
    ]
    return gained.assign(low=spans).rename(columns={"low": "95% interval"}).drop(columns="high")


def by_condition(gained: pd.DataFrame, control: str, condition: str) -> pd.DataFrame:
    """The figures of `gains` that compare two conditions, with each F1 under its condition."""
    figures = gained.loc[:, "seeds":]  # type: ignore[misc]
    return figures.rename(columns={"control F1": control, "F1": condition})


def verdict(gained: pd.DataFrame) -> str:
    """What a table from `gains` shows, in words that follow its figures."""
    if gained.empty:
        return "There is no pair of runs to compare."
    above, below = int((gained.low > 0).sum()), int((gained.high < 0).sum())
    words = (
        f"The gain is positive in {int((gained.gain > 0).sum())} of {len(gained)} comparisons. "
        f"Its 95% interval lies above zero in {above}, below zero in {below}, "
        f"and includes zero in {len(gained) - above - below}."
    )
    if (gained.seeds == 1).any():
        words += " With one seed, an interval covers the test text but not training's noise."
    if "unlike" in gained and (unlike := int((gained.unlike != "").sum())):
        words += f" In {unlike}, some paired runs differ in hardware or precision."
    return words
