"""The numbers in a text file, without its titles, header, index column and padding.

Cells are split and converted by Arrow's kernels, which release the GIL and, on a table as wide as
it is long, are several times faster than a CSV reader that builds each column by itself.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.readers.connectomes.shapes import commonest
from ttt_core.readers.connectomes.stored import Stored, in_memory
from ttt_core.readers.tables.text import decode, guess_separator, split_rows

_MISSING = ("", "na", "n/a", "#n/a", "#num!", "#div/0!", "null", "none", ".")
_NUMBER = re.compile(r"[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+−]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_COMMENT = re.compile(r"\s*(%|#(?!n/a|num!|div/0!|\d+\s+#\d))", re.IGNORECASE)  # AFNI's header is #1 #2 …
Lines = list[tuple[int, str]]
"""(line number, text) pairs."""


def parse(name: str, data: bytes) -> Stored:
    """rows × columns as float64, with NaN for missing cells."""
    if (text := decode(data)) is None:
        raise InputError(f"{name}: this is not a text file. Save it as CSV, or remove it.")
    numbered = enumerate(text.split("\n"), 1)
    lines = [(n, line) for n, line in numbered if line.strip(" ") and not _COMMENT.match(line)]
    if not lines:
        raise InputError(f"{name}: the file is empty. Export it again, or remove it.")
    if not any(line.strip(",;\t ") for _, line in lines):
        raise _no_numbers(name)
    separator = guess_separator([max(_probes(lines), key=len)[:600]])
    if any('"' in line for _, line in lines):
        lines = [(n, "\t".join(split_rows(line, separator, name)[0])) for n, line in lines]
        separator = "\t"
    _refuse_named_pairs(name, lines, separator)
    header, lines = _split_header(name, lines, separator)
    rows, lines = _rectangle(name, lines, separator)
    skip = min(_leading_words(_cells(line, separator)) for line in _probes(lines))
    cells = (pc.list_slice(rows, skip) if skip else rows).flatten()
    values, blank = _numbers(name, cells, lines, skip)
    if not skip and values.shape[1] > 1 and _is_index(values[~blank.all(axis=1), 0], values[:, 1:]):
        values, blank, skip = values[:, 1:], blank[:, 1:], 1
    keep_rows, keep_columns = _without_padding(blank)
    named = np.array([bool(label) for label in header[skip:]])
    if len(named) == len(keep_columns) and keep_rows.sum() != keep_columns.sum():
        keep_columns = named | ~blank.all(axis=0)  # in a time series, an empty column with a name is a node
    values = values[keep_rows][:, keep_columns]
    if not values.size:
        raise _no_numbers(name)
    labels = pc.list_element(rows, 0).filter(keep_rows).to_pylist() if skip else None
    return in_memory(
        values,
        row_labels=tuple(label.strip() for label in labels) if labels else None,
        column_labels=tuple(filter(None, header))[-values.shape[1] :] if header else None,
    )


def _no_numbers(name: str) -> InputError:
    return InputError(f"{name}: there are no rows of numbers. Export it again, or remove it.")


def _refuse_named_pairs(name: str, lines: Lines, separator: str) -> None:
    """An edge list's rows may be in any order, so names do not say which node of the atlas is which."""
    typical = _cells(_probes(lines)[1], separator)
    words = [place for place, cell in enumerate(typical[:3]) if _is_word(cell)]
    if len(words) != 2 or _is_word(typical[-1]):
        return
    rows = [cells for _, line in lines if len(cells := _cells(line, separator)) == len(typical)]
    sources, targets = ({cells[place] for cells in rows} for place in words)
    if len(sources & targets) > len(sources | targets) / 2:
        raise InputError(
            f"{name}: this is an edge list with named nodes, which does not give their order in the atlas. "
            "Save it with the nodes' numbers in place of their names, or save a matrix."
        )


def _probes(lines: Lines) -> list[str]:
    """A few lines that are data, whatever stands above or below it."""
    filled = [line for _, line in lines if line.strip(",;\t ")] or [""]
    return [filled[len(filled) * quarter // 4] for quarter in (1, 2, 3)]


def _cells(line: str, separator: str) -> list[str]:
    return line.split() if separator == " " else [cell.strip() for cell in line.split(separator)]


def _is_word(cell: str) -> bool:
    return not _NUMBER.fullmatch(cell) and cell.lower() not in _MISSING


def _leading_words(cells: list[str]) -> int:
    return next((place for place, cell in enumerate(cells[:-1]) if not _is_word(cell)), len(cells[:-1]))


def _split_header(name: str, lines: Lines, separator: str) -> tuple[list[str], Lines]:
    """The header's labels, if any, and the lines below it and any titles."""
    typical = max((_cells(line, separator) for line in _probes(lines)), key=len)
    header: list[str] = []
    for place, (_, line) in enumerate(lines):
        cells = [cell for cell in _cells(line, separator) if cell]
        wide = len(cells) >= len(typical) / 2
        if wide and (_mostly_words(cells) or (not header and _are_node_numbers(cells, typical))):
            header = _cells(line, separator)
        elif header or (cells and (wide or not _is_word(cells[0]))):
            return header, lines[place:]
        elif not cells and not any(_is_word(_cells(text, separator)[0]) for _, text in lines[: place + 2]):
            return header, lines[place:]  # an empty first node, or padding that is dropped later
    raise _no_numbers(name)


def _mostly_words(cells: list[str]) -> bool:
    return sum(map(_is_word, cells[-8:])) > len(cells[-8:]) / 2


def _are_node_numbers(cells: list[str], typical: list[str]) -> bool:
    def numbers(texts: list[str]) -> NDArray[np.float64]:
        return np.array([float(t.replace(",", ".").replace("−", "-")) for t in texts if _NUMBER.fullmatch(t)])

    # The first cell may be the corner above an index column.
    return _is_index(numbers(cells[1:20]), numbers(typical[:20]), times=False)


def _is_index(line: NDArray[np.float64], data: NDArray[np.float64], times: bool = True) -> bool:
    """Whether a row or column of numbers counts nodes, time points or participants."""
    if len(line) < 2 or not np.isfinite(line).all() or line.min() < 0:
        return False
    steps = np.diff(line)
    if (line == line.round()).all() and len(set(line)) == len(line):
        finite = data[np.isfinite(data)]
        if (steps == 1).all() or (len(line) > 3 and (finite != finite.round()).any()):
            return True
    return times and len(line) >= 10 and steps[0] > 0 and np.allclose(steps, steps[0], rtol=1e-3, atol=0)


def _rectangle(name: str, lines: Lines, separator: str) -> tuple[pa.ListArray, Lines]:
    """The lines split into equally many cells."""
    padding = " \t" if separator == " " else f"{separator} "
    for trim in (False, True):
        if trim or separator == " ":  # a trailing separator may be on some lines only
            lines = [(number, line.rstrip(padding)) for number, line in lines if line.strip(padding)]
        if separator != " ":
            rows = pc.split_pattern(pa.array([line for _, line in lines], pa.string()), separator)
        else:
            rows = pc.ascii_split_whitespace(pa.array([line.strip() for _, line in lines], pa.string()))
        lengths = pc.list_value_length(rows).to_pylist()
        if not lengths:
            raise _no_numbers(name)
        if len(set(lengths)) == 1:
            return rows, lines
    usual = commonest(lengths)
    place = next(place for place, length in enumerate(lengths) if length != usual)
    cut = place == len(lines) - 1 and lengths[place] < usual
    raise InputError(
        f"{name}: line {lines[place][0]} has {lengths[place]} values where the others have {usual}. "
        + ("The file looks cut short: copy or export it again." if cut else "Correct that line.")
    )


def _numbers(
    name: str, cells: pa.StringArray, lines: Lines, skipped: int
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The cells' values and which cells are empty, both rows × columns."""
    blank = pc.binary_length(cells).to_numpy() == 0
    try:
        values = np.full(len(cells), np.nan)
        values[~blank] = pc.cast(cells.filter(~blank) if blank.any() else cells, pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        tidy = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
        blank = pc.binary_length(tidy).to_numpy() == 0
        tidy = pc.replace_substring(pc.replace_substring(tidy, ",", "."), "−", "-")
        tidy = pc.if_else(pc.is_in(tidy, pa.array(_MISSING)), "nan", tidy)
        try:
            values = pc.cast(tidy, pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            place = pc.index(pc.match_substring_regex(tidy, f"^({_NUMBER.pattern})$"), False).as_py()
            row, column = divmod(place, len(cells) // len(lines))
            raise InputError(
                f"{name}: line {lines[row][0]}, column {column + skipped + 1} holds "
                f"{cells[place].as_py()[:30]!r}, which is not a number. Correct it, or write NaN for missing."
            ) from None
    return values.reshape(len(lines), -1), blank.reshape(len(lines), -1)


def _without_padding(blank: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which rows and columns to keep. An empty row with an empty column to match is an empty node."""
    rows, columns = (~np.asarray(blank.all(axis=axis)) for axis in (1, 0))
    n, place = len(rows), np.arange(len(columns))
    if n <= len(columns) and not columns[n:].any():
        one_triangle = blank[:, :n][np.triu_indices(n, 1)].all() or blank[np.tril_indices(n, -1)].all()
        if one_triangle or (rows == columns[:n]).all():
            return np.ones(n, bool), place < n
    if rows.sum() == columns.sum() or not columns.any():
        return rows, columns
    return rows, place <= place[columns][-1]
