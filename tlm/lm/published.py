"""The ELMo models that the Allen Institute for AI published, by name."""

from pathlib import Path

from tlm.download import download
from tlm.files import home
from tlm.lm.elmo_format import OPTIONS, WEIGHTS

BASE_URL = "https://s3-us-west-2.amazonaws.com/allennlp/models/elmo"
SIZES = {
    "elmo-small": "2x1024_128_2048cnn_1xhighway",
    "elmo-medium": "2x2048_256_2048cnn_1xhighway",
    "elmo-original": "2x4096_512_2048cnn_2xhighway",
}


def published_folder(name: str) -> Path:
    """The folder that holds the model's two files, which are downloaded the first time."""
    size = SIZES[name]
    folder = home() / "downloads" / name
    remedy = f"Try again to continue, or put the model's two files in {folder}."
    for ending in (OPTIONS, WEIGHTS):
        file = f"elmo_{size}_{ending}"
        download(f"{BASE_URL}/{size}/{file}", folder / file, remedy)
    return folder
