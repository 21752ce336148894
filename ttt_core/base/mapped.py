"""Reading connectomes that are mapped from disk without keeping them in memory."""

import mmap
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_KEPT_BYTES = 400e6


def each_row(
    array: NDArray[Any], rows: Iterable[int], kept_bytes: float = _KEPT_BYTES
) -> Iterator[NDArray[Any]]:
    """`array[row]` for each row. Pages of a large file mapped read-only are handed back after each."""
    owner: Any = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    large_file = isinstance(owner, np.memmap) and owner.mode == "r" and owner.nbytes > kept_bytes
    plain = np.asarray(array)  # slicing a memmap is slower than slicing its plain view
    for row in rows:
        yield plain[row]
        if large_file and hasattr(mmap, "MADV_DONTNEED"):
            owner.base.madvise(mmap.MADV_DONTNEED)
