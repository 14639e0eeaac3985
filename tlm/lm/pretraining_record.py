"""A pre-training run's record, which holds that of any run that it continued."""

from pathlib import Path
from typing import Any

from tlm.files import read_json
from tlm.lm.catalog import identify

MODEL, RECORD = "model", "pretraining.json"


def origin(start: Path | str | None) -> dict[str, Any]:
    """The checksum of the model that a run starts from, and its record if it has one."""
    if start is None:
        return {}
    _, folder, checksum = identify(start)
    records = [Path(folder, RECORD)]
    if Path(folder).name == MODEL:
        records.append(Path(folder).parent / RECORD)
    earlier = [read_json(path) for path in records if path.is_file()]
    return {"start": checksum, "earlier": earlier[0] if earlier else None}


def runs_behind(record: dict[str, Any]) -> list[dict[str, Any]]:
    """The record of each run that made a model, oldest first."""
    return [*(runs_behind(record["earlier"]) if record.get("earlier") else ()), record]


def whole_curve(record: dict[str, Any]) -> list[dict[str, float]]:
    """The curves of those runs, end to end."""
    curve: list[dict[str, float]] = []
    for run in runs_behind(record):
        before = {name: curve[-1][name] for name in ("update", "words", "seconds") if curve}
        curve += [{name: v + before.get(name, 0) for name, v in p.items()} for p in run["curve"]]
    return curve


def core_seconds(record: dict[str, Any]) -> float:
    """For runs such as the shipped model's, which gave each batch of an update one core."""
    return sum(
        run["curve"][-1]["seconds"] * run["settings"].get("batches_per_update", 1)
        for run in runs_behind(record)
    )
