"""Confidences, against brute force and against spans whose chance of being right is known."""

import itertools

import numpy as np
import pytest
from scipy.special import expit, logit

from tlm.corpus.sentence import Span
from tlm.tasks.calibration import Answer, Calibration
from tlm.tasks.role_labeller import RoleLabeller
from tlm.tasks.settings import HeadSettings


def test_a_role_that_occurs_twice_is_judged_without_its_twin():
    head = RoleLabeller(["ARG0", "ARGM-TMP"], (1, 4), HeadSettings(hidden=4, layers=1))
    starts, ends = np.random.default_rng(0).normal(size=(2, 8, 2))
    spans = Span(0, 1, "ARGM-TMP"), Span(2, 2, "ARG0"), Span(5, 6, "ARGM-TMP")

    def brute_force(span, gone):
        role, left = head.labels.index(span.label), sorted(set(range(8)) - gone)
        pairs = itertools.combinations_with_replacement(left, 2)
        weights = {(i, j): np.exp(starts[i, role] + ends[j, role]) for i, j in pairs}
        return weights[span.start, span.end] / sum(weights.values())

    expected = [*map(brute_force, spans, [{5, 6}, set(), {0, 1}])]
    assert head.probabilities(starts, ends, spans) == pytest.approx(expected)


def test_calibration_finds_the_true_line_for_single_and_repeated_labels():
    random, answers, gold = np.random.default_rng(0), [], []
    spans = Span(0, 0, "A"), Span(1, 1, "B"), Span(2, 2, "B")
    for odds in random.normal(1, 2, (4000, 3)):
        chances = expit(odds * [0.5, 0.8, 0.8] + [-0.4, 0.6, 0.6])
        answers.append(Answer(spans, tuple(expit(odds))))
        gold.append(tuple(itertools.compress(spans, random.random(3) < chances)))
    line = Calibration.fit(answers, gold)
    assert line == pytest.approx((0.5, -0.4, 0.3, 1.0), abs=0.1)
    found = line.applied_to(Answer(spans, (0.5, 0.5, 0.5)))
    assert logit(found.confidences) == pytest.approx([-0.4, 0.6, 0.6], abs=0.1)


def test_it_stays_finite_when_every_span_is_right_and_leaves_no_spans_alone():
    spans = (Span(0, 0, "A"),)
    line = Calibration.fit([Answer(spans, (1.0,)), Answer()], [spans, ()])
    assert 0.5 < line.applied_to(Answer(spans, (0.9,))).confidences[0] < 1
    assert line.applied_to(Answer()) == Answer()
