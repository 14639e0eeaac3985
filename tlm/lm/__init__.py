"""Language models: pre-training (Eq. 1), fine-tuning (Eq. 2), and the vectors they give."""

import os

# oneDNN keeps a compiled kernel, with its buffers, for each tensor shape: gigabytes by default.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
os.environ.setdefault("LRU_CACHE_CAPACITY", "128")
