"""The factorised scores, losses and decoders against the paper's equations, span by span."""

import tracemalloc

import numpy as np
import pytest
import torch
from support import all_spans, random_vectors

from tlm.corpus.sentence import Query, Span
from tlm.lm.device import seeded
from tlm.tasks.chunker import Chunker, log_normalisers
from tlm.tasks.committee import Committee
from tlm.tasks.predicate_tagger import PredicateTagger
from tlm.tasks.role_labeller import RoleLabeller
from tlm.tasks.settings import HeadSettings

SMALL = HeadSettings(hidden=5, mark_width=3)
ROLES = ["ARG0", "ARG1", "ARGM-TMP", "C-ARG1"]
LENGTHS = [6, 1, 4]


def make(kind, labels, seed=0, settings=SMALL):
    with seeded(seed):
        head = kind(labels, (3, 6), settings).eval()
        for parameter in head.parameters():
            parameter.data += 0.3 * torch.randn_like(parameter)
    return head


def literal_scores(head, vectors, query):
    """W[r] · [h_i + h_j; h_i - h_j] for each span, with the sentence alone in its batch."""
    h = head.encode(vectors, [query])[0][0]
    return {
        (i, j): head.scores.weight @ torch.cat([h[i] + h[j], h[i] - h[j]])
        for i, j in all_spans(len(h))
    }


def assert_same_loss(head, fast, literal):
    torch.testing.assert_close(fast, literal, rtol=1e-4, atol=1e-4)
    gradients = (torch.autograd.grad(loss, list(head.parameters())) for loss in (fast, literal))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_the_chunk_loss_is_a_softmax_over_labels_for_every_span(seed):
    head, vectors = make(Chunker, ["NP", "VP"], seed), random_vectors(LENGTHS, seed)
    batch = [Query(0), Query(1), Query(2)]
    gold = [(Span(0, 1, "NP"), Span(2, 2, "VP"), Span(3, 5, "NP")), (Span(0, 0, "VP"),), ()]
    literal = 0
    for query, spans in zip(batch, gold, strict=True):
        answers = {(i, j): head.labels.index(label) for i, j, label in spans}
        for span, scores in literal_scores(head, vectors, query).items():
            literal -= scores.log_softmax(0)[answers.get(span, -1)]
    assert_same_loss(head, head.loss(vectors, batch, gold), literal)


@pytest.mark.parametrize("seed", range(3))
def test_the_role_loss_is_a_softmax_over_spans_for_every_role(seed):
    head, vectors = make(RoleLabeller, ROLES, seed), random_vectors(LENGTHS, seed)
    batch = [Query(0, 2), Query(0, 0), Query(1, 0), Query(2, 3)]
    twice = (Span(0, 1, "ARG0"), Span(3, 3, "ARGM-TMP"), Span(4, 5, "ARGM-TMP"))
    gold = [twice, (Span(1, 5, "ARG1"),), (), (Span(0, 2, "C-ARG1"),)]
    literal = 0
    for query, spans in zip(batch, gold, strict=True):
        scores = literal_scores(head, vectors, query)
        by_span = dict(zip(scores, torch.stack(list(scores.values())).log_softmax(0), strict=True))
        for r, role in enumerate(ROLES):
            answers = [(i, j) for i, j, label in spans if label == role]
            literal -= sum(by_span[span][r] for span in answers or [(query.predicate,) * 2])
    assert_same_loss(head, head.loss(vectors, batch, gold), literal)


def test_chunk_normalisers_survive_extreme_scores():
    with seeded(0):
        starts, ends = 60 * torch.randn(2, 2, 7, 4)
    expected = (starts[:, :, None] + ends[:, None]).logsumexp(-1)
    torch.testing.assert_close(log_normalisers(starts, ends), expected, rtol=1e-5, atol=1e-4)


def every_chunking(length, labels, start=0):
    if start >= length:
        yield ()
        return
    yield from every_chunking(length, labels, start + 1)
    for end in range(start, length):
        for rest in every_chunking(length, labels, end + 1):
            yield from ((Span(start, end, label), *rest) for label in labels)


@pytest.mark.parametrize("seed", range(40))
def test_chunk_decoding_finds_the_likeliest_chunking(seed):
    head, length = make(Chunker, ["NP", "VP"]), 1 + seed % 6
    starts, ends = np.random.default_rng(seed).normal(size=(2, length, 3))
    log_p = torch.tensor(starts[:, None] + ends[None]).log_softmax(-1).numpy()

    def likelihood(chunks):
        answers = {(i, j): head.labels.index(label) for i, j, label in chunks}
        return sum(log_p[i, j, answers.get((i, j), -1)] for i, j in all_spans(length))

    best = max(every_chunking(length, head.labels), key=likelihood)
    assert head.decode(starts, ends, Query(0)) == best


@pytest.mark.parametrize("seed", range(60))
def test_role_decoding_is_the_greedy_search_over_all_spans(seed):
    head, random, length = make(RoleLabeller, ROLES), np.random.default_rng(seed), 1 + seed % 10
    (starts, ends), p = random.normal(size=(2, length, 4)), int(random.integers(length))
    if seed >= 40:
        # Among equal scores, the first span wins.
        starts, ends = starts.round(), ends.round()
    candidates = [
        (starts[i, r] + ends[j, r], Span(i, j, role))
        for i, j in all_spans(length)
        for r, role in enumerate(ROLES)
        if not i <= p <= j and starts[i, r] + ends[j, r] > starts[p, r] + ends[p, r]
    ]
    chosen = []
    for _, span in sorted(candidates, key=lambda candidate: -candidate[0]):
        overlaps = any(span.start <= other.end and other.start <= span.end for other in chosen)
        repeats = span.label in ("ARG0", "ARG1") and span.label in [c.label for c in chosen]
        if not overlaps and not repeats:
            chosen.append(span)
    assert head.decode(starts, ends, Query(0, p)) == tuple(sorted(chosen))


@pytest.mark.parametrize("kind", [Chunker, RoleLabeller, PredicateTagger])
def test_decoding_the_longest_sentence_takes_memory_for_its_words_and_not_its_spans(kind):
    head = make(kind, ROLES)
    starts, ends = np.random.default_rng(0).normal(size=(2, 1000, 4 + head.extra_labels))
    starts[500] -= 9
    tracemalloc.start()
    spans = head.decode(starts, ends, Query(0, 500))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(spans) > 2
    assert peak < 20 * starts.nbytes


@pytest.mark.parametrize("layers", [1, 2, 3, 4])
def test_the_lstms_alternate_in_direction(layers):
    head, vectors = (
        make(Chunker, ["NP"], settings=SMALL.changed(layers=layers)),
        random_vectors([5, 8]),
    )
    mix = head.mix.scale * head.mix.logits.softmax(0)
    states = (torch.from_numpy(vectors[0]).float() * mix[:, None]).sum(1)
    for n, (lstm, join) in enumerate(zip(head.lstm.lstms, head.lstm.joins, strict=True)):
        read = lstm(states.flip(0))[0].flip(0) if n % 2 else lstm(states)[0]
        states = join(torch.cat([states, read], dim=-1)).relu()
    torch.testing.assert_close(head.encode(vectors, [Query(0), Query(1)])[0][0, :5], states)


def test_predictions_do_not_depend_on_the_batch_and_skip_empty_sentences():
    head, vectors = make(RoleLabeller, ROLES), random_vectors([9, 0, 4, 30])
    asked = [Query(0, 0), Query(1, 0), Query(0, 5), Query(2, 3), Query(3, 7)]
    together = head.predict(vectors, asked)
    assert together == [head.predict(vectors, [query])[0] for query in asked]
    assert together[1] == ()
    assert together[0] != together[2]


def test_the_taggers_loss_is_a_logistic_regression_for_every_word():
    head, vectors = make(PredicateTagger, ["V"]), random_vectors(LENGTHS)
    batch, marked = [Query(0), Query(1), Query(2)], [(0, 4), (), (3,)]
    literal, expected = 0, []
    for query, own in zip(batch, marked, strict=True):
        odds = {i: s[0] for (i, j), s in literal_scores(head, vectors, query).items() if i == j}
        literal -= sum((s if i in own else -s).sigmoid().log() for i, s in odds.items())
        expected.append(tuple(Span(i, i, "V") for i, s in odds.items() if s > 0))
    gold = [tuple(Span(i, i, "V") for i in own) for own in marked]
    assert_same_loss(head, head.loss(vectors, batch, gold), literal)
    assert head.predict(vectors, batch) == expected


@pytest.mark.parametrize("kind", [Chunker, RoleLabeller, PredicateTagger])
@pytest.mark.parametrize("size", [1, 3])
@torch.no_grad()
def test_a_confidence_is_the_softmax_of_the_committees_mean_scores(kind, size):
    labels = ["V"] if kind is PredicateTagger else ROLES
    heads, vectors = [make(kind, labels, seed) for seed in range(size)], random_vectors([9] * 8)
    asked = [Query(n, n if kind is RoleLabeller else None) for n in range(8)]
    answers = Committee(heads).answers(vectors, asked)
    assert any(answer.spans for answer in answers)
    for query, answer in zip(asked, answers, strict=True):
        each = [literal_scores(head, vectors, query) for head in heads]
        mean = torch.stack([sum(own[span] for own in each) / size for span in all_spans(9)])
        for span, confidence in zip(answer.spans, answer.confidences, strict=True):
            # A role's rivals neither start nor end within another span of that role.
            twins = [one for one in answer.spans if one.label == span.label and one != span]
            gone = {n for i, j, _ in twins for n in range(i, j + 1)}
            is_out = torch.tensor([bool({i, j} & gone) for i, j in all_spans(9)])
            of_roles = mean.masked_fill(is_out[:, None], -torch.inf).softmax(0)
            shares = {Chunker: mean.softmax(1), RoleLabeller: of_roles}.get(kind, mean.sigmoid())
            share = shares[all_spans(9).index(span[:2]), labels.index(span.label)]
            assert confidence == pytest.approx(share.item(), abs=1e-4)


def test_a_committee_trusts_only_what_enough_heads_say_surely_enough():
    one, other = (make(Chunker, ROLES, seed) for seed in range(2))
    vectors, asked = random_vectors([1, 2, 3] * 9), [Query(n) for n in range(27)]
    committee = Committee([one, one, other])
    answers = dict(zip(asked, committee.answers(vectors, asked), strict=True))
    alone = zip(asked, one.predict(vectors, asked), other.predict(vectors, asked), strict=True)
    unanimous = {
        query: spans for query, spans, own in alone if spans == own == answers[query].spans
    }
    assert committee.trusted(vectors, asked, 1, 0) == unanimous
    assert len(unanimous) < len(committee.trusted(vectors, asked, 0.5, 0)) < len(asked)
    bar = np.median([min(answer.confidences) for answer in answers.values() if answer.spans])
    sure = {query for query, answer in answers.items() if all(c >= bar for c in answer.confidences)}
    assert committee.trusted(vectors, asked, 0, bar).keys() == sure != set(asked)


@pytest.mark.parametrize("kind", [Chunker, RoleLabeller, PredicateTagger])
def test_a_bonus_raises_every_spans_odds_against_there_being_none(kind):
    head, vectors, query = make(kind, ROLES), random_vectors(LENGTHS, 0), Query(0, 2)

    def log_odds():
        ((_, starts, ends),) = head.span_scores(vectors, [query])
        scores = (starts[:, None] + ends)[[0, 0, 3, 4], [0, 1, 5, 4]]
        none = {Chunker: scores[:, 4:], RoleLabeller: starts[2] + ends[2]}.get(kind, 0)
        return scores[:, :4] - none

    before, head.bonus = log_odds(), 1.5
    np.testing.assert_allclose(log_odds() - before, 1.5, atol=1e-5)
