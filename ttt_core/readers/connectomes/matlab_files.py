"""MATLAB files of any version, with CONN's rectangular matrices."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.readers.connectomes.files import damaged
from ttt_core.readers.connectomes.stored import Stored, along
from ttt_core.readers.connectomes.variables import NUMERIC, Shapes, as_labels, choose_variable, with_labels
from ttt_core.readers.pipelines import PIPELINES

_MATLAB_TEXT = ("cell", "char")
_MATLAB_NUMBERS = ("double", "single", "logical", *(f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)))


def open_matlab(name: str, stream: IO[bytes], variable: str | None, stack: ExitStack) -> Stored:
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
    return _matlab_array(
        name,
        numeric,
        {key: shape for key, shape, _ in listed},
        variable,
        lambda key, where: load(key)[where],
        lambda key: load(key, squeeze=True),
    )


def _matlab_array(
    name: str,
    numeric: Shapes,
    everything: Shapes,
    variable: str | None,
    read: Callable[[str, tuple[slice, ...]], NDArray[Any]],
    labels: Callable[[str], Any],
) -> Stored:
    """`read` gives a slice of a `numeric` variable, and `labels` the whole of any."""
    rectangles = [
        one.rectangle for one in PIPELINES if one.rectangle and set(one.rectangle) <= set(everything)
    ]
    matrix, *sides = rectangles[0] if rectangles else (None,)
    chosen, offered = choose_variable(name, numeric, variable or matrix)
    shape, nodes, kept = numeric[chosen], None, None
    if chosen == matrix:
        # The columns are targets: the sources of the rows, and often more, such as the grey matter.
        sources, targets = (as_labels(np.ravel(labels(key))) for key in sides)
        if (len(sources), len(targets)) == shape[:2] and set(sources) <= set(targets):
            in_order = targets[: len(sources)] == sources
            kept = list(range(len(sources))) if in_order else [targets.index(source) for source in sources]
            shape, nodes = (len(sources), len(sources), *shape[2:]), sources

    def part(axis: int, start: int, stop: int) -> NDArray[Any]:
        if kept is not None and axis == 1:
            return _real(name, read(chosen, ())[:, kept[start:stop]])
        values = read(chosen, along(axis, start, stop))
        return _real(name, values if kept is None else values[:, kept])

    return Stored(
        shape,
        part,
        in_order=True,  # before version 7.3 it can only be loaded whole, which one thread should do once
        axes=("nodes", "nodes", "participants")[: len(shape)] if nodes and len(shape) <= 3 else None,
        column_labels=nodes,
        variable=chosen,
        variables=offered,
        **with_labels(name, everything, labels),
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
    everything = {k: s for k, s in shapes.items() if k in numeric or matlab_class(arrays[k]) in _MATLAB_TEXT}
    stored = _matlab_array(
        name,
        numeric,
        everything,
        variable,
        lambda key, where: arrays[key][(..., *where[::-1])].T,
        lambda key: load(arrays[key]),
    )
    return replace(stored, slow_axes=tuple(range(len(stored.shape))))


def _real(name: str, values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind in "cV":
        raise InputError(f"{name}: the array holds complex numbers. Save real(x) in its place.")
    return values
