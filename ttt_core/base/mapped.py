"""Reading connectomes that are mapped from disk without keeping them in memory."""

import mmap
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

_KEPT_BYTES = 400e6


def map_array(path: Path) -> NDArray[Any]:
    """A `.npy` file, mapped read-only. It can be moved and deleted meanwhile, even on Windows."""
    with _open_deletable(path) as file:
        shape, fortran_order, dtype = read_header(file)
        if dtype.hasobject:
            raise ValueError("Python objects cannot be mapped.")
        return np.memmap(file, dtype, "r", file.tell(), shape, "F" if fortran_order else "C")


def read_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """A `.npy` array's shape, whether it is in Fortran order, and its type. Its values come next."""
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    return read(file)


def _open_deletable(path: Path) -> IO[bytes]:
    if sys.platform != "win32":
        return path.open("rb")
    import ctypes
    import msvcrt

    create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    create_file.restype = ctypes.c_ssize_t
    generic_read, share_read_write_delete, open_existing = ctypes.c_uint(0x80000000), 7, 3
    handle = create_file(str(path), generic_read, share_read_write_delete, None, open_existing, 0, None)
    if handle == -1:
        raise ctypes.WinError(ctypes.get_last_error())
    return os.fdopen(msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT), "rb")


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
