"""Embedding, against allennlp's ELMo with the same weights."""

from functools import partial

import torch
from timing import speed_up

from tlm.corpus.sentence import text_of
from tlm.lm.architecture import Architecture
from tlm.lm.batching import batches_by_length
from tlm.lm.bilm import BiLM
from tlm.lm.catalog import load_lm
from tlm.lm.elmo_format import export_elmo

SMALL_ELMO = Architecture(
    filters=((1, 32), (2, 32), (3, 64), (4, 128), (5, 256), (6, 512), (7, 1024)),
    width=128,
    cell=1024,
    cell_clip=3,
    projection_clip=3,
)
ORIGINAL_ELMO = SMALL_ELMO.changed(highways=2, width=512, cell=4096)


def in_allennlp(model, folder):
    from allennlp.modules.elmo import _ElmoBiLm

    return _ElmoBiLm(*map(str, export_elmo(model, folder))).to(model.device).eval()


@torch.no_grad()
def embed_with_allennlp(elmo, text, device="cpu"):
    from allennlp.modules.elmo import batch_to_ids

    for batch in batches_by_length([len(words) + 2 for words in text], 1024):
        layers = elmo(batch_to_ids([list(text[n]) for n in batch]).to(device))["activations"]
        torch.stack(layers).cpu()


def rows(bench):
    text = text_of(bench.sentences("weblog", "train"))
    for name, model, target in [
        ("the small ELMo's architecture", BiLM(SMALL_ELMO, []).to(bench.device), 2),
        ("the shipped BiLM", load_lm("bilm", bench.device), 4),
    ]:
        elmo = in_allennlp(model, bench.scratch / name)
        times = bench.in_turn(
            partial(model.embed, text), partial(embed_with_allennlp, elmo, text, bench.device)
        )
        work = f"embedding {sum(map(len, text)):,} words with {name}"
        yield speed_up(work, "allennlp's ELMo", *times, target)
