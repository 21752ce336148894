"""Delimited text to rows of cells."""

import csv
import io
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import charset_normalizer

from ttt_core.base.errors import InputError
from ttt_core.data.options import TableOptions
from ttt_core.readers.tables.spelling import is_number
from ttt_core.readers.tables.table import Grid

_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 60
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?[,;\t]*(?=\n)', re.IGNORECASE)
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\x1a]")
_FENCE = re.compile(r"^ *```\w* *$", re.MULTILINE)
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'([-+]?[\d.,]+)""")


def read_text(path: Path, options: TableOptions) -> Grid:
    decoded = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"])
    best = decoded.best()
    if best is None or "\0" in str(best):
        raise InputError(f"{path.name}: this is not a table that can be read. Save it as CSV UTF-8 or Excel.")
    text = re.sub(r"\r+\n|\r", "\n", _INVISIBLE.sub("", str(best)))
    text = _FENCE.sub("", unicodedata.normalize("NFC", text))
    separator = options.separator
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], separator or hint[1]
    separator = separator or _guess_separator(text)
    rows = _split(text, separator, path.name)
    if not text.endswith("\n"):
        _check_last_row(rows, path.name)
    return Grid(rows, replace(options, separator=separator))


def _lines(text: str, separator: str) -> io.StringIO:
    return io.StringIO(re.sub(r"(?m)^ +| +$", "", text.replace("\t", " ")) if separator == " " else text)


def _split(text: str, separator: str, name: str) -> list[list[str]]:
    rows: list[list[str]] = []
    reader = csv.reader(_lines(text, separator), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if reader.line_num > len(rows) + 1 and _swallows_rows(row, separator, rows):
                raise csv.Error
            rows.append(cells)
    except csv.Error:
        raise InputError(
            f'{name}, row {len(rows) + 1}: a quotation mark (") opens a cell and is not closed, so the rows '
            "below it run together. Remove the mark, or save the table again from a spreadsheet."
        ) from None
    if '="' in text or "'" in text:
        return [[_without_text_mark(cell) for cell in row] for row in rows]
    return rows


def _swallows_rows(row: list[str], separator: str, above: list[list[str]]) -> bool:
    """Whether a cell of several lines holds whole rows of the table."""
    width = len(above[-1]) if above else 0
    later_lines = (line for cell in row for line in cell.split("\n")[1:])
    return width > 1 and any(
        line.count(separator) >= width - 1 and (len(row) != width or width > 4) for line in later_lines
    )


def _without_text_mark(cell: str) -> str:
    """Exports write `="007"` or `'007` to keep a spreadsheet from dropping the zeros."""
    marked = _KEPT_AS_TEXT.fullmatch(cell)
    return marked[1] or marked[2] or "" if marked else cell


def _guess_separator(text: str) -> str:
    """The separator that gives the most cells with no other separator left inside them.

    `csv.Sniffer` is misled by decimal commas and by a title above the header.
    """
    lines = list(islice(filter(str.strip, io.StringIO(text[:2_000_000])), _SAMPLE_ROWS))
    lines = [line[:20_000] for line in lines]
    scores = {}
    for separator in _SEPARATORS:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
        split = [row for row in rows if len(row) > 1]
        if split and 2 * len(split) >= len(rows) - min(10, len(rows) // 2):
            scores[separator] = sum(_is_one_value(cell.strip()) for row in split for cell in row)
    if scores:
        return max(scores, key=scores.__getitem__)
    if any("\t" in line.strip() for line in lines[:1]):  # columns of very different lengths
        return "\t"
    return " " if _is_regular([line.split() for line in lines]) else ","


def _is_one_value(cell: str) -> bool:
    return not any(separator in cell for separator in _SEPARATORS) or is_number(cell)


def _is_regular(rows: list[list[str]]) -> bool:
    """Whether most rows have the same several cells, with a number among them."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and any(map(is_number, row)))
    return bool(widths) and 2 * max(widths.values()) >= len(rows)


def _check_last_row(rows: list[list[str]], name: str) -> None:
    widths = {len(row) for row in rows[-20:-1] if any(row)}
    if len(rows) > 3 and len(widths) == 1 and 1 < len(rows[-1]) < min(widths):
        raise InputError(
            f"{name}, row {len(rows)}: the file ends after {len(rows[-1])} of {min(widths)} cells, so it "
            "seems to be cut off. Copy or save it again."
        )
