"""Open a file of any supported format as a `Stored` array."""

import io
from contextlib import ExitStack
from dataclasses import replace
from typing import IO

import numpy as np

from ttt_core.base import limits
from ttt_core.base.errors import InputError
from ttt_core.readers.connectomes.files import FORMATS, WORKBOOK_SUFFIXES, File, damaged, reading
from ttt_core.readers.connectomes.layouts import as_matrices
from ttt_core.readers.connectomes.matlab_files import open_matlab
from ttt_core.readers.connectomes.numpy_files import open_npy, open_npz
from ttt_core.readers.connectomes.stored import Stored, in_memory
from ttt_core.readers.connectomes.variables import choose_variable
from ttt_core.readers.tables.spelling import cell_text


def open_file(file: File, variable: str | None, stack: ExitStack) -> Stored:
    """`stack` keeps the file open for as long as parts of the array are read."""
    name, lower = file.name, file.name.lower()
    with reading(name):
        stream = stack.enter_context(file.open())
        size = stream.seek(0, io.SEEK_END)
        stream.seek(0)
        if not size:
            raise InputError(f"{name}: the file is empty. Export it again, or remove it.")
        if lower.endswith(".npy"):
            stored = open_npy(name, stream, size)
        elif lower.endswith(".npz"):
            stored = open_npz(name, stream, variable, stack)
        elif lower.endswith(".mat"):
            stored = open_matlab(name, stream, variable, stack)
        elif lower.endswith((".pconn.nii", ".ptseries.nii")):
            stored = _open_cifti(name, stream)
        elif lower.endswith((".nii", ".gz", ".pkl", ".zip")):
            raise InputError(f"{name}: connectomes cannot be read from this format. They must be {FORMATS}.")
        else:
            limits.check_limit(name, size, limits.MAX_TABLE_BYTES, "bytes of text", "Save it as .npy.")
            is_workbook = lower.endswith(WORKBOOK_SUFFIXES)
            stored = _open_workbook(name, stream, variable) if is_workbook else _parse(name, stream.read())
    if not stored.shape or 0 in stored.shape:
        raise InputError(f"{name}: the array is empty. Export it again, or remove it.")
    return stored


def _parse(name: str, text: bytes) -> Stored:
    from ttt_core.readers.connectomes.text import parse  # Arrow's kernels are slow to import

    return as_matrices(name, parse(name, text))


def _open_workbook(name: str, stream: IO[bytes], variable: str | None) -> Stored:
    """Sheets are chosen as a file's arrays are, and read as text is."""
    import python_calamine as calamine

    try:
        with calamine.CalamineWorkbook.from_filelike(stream) as book:
            sheets = {
                sheet: book.get_sheet_by_name(sheet, load_merged_cells=False) for sheet in book.sheet_names
            }
    except calamine.CalamineError as error:
        raise damaged(name, "it is not a complete workbook") from error
    shapes = {key: (sheet.height, sheet.width) for key, sheet in sheets.items()}
    chosen, offered = choose_variable(name, shapes, variable)
    rows = sheets[chosen].to_python(skip_empty_area=False)
    text = "\n".join("\t".join(" ".join(cell_text(cell).split()) for cell in row) for row in rows)
    return replace(_parse(name, text.encode()), variable=chosen, variables=offered)


def _open_cifti(name: str, stream: IO[bytes]) -> Stored:
    from nibabel import cifti2

    try:
        image = cifti2.Cifti2Image.from_bytes(stream.read())
        axes = [image.header.get_axis(axis) for axis in range(image.ndim)]
        values = np.asarray(image.dataobj)
    except Exception as error:  # nibabel's errors share no base class
        raise damaged(name, "it is not complete CIFTI-2") from error
    roles = tuple("nodes" if isinstance(axis, cifti2.ParcelsAxis) else "time" for axis in axes)
    labels = tuple(axes[-1].name) if roles[-1] == "nodes" else None
    return in_memory(values, axes=roles, column_labels=labels)
