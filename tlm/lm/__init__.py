"""Language models: pre-training (Eq. 1), fine-tuning (Eq. 2), and the vectors they give."""

import os
from pathlib import Path

# oneDNN keeps a compiled kernel, with its buffers, for each tensor shape: gigabytes by default.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
os.environ.setdefault("LRU_CACHE_CAPACITY", "128")
# Every update allocates its gradients anew, and in small pages a third of its time is page faults.
# PyTorch reads this when it makes its first tensor, and warns if the kernel has no huge pages.
if Path("/sys/kernel/mm/transparent_hugepage").is_dir():
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
