"""MATLAB matrices, cell arrays and structs to rows of cells."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.base.wording import listed
from ttt_core.data.options import TableOptions
from ttt_core.readers.tables.formats import choose_part, damaged, frame_grid
from ttt_core.readers.tables.spelling import cell_text
from ttt_core.readers.tables.table import Grid

_REMEDY = "In MATLAB, save the scores as a numeric matrix, or write them to CSV with writetable."


def read_matlab(path: Path, options: TableOptions) -> Grid:
    variables = _load(path)
    tables = dict(_tables(variables))
    if not tables:
        raise InputError(
            f"{path.name}: no variable is a matrix, a cell array or a struct of columns. {_REMEDY}"
        )
    variable = _choose_variable(path, tables, options)
    frame, options = tables[variable], replace(options, variable=variable)
    notes = [f"read the variable '{variable}'."]
    if not isinstance(frame.columns, pd.RangeIndex):
        return replace(frame_grid(frame, options), notes=tuple(notes), parts=tuple(tables))
    grid = replace(frame_grid(frame, options), parts=tuple(tables))
    if not _is_numeric(frame):
        return replace(grid, names=None, notes=tuple(notes))
    names = [f"column {place + 1}" for place in frame.columns]
    if options.names_file is not None:
        return replace(grid, names=names, notes=tuple(notes))
    lists = _text_lists(variables)
    fitting = [name for name, texts in lists.items() if len(texts) == frame.shape[1]]
    if len(fitting) == 1 and len(frame) != frame.shape[1]:
        names = lists[fitting[0]]
        notes.append(f"the columns are named after '{fitting[0]}'.")
    else:
        notes.append("the columns have no names and are numbered. Give a file of column names to name them.")
    rows = grid.rows
    for name, texts in lists.items():
        if len(texts) == len(frame) != frame.shape[1]:
            names, rows = [*names, name], [[*row, text] for row, text in zip(rows, texts, strict=True)]
    return replace(grid, rows=rows, names=names, notes=tuple(notes))


def matlab_name_lists(path: Path) -> list[list[str]]:
    """Every cell array of text in a file."""
    return list(_text_lists(_load(path)).values())


def _load(path: Path) -> dict[str, Any]:
    import pymatreader

    try:
        with warnings.catch_warnings(action="ignore"):  # about objects, which are passed over below
            variables = pymatreader.read_mat(str(path))
    except Exception:  # SciPy and h5py raise a dozen kinds of error on a damaged file
        raise damaged(path, "a MATLAB file", _REMEDY) from None
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _text_lists(variables: dict[str, Any]) -> dict[str, list[str]]:
    return {
        name: list(map(cell_text, value))
        for name, value in variables.items()
        if isinstance(value, list | np.ndarray) and np.iterable(value) and len(value)
        if all(isinstance(item, str) for item in value)
    }


def _tables(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, pd.DataFrame]]:
    vectors = {}
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _tables(value, f"{prefix}{name}.")
        elif (cells := _cells(value)) is not None:
            if cells.ndim == 1:
                vectors[name] = cells
            else:
                yield prefix + name, pd.DataFrame(cells)
    lengths = [len(vector) for vector in vectors.values()]
    for length in sorted(set(lengths)):
        columns = {name: vector for name, vector in vectors.items() if len(vector) == length}
        name = prefix[:-1] if prefix and len(set(lengths)) == 1 else prefix + "+".join(columns)
        yield name, pd.DataFrame(columns)


def _cells(value: Any) -> np.ndarray | None:
    """A vector or matrix of single values, or None for anything else."""
    if isinstance(value, list):
        value = np.array([_emptied(item) for item in value], dtype=object)
        if any(isinstance(item, list | dict | np.ndarray) for item in value.flat):
            return None
    is_table = isinstance(value, np.ndarray) and value.ndim in (1, 2) and value.dtype.kind in "biufUO"
    return value if is_table and value.size else None


def _emptied(item: Any) -> Any:
    """MATLAB's empty cell `[]` as None."""
    if isinstance(item, list | np.ndarray) and np.iterable(item):
        return [_emptied(inner) for inner in item] if len(item) else None
    return item


def _is_numeric(frame: pd.DataFrame) -> bool:
    return all(map(pd.api.types.is_numeric_dtype, frame.dtypes))


def _choose_variable(path: Path, tables: dict[str, pd.DataFrame], options: TableOptions) -> str:
    if options.variable is not None:
        return choose_part(path, options.variable, list(tables), "variable")
    with_numbers = [
        name for name, frame in tables.items() if not all(isinstance(v, str) for v in frame.to_numpy().flat)
    ]
    candidates = with_numbers or list(tables)
    if "all_score" in candidates:  # the name that the paper's authors use
        return "all_score"
    if len(candidates) > 1:
        raise InputError(
            f"{path.name}: several variables could be the table: {listed(candidates, 20)}. "
            "Choose the variable."
        )
    return candidates[0]
