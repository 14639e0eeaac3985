"""Heads on disk."""

from pathlib import Path

from tlm.corpus.sentence import Labelling
from tlm.errors import InputError, TlmError
from tlm.files import check_format, new_folder, read_json, write_json
from tlm.lm.weights import load_weights, save_tensors
from tlm.tasks.chunker import Chunker
from tlm.tasks.head import Head
from tlm.tasks.predicate_tagger import PredicateTagger
from tlm.tasks.role_labeller import RoleLabeller
from tlm.tasks.settings import HeadSettings

FORMAT = 1
HEADS: dict[Labelling, type[Head]] = {h.task: h for h in (Chunker, RoleLabeller, PredicateTagger)}
_DESCRIPTION, _WEIGHTS = "head.json", "weights.safetensors"


def save_head(head: Head, folder: Path | str) -> None:
    description = {
        "format": FORMAT,
        "task": head.task,
        "labels": head.labels,
        "vector_shape": head.vector_shape,
        "settings": head.settings.model_dump(),
    }
    with new_folder(Path(folder)) as scratch:
        write_json(scratch / _DESCRIPTION, description)
        save_tensors(head.state_dict(), scratch / _WEIGHTS)


def load_head(folder: Path | str) -> Head:
    path = Path(folder, _DESCRIPTION)
    stored = read_json(path)
    check_format(path, stored, FORMAT)
    try:
        settings = HeadSettings(**stored["settings"])
        head = HEADS[stored["task"]](stored["labels"], stored["vector_shape"], settings)
    except (KeyError, TypeError, ValueError, TlmError) as error:
        raise InputError(path, None, f"not a description of a head ({error})") from None
    load_weights(head, Path(folder, _WEIGHTS))
    return head.eval()
