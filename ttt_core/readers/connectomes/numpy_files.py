"""`.npy` and `.npz` files, read slice by slice and never unpickled."""

import io
import math
import struct
import threading
import zipfile
from contextlib import ExitStack
from dataclasses import replace
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.mapped import read_header
from ttt_core.readers.connectomes.files import damaged, open_archive
from ttt_core.readers.connectomes.stored import Stored
from ttt_core.readers.connectomes.variables import NUMERIC, choose_variable, with_labels

_PASS_BYTES = 2**23


def open_npy(name: str, file: IO[bytes], size: int, in_order: bool = False) -> Stored:
    """The array that starts at the file's position and, with its header, has `size` bytes."""
    begin = file.tell()
    shape, fortran, dtype = _header(name, file)
    if dtype.kind not in NUMERIC:
        raise InputError(f"{name}: the array holds {dtype} and not real numbers. Save it as floats.")
    offset, lock = file.tell(), threading.Lock()
    if (lacking := offset - begin + math.prod(shape) * dtype.itemsize - size) > 0:
        raise damaged(name, f"{lacking:,} bytes are missing")
    on_disk = shape[::-1] if fortran else shape

    def read(first: int, count: int) -> NDArray[Any]:
        with lock:
            file.seek(offset + first * dtype.itemsize)
            return np.frombuffer(file.read(count * dtype.itemsize), dtype, count)

    def part(axis: int, start: int, stop: int) -> NDArray[Any]:
        axis = len(shape) - 1 - axis if fortran else axis
        outer, length, inner = math.prod(on_disk[:axis]), on_disk[axis], math.prod(on_disk[axis + 1 :])
        step = _PASS_BYTES // (length * inner * dtype.itemsize)
        if outer == 1:
            block = read(start * inner, (stop - start) * inner)
        else:
            block = np.empty((outer, stop - start, inner), dtype)
            for row in range(0, outer, step or 1):
                if step:
                    rows = read(row * length * inner, min(step, outer - row) * length * inner)
                    block[row : row + step] = rows.reshape(-1, length, inner)[:, start:stop]
                else:
                    block[row] = read((row * length + start) * inner, block[row].size).reshape(-1, inner)
        block = block.reshape(*on_disk[:axis], stop - start, *on_disk[axis + 1 :])
        return block.T if fortran else block

    outermost = len(shape) - 1 if fortran else 0
    return Stored(shape, part, tuple(axis for axis in range(len(shape)) if axis != outermost), in_order)


def open_npz(name: str, file: IO[bytes], variable: str | None, stack: ExitStack) -> Stored:
    archive = open_archive(name, file, stack)
    members = {m.filename.removesuffix(".npy"): m for m in archive.infolist() if m.filename.endswith(".npy")}
    headers = {key: _header(f"{name}, entry {key!r}", archive.open(m)) for key, m in members.items()}
    shapes = {key: shape for key, (shape, _, dtype) in headers.items() if dtype.kind in NUMERIC}
    chosen, offered = choose_variable(name, shapes, variable)
    member = members[chosen]
    labelled = with_labels(
        name,
        {key: header[0] for key, header in headers.items()},
        lambda key: npy.read_array(archive.open(members[key]), allow_pickle=False),
    )
    if member.compress_type == zipfile.ZIP_STORED:
        # Going to the bytes directly gives random access, which zipfile has only by reading from the start.
        file.seek(member.header_offset + 26)
        file.seek(sum(struct.unpack("<HH", file.read(4))), io.SEEK_CUR)
        stored = open_npy(name, file, member.file_size)
    else:
        stored = open_npy(name, stack.enter_context(archive.open(member)), member.file_size, in_order=True)
    return replace(stored, variable=chosen, variables=offered, **labelled)


def _header(name: str, file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    shape, fortran, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"{name}: it holds Python objects, which are unsafe to load. "
            "Save numbers as a float array and IDs as a text array, with numpy.array(ids, dtype=str)."
        )
    return shape, fortran, dtype
