"""How many kernel matrices this machine can hold at once."""

from contextlib import suppress
from pathlib import Path

import psutil

from rebalance.core.errors import RebalanceError

BYTES_PER_GRAM_ENTRY = 32  # the matrix, libsvm's copy of twice its size, and a factor


def workers_that_fit(largest_gram: int, wanted: int) -> int:
    """How many processes can each hold the study's largest kernel matrix."""
    needed, available = BYTES_PER_GRAM_ENTRY * largest_gram**2, available_memory()
    if needed > available:
        raise RebalanceError(
            f"A kernel on {largest_gram:,} rows needs {needed / 1e9:.1f} GB of memory, and {available / 1e9:.1f} GB "
            "is available. Use `landmarks`, the linear kernel, or a ratio that keeps fewer rows."
        )
    return min(wanted, available // max(needed, 1))


def available_memory() -> int:
    available = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # a container's own limit, where there is one
        available = min(available, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return available
