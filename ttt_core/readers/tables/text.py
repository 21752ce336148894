"""Delimited text, of tables and of connectomes alike: its encoding, its separator and its rows."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import charset_normalizer

from ttt_core.base.errors import InputError
from ttt_core.readers.tables.spelling import is_number

_SEPARATORS = "\t;|,"
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f]")
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'([-+]?[\d.,]+)""")


def decode(data: bytes) -> str | None:
    """The text with plain line ends and no invisible marks, or None if the bytes are not text."""
    try:
        text = data.decode()  # valid UTF-8 is never anything else, though a short file may look so
    except UnicodeDecodeError:
        best = charset_normalizer.from_bytes(data, cp_isolation=["utf_16", "cp1252"]).best()
        if best is None:
            return None
        text = str(best)
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    if "\r" in text:
        text = re.sub(r"\r\r*\n", "\n", text).replace("\r", "\n")
    return None if "\0" in text else text.replace("\x1a", "")


def split_rows(text: str, separator: str, name: str) -> list[list[str]]:
    """Each row's cells, stripped and unquoted. A space as the separator stands for any run of spaces."""
    if separator == " ":
        text = "".join(line.strip(" \n") + "\n" for line in io.StringIO(text.replace("\t", " ")))
    rows: list[list[str]] = []
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if reader.line_num > len(rows) + 1 and _swallows_rows(row, separator, rows):
                raise csv.Error
            rows.append(list(map(str.strip, row)))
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


def guess_separator(lines: Sequence[str]) -> str:
    """The separator that gives the most cells of these lines with no other separator left inside them.

    `csv.Sniffer` is misled by decimal commas and by a title above the header.
    """
    lines = [re.sub(r'"[^"]*"', "x", line[:20_000]) for line in lines]
    words = [line.split() for line in lines]
    scores = {}
    for separator in _SEPARATORS.replace(",", "") if _has_decimal_commas(words) else _SEPARATORS:
        rows = [line.split(separator) for line in lines]
        split = [row for row in rows if len(row) > 1]
        if split and 2 * len(split) >= len(rows) - min(10, len(rows) // 2):
            scores[separator] = sum(_is_one_value(cell.strip()) for row in split for cell in row)
    if scores:
        return max(scores, key=scores.__getitem__)
    if any("\t" in line.strip() for line in lines[:1]):  # columns of very different lengths
        return "\t"
    return " " if _is_regular(words) else ","


def _has_decimal_commas(rows: list[list[str]]) -> bool:
    """Whether every comma is inside a number that has spaces around it, as in `0,12 0,34 0,56`."""
    found = [(word, len(row)) for row in rows for word in row[:15] if "," in word]
    return bool(found) and all(width > 2 and is_number(word) and word[-1] != "," for word, width in found)


def _is_one_value(cell: str) -> bool:
    return not any(separator in cell for separator in _SEPARATORS) or is_number(cell)


def _is_regular(rows: list[list[str]]) -> bool:
    """Whether most rows have the same several cells, with a number among them."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and any(map(is_number, row)))
    return bool(widths) and 2 * max(widths.values()) >= len(rows)
