"""The ready labeller: whole commands with an empty store, single calls, and AllenNLP's design."""

import itertools
import json
import sys
from functools import partial

import numpy as np
import pandas as pd
import torch
from timing import Row, both, speed_up
from transformers import AutoTokenizer, BertConfig, BertModel
from whole_runs import empty_store, measured

import tlm
from tlm.corpus.sentence import text_of
from tlm.lm import hub
from tlm.lm.batching import batches_by_length
from tlm.lm.catalog import DEFAULT_MASKED_LM
from tlm.lm.device import full_precision
from tlm.lm.layers import pad
from tlm.method.annotations import in_parts

WORDS_IN_A_REVIEW = 67


def annotated(bench, name, reviews, *options):
    """Seconds, peak GB, and the job's summary."""
    pd.DataFrame({"text": reviews}).to_csv(path := bench.scratch / f"{name}.csv", index=False)
    out, store = bench.scratch / name, empty_store(bench.scratch / f"{name}-store")
    command = [sys.executable, "-m", "tlm", "annotate", path, "--out", out, *options]
    seconds, peak, _ = measured([*command, "--device", str(bench.device)], TLM_HOME=store)
    return seconds, peak, json.loads((out / "summary.json").read_text("utf-8"))


def reviews(count):
    """The treebank's sentences of reviews, joined into paragraphs of about 75 words."""
    text = itertools.cycle(text_of(tlm.load_corpus("ewt").domain("reviews").train))
    parts = itertools.islice(in_parts(text, len, WORDS_IN_A_REVIEW), count)
    return [" ".join(word for words in part for word in words) for part in parts]


def commands(bench):
    start, peak, _ = annotated(bench, "one", reviews(1))
    yield Row("one review", "", f"{start:.1f} s", f"{peak:.2f} GB", "20 s")
    found = {n: annotated(bench, str(n), reviews(round(n * bench.share))) for n in (200, 500, 2000)}
    for count, (seconds, peak, summary) in found.items():
        work = f"{round(count * bench.share):,} reviews of {summary['words']:,} words"
        target = "120 s and 2 GB" if count == 500 else ""
        yield Row(work, "", f"{seconds:.0f} s", f"{peak:.2f} GB", target)
    long, short = found[2000][0] - start, found[200][0] - start
    ratio = f"{long / short:.1f}× the time"
    yield Row("the most, less one review's time", "a tenth", both(long, short), ratio, "10×")


def calls(bench):
    labeller = tlm.load(device=str(bench.device))
    texts = [" ".join(one.words) for one in bench.sentences("reviews", "dev", 0.4)]
    labeller(texts[0])
    times = [bench.seconds(partial(labeller, text)) for text in texts]
    middle, high = (f"{1000 * time:.0f} ms" for time in np.quantile(times, [0.5, 0.95]))
    work = f"one of {len(texts)} sentences"
    yield Row(work, "", f"median {middle}", f"95% within {high}", "100 ms")


def against_one_reading_for_each_predicate(bench):
    """The peer is given the predicates and its pieces, and decodes nothing."""
    labeller, gold = tlm.load(device=str(bench.device)), bench.sentences("all", "dev", 0.15)
    # DistilBERT has BERT-base's vocabulary.
    pieces = AutoTokenizer.from_pretrained(
        hub.snapshot(DEFAULT_MASKED_LM, hub.commit_of(DEFAULT_MASKED_LM))
    )
    bert = BertModel(BertConfig(), add_pooling_layer=False).eval().to(bench.device)
    rows = [pieces.encode(" ".join(one.words)) for one in gold for _ in one.propositions]

    @torch.no_grad()
    def peer():
        for batch in batches_by_length([len(row) for row in rows], 1024):
            ids = pad([rows[n] for n in batch], 0).to(bench.device)
            with full_precision(bench.device):
                bert(ids, attention_mask=ids > 0)

    work = f"{len(gold)} sentences with {len(rows):,} predicates"
    times = bench.in_turn(partial(labeller.label, text_of(gold)), peer)
    yield speed_up(work, "BERT-base for each predicate", *times, 4)


def rows(bench):
    tlm.load()
    for group in (commands, calls, against_one_reading_for_each_predicate):
        yield from group(bench)


def adapting(bench):
    lines = [" ".join(one.words) for one in bench.sentences("reviews", "test")]
    plain, *_, told = annotated(bench, "plain", lines, "--line-breaks", "split")
    seconds, peak, summary = annotated(bench, "adapted", lines, "--line-breaks", "split", "--adapt")
    work = f"--adapt on {summary['sentences']:,} sentences of {summary['words']:,} words"
    yield Row(work, "no adapting", both(seconds, plain), f"{peak:.2f} GB", "600 s on two cores")
    yield Row("what the plain job foretold", "", told["advice"][0], "", "")
    yield Row(
        "its own estimate", "the time", both(sum(summary["estimate"].values()), seconds), "", ""
    )
