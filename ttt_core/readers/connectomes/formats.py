"""Open a file of any supported format as a `Stored` array."""

import io
from contextlib import ExitStack
from functools import cache
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.base import limits
from ttt_core.base.errors import InputError
from ttt_core.readers.connectomes.files import FORMATS, File, damaged, reading
from ttt_core.readers.connectomes.numpy_files import open_npy, open_npz
from ttt_core.readers.connectomes.stored import Stored, along, in_memory
from ttt_core.readers.connectomes.variables import NUMERIC, as_labels, choose_variable, with_labels

_MATLAB_TEXT = ("cell", "char")
_MATLAB_NUMBERS = ("double", "single", "logical", *(f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)))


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
            stored = _open_matlab(name, stream, variable, stack)
        elif lower.endswith((".pconn.nii", ".ptseries.nii")):
            stored = _open_cifti(name, stream)
        elif lower.endswith((".nii", ".gz", ".xlsx", ".xls", ".pkl", ".zip")):
            raise InputError(f"{name}: connectomes cannot be read from this format. They must be {FORMATS}.")
        else:
            from ttt_core.readers.connectomes.text import parse  # Arrow's kernels are slow to import

            limits.check_limit(name, size, limits.MAX_TABLE_BYTES, "bytes of text", "Save it as .npy.")
            stored = parse(name, stream.read())
    if not stored.shape or 0 in stored.shape:
        raise InputError(f"{name}: the array is empty. Export it again, or remove it.")
    return stored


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


def _open_matlab(name: str, stream: IO[bytes], variable: str | None, stack: ExitStack) -> Stored:
    from scipy.io import matlab

    def call(reader: Any, **arguments: Any) -> Any:
        try:
            return reader(stream, **arguments)
        except (matlab.MatReadError, TypeError, IndexError) as error:
            raise damaged(name, "it is not a complete MATLAB file") from error

    @cache
    def load(key: str, squeeze: bool = False) -> Any:
        return call(matlab.loadmat, variable_names=[key], squeeze_me=squeeze)[key]

    if call(matlab.matfile_version)[0] == 2:
        return _open_matlab_73(name, stream, variable, stack)
    listed = [entry for entry in call(_list_matlab) if entry[2] in (*_MATLAB_NUMBERS, *_MATLAB_TEXT)]
    numeric = {key: shape for key, shape, kind in listed if kind in _MATLAB_NUMBERS}
    chosen, offered = choose_variable(name, numeric, variable)
    shape, kept = numeric[chosen], None
    if chosen == "Z" and {"names", "names2"} <= {key for key, _, _ in listed}:
        # CONN's columns are targets: the sources of its rows, and often more, such as the grey matter.
        sources, targets = (as_labels(np.ravel(load(key, squeeze=True))) for key in ("names", "names2"))
        if (len(sources), len(targets)) == shape[:2] and set(sources) <= set(targets):
            in_order = targets[: len(sources)] == sources
            kept = slice(len(sources)) if in_order else [targets.index(source) for source in sources]
            shape = (len(sources), len(sources), *shape[2:])
    whole = cache(lambda: load(chosen) if kept is None else load(chosen)[:, kept])
    return Stored(
        shape,
        lambda axis, start, stop: _real(name, whole()[along(axis, start, stop)]),
        in_order=True,  # this version can only be loaded whole, which one thread should do once
        variable=chosen,
        variables=offered,
        **with_labels(name, {key: shape for key, shape, _ in listed}, lambda key: load(key, squeeze=True)),
    )


def _list_matlab(stream: IO[bytes]) -> list[tuple[str, tuple[int, ...], str]]:
    """Each variable's name, shape and class."""
    from scipy.io import matlab

    try:
        return matlab.whosmat(stream)
    except TypeError:  # it fails on any `string` or `table` in the file, which `loadmat` passes over
        classes = {**dict.fromkeys(NUMERIC, "double"), "O": "cell", "U": "char"}
        loaded = {key: value for key, value in matlab.loadmat(stream).items() if not key.startswith("__")}
        return [(key, value.shape, classes.get(value.dtype.kind, "object")) for key, value in loaded.items()]


def _open_matlab_73(name: str, stream: IO[bytes], variable: str | None, stack: ExitStack) -> Stored:
    """Version 7.3 is HDF5 with the axes reversed. h5py, unlike the MATLAB readers, reads a slice of it."""
    import h5py

    file = stack.enter_context(h5py.File(stream, "r"))
    arrays = {key: item for key, item in file.items() if isinstance(item, h5py.Dataset)}
    shapes = {key: item.shape[::-1] for key, item in arrays.items()}

    def matlab_class(item: Any) -> str:
        return np.bytes_(item.attrs.get("MATLAB_class", "double")).decode()

    def load(item: Any) -> Any:
        values = item[()].T
        if matlab_class(item) == "cell":
            return [np.ravel(load(file[reference]))[0] for reference in values.ravel()]
        return ["".join(map(chr, row)) for row in values] if matlab_class(item) == "char" else values

    numeric = {key: shapes[key] for key, item in arrays.items() if matlab_class(item) in _MATLAB_NUMBERS}
    chosen, offered = choose_variable(name, numeric, variable)
    array = arrays[chosen]
    return Stored(
        shapes[chosen],
        lambda axis, start, stop: _real(name, array[along(array.ndim - 1 - axis, start, stop)].T),
        slow_axes=tuple(range(array.ndim)),
        in_order=True,
        variable=chosen,
        variables=offered,
        **with_labels(
            name,
            {k: s for k, s in shapes.items() if k in numeric or matlab_class(arrays[k]) in _MATLAB_TEXT},
            lambda key: load(arrays[key]),
        ),
    )


def _real(name: str, values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind in "cV":
        raise InputError(f"{name}: the array holds complex numbers. Save real(x) in its place.")
    return values
