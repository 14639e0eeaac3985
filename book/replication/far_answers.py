"""What each section of the chapter on far domains finds, with the main model."""

from collections.abc import Sequence

import pandas as pd

from replication import far
from replication.findings import Finding, extremes, from_to
from replication.study import MAIN, SMALL, in_a_row
from tlm.study.run import Run

_WITH_INTERVAL = "{gain:+z.1f} F1 for {task} ({low:+z.1f} to {high:+z.1f}, over {basis})"


def _each(means: pd.DataFrame, form: str = _WITH_INTERVAL) -> str:
    """The rows of `far.by_task`, as a list within a sentence."""
    rows = means.to_dict("records")
    return in_a_row(form.format(**row, basis=far.basis(row)).replace("-", "−") for row in rows)


def _caution(means: pd.DataFrame) -> str:
    doubts = {
        " One seed is no verdict.": means["seeds"] == 1,
        " Some of the compared runs differ in hardware or precision.": means["unlike"] != "",
    }
    return "".join(words for words, holds in doubts.items() if holds.any())


def which_task(runs: Sequence[Run]) -> Finding:
    words = f"With {MAIN}, entities gain several points on average, and chunks and roles about one."
    if (means := far.by_task(far.matched(runs, "base", "T"))).empty:
        return Finding(words)
    gains = means.set_index("task")["gain"].round().reindex(["entities", "chunks", "roles"])
    is_so = gains["entities"] >= 3 and (gains.drop("entities") == 1).all()
    figures = f"T gains {_each(means)}.{_caution(means)}"
    if len(own := far.by_task(far.matched(runs, "base", "T", SMALL))):
        figures += f" With the BiLM, it gains {_each(own)}.{_caution(own)}"
    return Finding(words, figures, is_so)


def calibration(runs: Sequence[Run]) -> Finding:
    words = "No: a threshold from the source does not replace fine-tuning."
    left, alone = (
        far.by_task(far.matched(runs, *contrast))
        for contrast in [("base-threshold", "T-threshold"), ("base", "base-threshold")]
    )
    if left.empty or alone.empty:
        return Finding(words)
    figures = (
        f"With {MAIN}, a threshold alone changes F1 by {from_to(alone['gain'])}. When both sides "
        f"have one, T still gains {_each(left)}.{_caution(left)}"
    )
    both = left.merge(alone, on="task", suffixes=("", " alone"))
    return Finding(words, figures, (both["gain"] > both["gain alone"].clip(lower=0)).all())


def swap(runs: Sequence[Run]) -> Finding:
    words = "A swap is a gamble: it helps some targets and harms others."
    if (each := far.by_target(far.matched(runs, "base", "T-swap"))).empty:
        return Finding(words)
    helped, harmed = (each["low"] > 0).sum(), (each["high"] < 0).sum()
    figures = (
        f"With {MAIN}, its gain runs from {extremes(each)}. The 95% interval lies above zero "
        f"in {helped} of {len(each)} cases, and below zero in {harmed}.{_caution(each)}"
    )
    return Finding(words, figures, helped > 0 and harmed > 0)


def spare_text(runs: Sequence[Run]) -> str:
    forms = {
        ("CU", "T"): "Over as much spare text, the test text gains {}.",
        ("T", "U+T"): "Adding all the spare text to the test text gains {}.",
    }
    told, found = [], []
    for contrast, form in forms.items():
        if matches := far.matched(runs, *contrast):
            found.append(far.by_task(matches))
            told.append(form.format(_each(found[-1])))
            if len(each := far.by_target(matches)) > 1:
                told.append(f"By target, that runs from {extremes(each)}.")
    return " ".join(told) + _caution(pd.concat(found)) if told else ""


def recipe(runs: Sequence[Run]) -> str:
    means = far.by_task(far.matched(runs, "base-vote", "T-self", MAIN._replace(profile="recipe")))
    if means.empty:
        return far.against_aim(means)
    shares = means.assign(share=means["gain"] / (100 - means["control F1"]))
    return (
        f"The recipe gains {_each(means)}.{_caution(means)} {far.against_aim(means)} "
        "The tasks leave unequal room: of what the control lacks of 100 F1, the recipe makes up "
        f"{_each(shares, '{share:z.0%} for {task}')}."
    )


def trained_encoder(runs: Sequence[Run]) -> Finding:
    words = "We see no gain once the encoder is trained, but these runs cannot rule one out."
    if (means := far.by_task(far.frozen_and_trained(runs))).empty:
        return Finding(words)
    is_frozen = means["LM"] == str(MAIN)
    frozen, trained = means[is_frozen], means[~is_frozen]
    figures = (
        f"With a trained encoder, T gains {_each(trained)}. With a frozen one, on the same pairs "
        f"and seeds, it gains {_each(frozen, '{gain:+z.1f} for {task}')}.{_caution(means)}"
    )
    is_unsure = (trained["low"] < 0) & (trained["high"] > 0)
    return Finding(words, figures, (is_unsure & (trained["gain"].round() == 0)).all())
