"""The file of one run, and what a few such files say about all."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_FILE_VALUES
from ttt_core.base.wording import dimensions
from ttt_core.data.options import ConnectomeOptions
from ttt_core.readers.connectomes.edges import has_unit_diagonal, nodes_for
from ttt_core.readers.connectomes.files import TEXT_SUFFIXES, WORKBOOK_SUFFIXES, File, reading
from ttt_core.readers.connectomes.formats import open_file
from ttt_core.readers.connectomes.nodes import Labelled
from ttt_core.readers.connectomes.shapes import are_node_names, commonest, guess_kind, guess_nodes_in
from ttt_core.readers.connectomes.stacks import is_stack
from ttt_core.readers.connectomes.stored import Stored

STACK = "a stack of everyone"
_KIND_WORDS = {"matrix": "a connectivity matrix", "timeseries": "a time series", "edges": "an edge vector"}
Loaded = tuple[NDArray[Any], Stored]


def spread(files: Sequence[File], count: int) -> list[File]:
    """The first, the last, and evenly spaced ones between."""
    return [files[place] for place in np.unique(np.linspace(0, len(files) - 1, count).astype(int))]


def load(file: File, options: ConnectomeOptions) -> Loaded:
    """The file's numbers as rows × columns."""
    with ExitStack() as stack:
        return _whole(file.name, open_file(file, options.variable, stack))


def _whole(name: str, stored: Stored) -> Loaded:
    sides = [side for side in stored.shape if side > 1]
    if len(sides) > 2 or np.prod(sides) > MAX_FILE_VALUES:
        raise InputError(
            f"{name}: a {dimensions(stored.shape)} array is more than one connectome. "
            "Give a stack by itself; otherwise save a file for each run."
        )
    with reading(name):
        return np.atleast_2d(stored.whole().squeeze()), stored


def describe_content(files: Sequence[File], options: ConnectomeOptions) -> str | None:
    """What most of a few of the files hold, such as `time series of 200 nodes`, or None if no connectome."""
    samples, failure = {}, None
    for file in spread(files, 3):
        try:
            with ExitStack() as stack:
                stored = open_file(file, options.variable, stack)
                if is_stack(stored, replace(options, axes=None, kind=None)) and len(files) == 1:
                    return STACK
                samples[file.name] = _whole(file.name, stored)
        except InputError as error:
            # A table of words is no connectome. What is damaged, not downloaded or ambiguous may be one.
            if error.__cause__ or not file.name.lower().endswith((*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES)):
                failure = "files that cannot be read as they are"
    if not samples:
        return failure
    try:
        options = fill_in(replace(options, kind=None), samples)[0]
    except InputError:  # which side is time can be asked once these files are chosen
        return "time series"
    arrays = [oriented(name, *loaded, options).values for name, loaded in samples.items()]
    width = commonest(array.shape[-1] for array in arrays)
    if options.kind == "edges":
        return f"edge vectors of {nodes_for(width):,} nodes" if nodes_for(width) else None
    if options.kind == "timeseries":
        return f"time series of {width:,} nodes"
    is_r = options.values is None and commonest(has_unit_diagonal(array.diagonal()) for array in arrays)
    return f"{'correlation' if is_r else 'connectivity'} matrices of {width:,} nodes"


def fill_in(options: ConnectomeOptions, samples: dict[str, Loaded]) -> tuple[ConnectomeOptions, list[str]]:
    """The options with `kind` and `nodes_in` settled, and a sentence for each guess."""
    arrays = {name: array for name, (array, _) in samples.items()}
    stated = commonest(stored.axes for _, stored in samples.values())
    guesses = []
    if options.kind is None:
        kind = ("timeseries" if "time" in stated else "matrix") if stated else guess_kind(arrays)
        options = replace(options, kind=kind)
        guesses.append(f"Each file was taken to hold {_KIND_WORDS[kind]}.")
    if options.kind == "timeseries" and options.nodes_in is None and not stated:
        nodes_in, reason = _named_side(samples) or guess_nodes_in(arrays)
        options = replace(options, nodes_in=nodes_in)
        guesses.append(f"The nodes were taken to be the {nodes_in}, because {reason}.")
    return options, guesses


def _named_side(samples: dict[str, Loaded]) -> tuple[str, str] | None:
    """The side on which most files name their nodes, and that reason."""
    in_rows, in_columns = commonest(
        (
            are_node_names(stored.row_labels, array.shape[0]),
            are_node_names(stored.column_labels, array.shape[1]),
        )
        for array, stored in samples.values()
    )
    if in_rows == in_columns:
        return None
    return ("rows", "the first column names them") if in_rows else ("columns", "the header names them")


def oriented(name: str, array: NDArray[Any], stored: Stored, options: ConnectomeOptions) -> Labelled:
    """With nodes or edges on the last axis. Only a square matrix or a time series has labels."""
    if options.kind == "edges":
        return Labelled(name, array[0] if len(array) == 1 else array, False, None)
    is_matrix, labels = options.kind == "matrix", stored.column_labels
    if is_matrix:
        labels = (labels or stored.row_labels) if array.shape[0] == array.shape[1] else None
    elif stored.axes == ("nodes", "time") if stored.axes else options.nodes_in == "rows":
        array, labels = array.T, stored.row_labels
    return Labelled(name, array, is_matrix, labels if len(labels or ()) == array.shape[1] else None)
