"""Downloads that appear whole or not at all, and continue after an interruption."""

import http.client
import shutil
import urllib.error
import urllib.request
from http import HTTPStatus
from pathlib import Path

from filelock import FileLock
from tqdm.utils import CallbackIOWrapper

from tlm.errors import TlmError
from tlm.progress import progress


def download(url: str, path: Path, remedy: str) -> Path:
    """`path`, fetched from `url` unless it exists. `remedy` ends the message of a failure."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            try:
                if not path.exists():
                    _fetch(url, path)
            except (OSError, http.client.HTTPException) as error:
                raise TlmError(f"downloading {url} failed ({error}). {remedy}") from None
    return path


def _fetch(url: str, path: Path) -> None:
    part, tag = (path.with_name(f".{path.name}.{ending}") for ending in ("part", "etag"))
    headers = {}
    if part.exists() and tag.exists() and tag.read_text():
        # With If-Range, a file that has changed since comes whole instead.
        headers = {"Range": f"bytes={part.stat().st_size}-", "If-Range": tag.read_text()}
    try:
        response = urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=60)
    except urllib.error.HTTPError as error:
        if not headers or error.code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            raise
        part.unlink()
        return _fetch(url, path)
    is_rest = response.status == HTTPStatus.PARTIAL_CONTENT
    with response, part.open("ab" if is_rest else "wb") as file:
        tag.write_text(response.headers.get("ETag", ""))
        length = response.headers.get("Content-Length")
        size = file.tell() + int(length) if length else None
        with progress(
            None, path.name, initial=file.tell(), total=size, unit="B", unit_scale=True
        ) as bar:
            shutil.copyfileobj(CallbackIOWrapper(bar.update, response), file)
        if size not in (None, file.tell()):
            raise OSError("the connection closed early")
    part.replace(path)
    tag.unlink()
