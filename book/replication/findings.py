"""Each chapter's finding: fixed words, computed figures, and whether they agree."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from replication import claims, error_changes, far, foretelling, paper
from replication.beyond import contrasts
from replication.grid import grids
from replication.minutes import MINUTES, on_one_machine
from replication.study import MAIN, PLANNED, TASKS, counted
from tlm.report.display import Html, escape
from tlm.study.plan import UNCHANGED
from tlm.study.run import Run

_UNSUPPORTED = "These runs do not bear out the book's finding."
_SMALL_GAIN, _NEARLY_ALL = 1.0, 0.9
# The targets whose names say nothing before the word "text".
_TEXTS = {"emerging": "social media with rare names", "tweets": "tweets"}


@dataclass(frozen=True)
class Finding:
    """A ledger that does not support the `words` gets the `figures` alone."""

    words: str
    figures: str = far.NOT_RUN
    is_supported: bool = False

    @property
    def lead(self) -> str:
        return self.words if self.is_supported else _UNSUPPORTED

    @property
    def shown(self) -> Html:
        return Html(f'<p class="finding"><b>{escape(self.lead)}</b> {escape(self.figures)}</p>')


def from_to(values: pd.Series, form: str = "+z.1f") -> str:
    ends = dict.fromkeys(format(value, form) for value in (values.min(), values.max()))
    return " to ".join(ends).replace("-", "−")


def _worst_and_best(each: pd.DataFrame) -> list[Any]:
    return [each.loc[n] for n in (each["gain"].idxmin(), each["gain"].idxmax())]


def extremes(each: pd.DataFrame) -> str:
    """The least and the greatest gain among the rows of `far.by_target`."""

    def told(row: Any) -> str:
        text = _TEXTS.get(row["target"], f"{row['target']} text")
        return f"{row['gain']:+z.1f} ({row['task']} in {text}, {counted(row['seeds'], 'seed')})"

    return " to ".join(map(told, _worst_and_best(each))).replace("-", "−")


def _sure(rows: pd.DataFrame) -> str:
    above, alone = (rows["low"] > 0).sum(), (rows["seeds"] == 1).sum()
    told = f"The 95% interval lies above zero in {above or 'none'} of {len(rows)} settings"
    if not alone:
        return f"{told}."
    if alone == len(rows):
        return f"{told}. Each setting has only one seed."
    return f"{told}. Of the {len(rows)}, {alone} {'has' if alone == 1 else 'have'} only one seed."


def _tested(rows: Iterable[claims.Row]) -> pd.DataFrame:
    return pd.DataFrame(row for row in rows if row["seeds"])


def _across(runs: Sequence[Run]) -> pd.DataFrame:
    return contrasts(runs, [("base", "T")])


def whether_it_works(runs: Sequence[Run]) -> Finding:
    words, rows = "It works, but between similar kinds of text the gain is small.", _across(runs)
    if rows.empty:
        return Finding(words)
    printed = pd.concat(map(paper.by_pair, TASKS)).query("source != target")["gain"].mean()
    figures = (
        f"Over {counted(rows['pairs'].max(), 'pair')} of web domains it is {from_to(rows['gain'])} "
        f"F1, by task and model; the paper's is {printed:+.1f}. {_sure(rows)}"
    )
    is_small = rows["gain"].between(0, _SMALL_GAIN, "neither").all()
    return Finding(words, figures, is_small and (rows["low"] > 0).mean() > 0.5)


def when_it_pays(runs: Sequence[Run], points: pd.DataFrame) -> Finding:
    """`points` are from `far.distances`."""
    words = "It can pay well on unfamiliar text, but only labels can tell you where."
    matches = far.matched(runs, "base", "T")
    if (each := far.by_target(matches)).empty:
        return Finding(words)
    worst, best = _worst_and_best(each)
    verdicts = foretelling.judged(points, far.DISTANCES)
    timed = on_one_machine(run for match in matches for run in match)
    plain, adapted = timed.groupby("condition")[MINUTES].median()[["base", "T"]]
    is_foretold = bool(len(verdicts)) and (verdicts["low"] > 0).any()
    figures = (
        f"On {counted(each['target'].nunique(), 'far target')}, with {MAIN}, it runs from "
        f"{extremes(each)}. {'A' if is_foretold else 'No'} measure of distance foretells it. "
        f"Fine-tuning turns a run of about {plain:.0f} core-minutes into {adapted:.0f}."
    )
    is_uneven = best["low"] > _SMALL_GAIN and worst["low"] < 0
    return Finding(words, figures, is_uneven and bool(len(verdicts)) and not is_foretold)


def _worth_of_the_model(runs: Sequence[Run]) -> pd.Series:
    """For each task, base's F1 with DistilBERT less that with the BiLM, on the pairs of both."""
    worth = []
    for task in TASKS:
        small, large = (g for g in grids(runs, task, ("base", "T")) if g.setup in PLANNED)
        if pairs := [pair for pair in small.across if pair in large.cells]:
            worth.append(large.gains(pairs)["control F1"][0] - small.gains(pairs)["control F1"][0])
    return pd.Series(worth)


def what_matters_more(runs: Sequence[Run]) -> Finding:
    words, worth = "The choice of language model usually matters more.", _worth_of_the_model(runs)
    if worth.empty or (votes := contrasts(runs, [("base", "base-vote")])).empty:
        return Finding(words)
    figures = (
        "On the web domains, DistilBERT in place of our small model gives "
        f"{from_to(worth, '+.0f')} F1. Letting three task models vote gives "
        f"{from_to(votes['gain'])}."
    )
    return Finding(words, figures, worth.min() > _across(runs)["gain"].max())


def first_page(runs: Sequence[Run], points: pd.DataFrame) -> list[Finding]:
    return [whether_it_works(runs), when_it_pays(runs, points), what_matters_more(runs)]


def of_claims(judged: pd.DataFrame) -> Finding:
    words = "None of the paper's claims failed here, but most of our tests cannot tell either way."
    held, unclear, failed = (
        (judged["verdict"] == v).sum() for v in (claims.HELD, claims.UNCLEAR, claims.FAILED)
    )
    figures = (
        f"Of {held + unclear + failed} tests, {held} held, {failed} failed, and {unclear} cannot "
        "be told."
    )
    return Finding(words, figures, 0 < held < unclear and not failed)


def of_table_1(sizes: Sequence[dict[str, Any]]) -> Finding:
    words = "Our test sets are about as large as the paper's, and our training sets far smaller."
    frame = pd.DataFrame(sizes)
    (test, their_test), (train, their_train) = (
        (frame[frame["part"] == part]["sentences"], 1000 * paper.SIZES[f"{part} sentences"])
        for part in ("test", "train")
    )
    ranges = (from_to(part, ",.0f") for part in (test, their_test, train, their_train))
    figures = (
        "A domain has {} test sentences, where the paper has {}. It has {} training sentences, "
        "where the paper has {}."
    ).format(*ranges)
    are_alike = 2 / 3 < test.median() / their_test.median() < 3 / 2
    return Finding(words, figures, are_alike and 2 * train.max() < their_train.min())


def of_table_2(runs: Sequence[Run]) -> Finding:
    words = "T is ahead in nearly every pair, and by no more across domains than within one."
    found = [grid for task in TASKS for grid in grids(runs, task, ("base", "T"))]
    if (excess := _tested(map(claims.more_across, found))).empty:
        return Finding(words)
    is_ahead = pd.concat(g.gains(g.cells, mean_over=())["gain"] > 0 for g in found if g.cells)
    figures = (
        f"It leads in {is_ahead.sum()} of our {len(is_ahead)} cells. The gain across domains, less "
        f"that within one, is {from_to(excess['gain'])} F1. {_sure(excess)}"
    )
    return Finding(words, figures, is_ahead.mean() > _NEARLY_ALL and (excess["low"] <= 0).all())


def _beats(
    words: str, runs: Sequence[Run], claim: str, is_so: Callable[[pd.DataFrame], bool]
) -> Finding:
    if (rows := _tested(claims.over_control(claim, runs))).empty:
        return Finding(words)
    theirs = from_to(rows["the paper's gain"])
    figures = f"{claim} by {from_to(rows['gain'])} F1; in the paper, by {theirs}. {_sure(rows)}"
    return Finding(words, figures, is_so(rows))


def of_table_3(runs: Sequence[Run]) -> Finding:
    def is_so(rows: pd.DataFrame) -> bool:
        return bool((rows["gain"] > 0).all() and 0 < (rows["low"] > 0).sum() < len(rows))

    words = "The test text itself leads other text of its domain, but not surely in every setting."
    return _beats(words, runs, claims.OVER_CU, is_so)


def of_table_4(runs: Sequence[Run]) -> Finding:
    words = "The test text is worth adding even to other text of its domain."
    return _beats(words, runs, claims.OVER_U, lambda rows: bool((rows["low"] > 0).all()))


def of_table_5(gained: pd.DataFrame) -> Finding:
    """`gained` is from `benchmark_gains`."""
    words = "On the benchmarks, no gain can be told from zero."
    if gained.empty:
        return Finding(words)
    figures = f"T changes F1 by {from_to(gained['gain'])}. {_sure(gained)}"
    return Finding(words, figures, ((gained["low"] < 0) & (gained["high"] > 0)).all())


def of_errors(changed: pd.DataFrame) -> Finding:
    """`changed` is from `error_changes.changes`."""
    words = "Between the web's domains, fine-tuning mostly makes a head miss fewer spans."
    if changed.empty or (near := changed[changed["task"].str.endswith("near")]).empty:
        return Finding(words)
    means = near.pivot_table(error_changes.CHANGE, ["task", "LM"], "kind")
    others = means.drop(columns="missing")
    figures = (
        f"In every 1,000 gold spans, the missed ones change by {from_to(means['missing'])}, by "
        "task and model. No other kind of error moves by more than "
        f"{others.abs().max().max():.1f}."
    )
    return Finding(words, figures, (-means["missing"] > others.abs().max(axis=1)).all())


def of_tuning(tried: pd.DataFrame) -> Finding:
    """`tried` has the rows of `trial_table`, with a column ``LM``."""
    words = "No setting of fine-tuning beats the defaults by more than the noise."
    if tried.empty or (defaults := tried[tried["change"] == UNCHANGED]).empty:
        return Finding(words)
    changes = tried[tried["change"] != UNCHANGED].merge(
        defaults, on=["LM", "task"], suffixes=("", " by default")
    )
    figures = (
        f"The defaults gain {from_to(defaults['gain'])} F1. Of {counted(len(changes), 'trial')} of "
        f"other settings, the best adds {(changes['gain'] - changes['gain by default']).max():.1f}."
    )
    return Finding(words, figures, (changes["gain"] < changes["high by default"]).all())


def of_beyond(runs: Sequence[Run]) -> Finding:
    words = "A vote of three heads gains more than transduction does, and one can have both."
    votes, adapted = (
        contrasts(runs, [c]) for c in [("base", "base-vote"), ("base-vote", "T-self")]
    )
    if votes.empty or adapted.empty:
        return Finding(words)
    figures = (
        f"The vote gives {from_to(votes['gain'])} F1. Fine-tuning and self-training then add "
        f"{from_to(adapted['gain'])}. {_sure(adapted)}"
    )
    both = votes.merge(adapted, on=["task", "LM"], suffixes=(" of the vote", ""))
    is_so = (both["gain of the vote"] > both["gain"]) & (both["low"] > 0)
    return Finding(words, figures, is_so.all())
