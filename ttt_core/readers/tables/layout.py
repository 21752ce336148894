"""Finds the header and the data among a file's rows."""

import re
from collections import Counter
from dataclasses import replace

from ttt_core.base.errors import InputError
from ttt_core.base.names import fold
from ttt_core.base.wording import counted, listed
from ttt_core.readers.tables.ids import is_id_name
from ttt_core.readers.tables.spelling import is_number, is_word
from ttt_core.readers.tables.table import Grid

Row = tuple[int, list[str]]
"""A row's number in the file, and its cells."""

_SAMPLE_ROWS = 200
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average", "median", "sd", "std", "min", "max"}


def find_layout(name: str, grid: Grid) -> tuple[Grid, list[int]]:
    """The grid with its names and with data rows alone, all equally long; and those rows' numbers."""
    rows = [(number, cells) for number, cells in enumerate(grid.rows, 1) if any(cells)]
    if not rows:
        raise InputError(f"{name}: the table is empty. Check that it was saved in full.")
    numeric = _numeric_columns(rows[:_SAMPLE_ROWS])
    header_row = grid.options.header_row
    first_row = header_row
    if header_row is None:
        header_row, first_row = _guess_header(rows[:_SAMPLE_ROWS], numeric)
    header = dict(rows).get(header_row, [])
    if header_row and not header:
        raise InputError(f"{name}: row {header_row} is empty, so it cannot be the header. Choose another.")
    body = [row for row in rows if row[0] > header_row and row[0] >= (first_row or 0)]
    notes = []
    if above := len(rows) - len(body) - bool(header):
        notes.append(f"skipped {counted(above, 'row')} above the table.")
    if not header and grid.options.header_row is None:
        notes.append("no row of column names was found, so the columns are numbered.")
    labels: list[str] = []
    if header:
        while len(body) > 2 and _describes_columns(body[0][1], body[1][1], numeric):
            number, cells = body.pop(0)
            labels = labels or cells
            notes.append(f"row {number} describes the columns and is not data.")
        body = _without_repeated_header(header, body, notes)
        header = _fit_header(name, header, body, notes)
    body = _without_totals(body, notes)
    if not body:
        raise InputError(f"{name}: there are column names but no rows under them. Check the file.")
    width = max(len(header), *(len(cells) for _, cells in body))
    header, labels, *data = (
        row + [""] * (width - len(row)) for row in (header, labels, *dict(body).values())
    )
    kept = [place for place in range(width) if header[place] or any(row[place] for row in data)]
    names = [header[place] or f"column {place + 1}" for place in kept]
    laid_out = replace(
        grid,
        rows=data if len(kept) == width else [[row[place] for place in kept] for row in data],
        names=names,
        options=replace(grid.options, header_row=header_row),
        notes=grid.notes + tuple(notes),
        labels={column: labels[place] for column, place in zip(names, kept, strict=True) if labels[place]},
    )
    return laid_out, [number for number, _ in body]


def _numeric_columns(rows: list[Row]) -> set[int]:
    """The columns that hold mostly numbers in the lower half of `rows`, well below any title."""
    votes: Counter[int] = Counter()
    for _, cells in rows[len(rows) // 2 :][-20:]:
        for place, cell in enumerate(cells):
            votes[place] += 1 if is_number(cell) else -is_word(cell)
    return {place for place, vote in votes.items() if vote > 0}


def _guess_header(rows: list[Row], numeric: set[int]) -> tuple[int, int]:
    """The header's row number, 0 for none, and the number of the table's first row."""
    used = Counter(place for _, cells in rows[len(rows) // 2 :] for place, cell in enumerate(cells) if cell)
    columns = {place for place, count in used.items() if count > 1 or len(rows) < 6} or set(used)

    def spread(cells: list[str]) -> int:
        # The first column often has no name, because it held an index.
        return len({min(columns)} | {place for place in columns if place < len(cells) and cells[place]})

    def has_numbers(cells: list[str]) -> bool:
        found = [cell for place, cell in enumerate(cells) if place in numeric]
        return sum(map(is_number, found)) > sum(map(is_word, found)) or not any(map(is_word, found))

    wide = [row for row in rows if spread(row[1]) > len(columns) / 2] or rows
    if not numeric:
        return next((row for row in wide[:5] if any(map(is_id_name, row[1]))), wide[0])[0], 0
    leading = []
    for place, (number, cells) in enumerate(wide):
        is_nda_title = any("subjectkey" in map(fold, below) for _, below in wide[place + 1 : place + 2])
        if has_numbers(cells) and not any(map(is_id_name, cells)) and not is_nda_title:
            break
        leading.append((number, cells))
    if not leading:
        return 0, 0 if len(wide) < len(rows) * 0.9 else wide[0][0]
    filled = {number for number, _ in rows}

    def merit(row: Row) -> tuple[object, ...]:
        number, cells = row
        names = {cell for cell in cells if cell and not is_number(cell)}
        is_known = any(is_id_name(cell) or fold(cell) in ("network", "node") for cell in cells)
        is_labelled = is_known and len(cells) >= len(columns) - 1
        stands_alone = number + 1 not in filled or cells[0].endswith(":")
        return is_labelled, spread(cells), len(names), not stands_alone, len(columns) == 1 and number

    return max(leading, key=merit)[0], 0


def _describes_columns(cells: list[str], below: list[str], numeric: set[int]) -> bool:
    """Whether a row holds descriptions or units, as the one under an NDA download's header does."""
    over_numbers = [cell for place, cell in enumerate(cells) if place in numeric and cell]
    if not over_numbers or any(map(is_number, cells)):
        return False
    if not any(map(is_word, over_numbers)):  # a dash for "no unit", in a row that belongs to nobody
        return not cells[0] and 0 not in numeric and set(cells) <= {"", "-", "–", "—"}
    # `Attention,about 32` is data with a slip in it, which must be named and not skipped.
    continues = any(mine and mine == theirs for mine, theirs in zip(cells, below, strict=False))
    if continues or (cells[0] and all(re.search(r"\b\d", cell) for cell in over_numbers)):
        return False
    # A participant who has only remarks for scores still has an ID shaped like the next one.
    shapes = [[re.sub(r"\d+", "0", cell) for cell in row] for row in (cells, below)]
    if any(mine == theirs and "0" in mine for mine, theirs in zip(*shapes, strict=False)):
        return False
    is_remark = len(set(over_numbers)) == 1 and " " not in over_numbers[0] and bool(cells[0])
    return not is_remark and not any(cell[0] in "<>≤≥" for cell in over_numbers)


def _without_repeated_header(header: list[str], body: list[Row], notes: list[str]) -> list[Row]:
    kept = [row for row in body if row[1] != header] if any(map(is_word, header)) else body
    if len(kept) < len(body):
        notes.append(f"skipped {counted(len(body) - len(kept), 'repeat')} of the header.")
    return kept


def _without_totals(body: list[Row], notes: list[str]) -> list[Row]:
    """Less any last rows that sum the others up."""
    firsts = [fold(next(filter(None, cells))).rstrip(":") for _, cells in body]
    end = len(body)
    while end > 3 and firsts[end - 1] in _TOTALS and firsts.count(firsts[end - 1]) == 1:
        end -= 1
    if end < len(body):
        notes.append(f"skipped the summary under the table ({listed(firsts[end:])}).")
    return body[:end]


def _fit_header(name: str, header: list[str], body: list[Row], notes: list[str]) -> list[str]:
    """The header, lined up with rows that have more cells than it has."""
    header = [re.sub(r"^#\s+", "", header[0]), *header[1:]]
    long = [(number, cells) for number, cells in body if any(cells[len(header) :])]
    one_more = all(len(cells) == len(header) + 1 for _, cells in body)
    if long and one_more and not is_id_name(header[0]) and len({row[0] for _, row in body}) == len(body):
        notes.append("the header is one name short, as R writes it, so the first column holds row names.")
        return ["", *header]
    if long:
        number, cells = long[0]
        raise InputError(
            f"{name}, row {number}: there are {len(cells)} cells but {counted(len(header), 'column name')}, "
            "so values could land in the wrong column. Look for a separator inside a value, such as a "
            "decimal comma, or set the header row or the separator."
        )
    short = [str(number) for number, cells in body if len(cells) < len(header) and any(header[len(cells) :])]
    if short:
        notes.append(
            f"{counted(len(short), 'row')} ended early ({listed(short, 3)}); the last cells count as blank."
        )
    return header
