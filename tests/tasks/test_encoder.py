"""A head that trains its own copy of the language model."""

import copy
import itertools
import json

import numpy as np
import pytest
import torch

from tlm.corpus.sentence import Query, Sentence, Span, gold_spans, queries, text_of
from tlm.errors import InputError, TlmError
from tlm.lm.low_rank import LowRank, LowRankLM
from tlm.lm.vectors import LiveVectors, Vectors
from tlm.tasks.checkpoint import load_head, save_head
from tlm.tasks.committee import Committee
from tlm.tasks.settings import Continuation, HeadSettings
from tlm.tasks.train import Examples, Reading, continue_head, train_head

SENTENCES = [
    Sentence(tuple(text.split()), layers={"entity": tuple(Span(*span) for span in spans)})
    for text, *spans in [
        ("Ann kept a cat", (0, 0, "PER")),
        ("the man saw Rome", (3, 3, "LOC")),
        ("Bob Lee left Oslo .", (0, 1, "PER"), (3, 3, "LOC")),
        ("the cat left",),
    ]
]
TEXT, ASKED, GOLD = (
    text_of(SENTENCES),
    queries(SENTENCES, "entity"),
    gold_spans(SENTENCES, "entity"),
)
FROZEN = HeadSettings(hidden=16, layers=1, vector_dropout=0, learning_rate=0.02, batch=2, epochs=2)
TRAINED = FROZEN.changed(encoder_rate=0.003)


def trained(vectors, settings=TRAINED, dev_f1=None, device="cpu", reading=None):
    rising = itertools.count()
    dev_f1 = dev_f1 or (lambda _: next(rising))
    return train_head("entity", SENTENCES, vectors, dev_f1, settings, 0, device, reading)[0]


def scores(head, vectors):
    return np.concatenate([starts for _, starts, _ in head.span_scores(vectors, ASKED)])


def furthest(one, other):
    pairs = zip(one.parameters(), other.parameters(), strict=True)
    return max((a - b).abs().max().item() for a, b in pairs)


def test_the_encoder_learns_what_a_head_that_barely_moves_cannot(any_lm):
    live, before = LiveVectors(any_lm, TEXT), copy.deepcopy(any_lm)
    stiff = FROZEN.changed(hidden=64, learning_rate=1e-9, batch=4, epochs=60, lstm_dropout=0)

    def loss(head):
        return head.loss(live, ASKED, GOLD).item()

    assert loss(trained(live, stiff.changed(encoder_rate=0.02))) < 0.6 * loss(trained(live, stiff))
    assert furthest(any_lm, before) == 0


def test_entities_are_learnt_saved_and_read_by_the_heads_own_encoder(any_lm, tmp_path):
    head = trained(LiveVectors(any_lm, TEXT), TRAINED.changed(epochs=50))
    expected = scores(head, LiveVectors(any_lm, TEXT))
    save_head(head, tmp_path / "head")
    assert json.loads((tmp_path / "head" / "head.json").read_text())["format"] == 3
    loaded = load_head(tmp_path / "head")
    for weights in any_lm.parameters():
        weights.data.zero_()
    live = LiveVectors(any_lm, [*TEXT, ()])
    np.testing.assert_array_equal(scores(loaded, live), expected)
    answers = Committee([loaded, head]).answers(live, [*ASKED, Query(len(TEXT))])
    assert (loaded.task, [answer.spans for answer in answers]) == ("entity", [*GOLD, ()])


def test_a_frozen_head_is_the_same_on_live_and_stored_vectors_and_keeps_format_1(bilm, tmp_path):
    live, stored = (
        trained(LiveVectors(bilm, TEXT), FROZEN),
        trained(Vectors.compute(bilm, TEXT), FROZEN),
    )
    assert (live.encoder, furthest(live, stored)) == (None, 0)
    save_head(live, tmp_path / "head")
    description = json.loads((tmp_path / "head" / "head.json").read_text())
    assert description["format"] == 1
    assert not {"encoder_rate", "lm_loss"} & (description["settings"] | FROZEN.for_key()).keys()


def test_the_encoder_is_that_of_the_best_epoch(bilm):
    seen = []

    def peaks_at_the_second(head):
        seen.append(copy.deepcopy(head.encoder))
        return [10, 30, 20][len(seen) - 1]

    head = trained(LiveVectors(bilm, TEXT), TRAINED.changed(epochs=3), peaks_at_the_second)
    assert furthest(head.encoder, seen[1]) == 0 < furthest(head.encoder, seen[2])


def test_the_encoder_takes_steps_of_its_own_rate_with_no_l2(masked):
    one_step = TRAINED.changed(epochs=1, batch=4, l2=1.0)
    encoder = trained(LiveVectors(masked, TEXT), one_step).encoder
    # Adam's first step is its rate, whatever the gradient's size.
    assert furthest(encoder, masked) == pytest.approx(TRAINED.encoder_rate, rel=1e-3)
    (unused,) = masked.windows.pieces_of("!")
    assert torch.equal(
        *(m.network.get_input_embeddings().weight[unused] for m in (encoder, masked))
    )


@pytest.mark.parametrize("first", [FROZEN, TRAINED])
def test_continuing_trains_the_encoder_at_its_share_of_the_rate(any_lm, first):
    live = LiveVectors(any_lm, TEXT)
    head = trained(live, first)
    before = copy.deepcopy(head.encoder or any_lm)
    schedule = Continuation(epochs=1, rate=0.1).schedule(TRAINED.changed(batch=4))
    continue_head(head, Examples(live, ASKED, GOLD), lambda _: 0, schedule)
    assert furthest(head.encoder, before) == pytest.approx(0.1 * TRAINED.encoder_rate, rel=1e-2)


def test_with_an_lm_loss_the_encoder_learns_the_text_as_well_as_the_labels(any_lm):
    live, text = LiveVectors(any_lm, TEXT), [("We", "loved", "the", "soup", "!")] * 8 + [()]
    reading, settings = Reading(text, any_lm.default_finetuning), TRAINED.changed(epochs=60)
    plain, both = (trained(live, settings.changed(lm_loss=w), reading=reading) for w in (0, 1))
    assert furthest(plain, trained(live, settings)) == 0
    assert both.encoder.loss(text) < 0.5 * min(plain.encoder.loss(text), any_lm.loss(text))
    assert both.predict(live, ASKED) == list(GOLD)


def test_the_lm_loss_is_weighed_for_each_answer_of_a_batch(masked, monkeypatch):
    weights = []

    def loss(self, batch):
        value = torch.ones((), requires_grad=True)
        value.register_hook(lambda gradient: weights.append(gradient.item()))
        return value

    monkeypatch.setattr(type(masked), "training_loss", loss)
    settings = TRAINED.changed(lm_loss=0.5, batch=3, epochs=1)
    trained(LiveVectors(masked, TEXT), settings, reading=Reading(TEXT, masked.default_finetuning))
    assert sorted(weights) == [0.5, 1.5]


def test_an_lm_loss_without_a_trained_encoder_is_refused():
    with pytest.raises(TlmError, match="lm_loss needs an encoder_rate"):
        FROZEN.changed(lm_loss=1)


def test_a_model_whose_training_could_not_be_saved_is_refused(masked):
    low_rank = LowRankLM(masked, LowRank(depth=2, kept=1, rank=3))
    with pytest.raises(TlmError, match="low-rank changes"):
        trained(LiveVectors(low_rank, TEXT))


def test_stored_vectors_cannot_stand_in_for_the_encoder(bilm):
    stored = Vectors.compute(bilm, TEXT)
    with pytest.raises(TlmError, match="LiveVectors"):
        trained(stored)
    with pytest.raises(TlmError, match="LiveVectors"):
        trained(LiveVectors(bilm, TEXT)).predict(stored, ASKED)


def test_another_models_vectors_are_refused(bilm, masked):
    with pytest.raises(TlmError, match="another language model"):
        trained(Vectors.compute(bilm, TEXT), FROZEN).predict(Vectors.compute(masked, TEXT), ASKED)


def test_a_head_that_has_lost_its_encoder_says_so(bilm, tmp_path):
    save_head(trained(LiveVectors(bilm, TEXT)), tmp_path / "head")
    (tmp_path / "head" / "encoder").rename(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="encoder is missing"):
        load_head(tmp_path / "head")


def test_the_encoder_learns_on_cuda(cuda, any_lm):
    live = LiveVectors(any_lm, TEXT)
    head = trained(live, TRAINED.changed(epochs=80), device=cuda)
    assert head.predict(live, ASKED) == GOLD
    assert furthest(head.encoder.cpu(), any_lm) > 0
