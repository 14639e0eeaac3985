"""Progress bars that work in a terminal, in JupyterLab and under papermill."""

import os
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, description: str, **options: Any) -> tqdm:
    """A plain-text bar on stderr. ``TLM_PROGRESS=0`` silences it."""
    return tqdm(
        items,
        desc=description,
        mininterval=1,
        ncols=88,
        disable=os.environ.get("TLM_PROGRESS") == "0",
        **options,
    )
