"""Heads on disk."""

from pathlib import Path

from tlm.errors import InputError, TlmError
from tlm.files import check_format, new_folder, read_json, write_json
from tlm.lm.catalog import load_lm
from tlm.lm.weights import load_weights, save_tensors
from tlm.registry import TASKS
from tlm.tasks.head import Head
from tlm.tasks.settings import HeadSettings

# A head that format 1 can hold is written in it, since earlier releases read that too.
FORMAT = 3
_DESCRIPTION, _WEIGHTS, _ENCODER = "head.json", "weights.safetensors", "encoder"


def save_head(head: Head, folder: Path | str) -> None:
    is_plain = head.encoder is None and not head.bonus and not head.narrowing
    left_out = {"encoder_rate", "lm_loss", "narrow"} if is_plain else None
    description = {
        "format": 1 if is_plain else FORMAT,
        "task": head.task,
        "labels": head.labels,
        "vector_shape": head.vector_shape,
        "settings": head.settings.model_dump(exclude=left_out),
    }
    if not is_plain:
        description |= {"has_encoder": head.encoder is not None, "bonus": head.bonus}
    with new_folder(Path(folder)) as scratch:
        write_json(scratch / _DESCRIPTION, description)
        save_tensors(head.own_state(), scratch / _WEIGHTS)
        if head.encoder is not None:
            head.encoder.save(scratch / _ENCODER)


def load_head(folder: Path | str) -> Head:
    path, encoder = Path(folder, _DESCRIPTION), Path(folder, _ENCODER)
    stored = read_json(path)
    check_format(path, stored, FORMAT)
    try:
        task, settings = stored["task"], HeadSettings(**stored["settings"])
        head = TASKS[task].head(stored["labels"], stored["vector_shape"], settings, task)
        head.bonus = float(stored.get("bonus", 0))
    except (KeyError, TypeError, ValueError, TlmError) as error:
        raise InputError(path, None, f"not a description of a head ({error})") from None
    load_weights(head, Path(folder, _WEIGHTS))
    if stored.get("has_encoder"):
        # Any other name would be looked for on the Hugging Face Hub.
        if not encoder.is_dir():
            raise InputError(encoder, None, "the head's encoder is missing")
        head.encoder = load_lm(encoder, "cpu")
    return head.eval()
