"""A scoring sheet as a workbook with live formulas, and back."""

import io
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.utility import xl_range, xl_range_abs, xl_rowcol_to_cell

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_TABLE_BYTES, check_limit
from ttt_core.base.names import fold
from ttt_core.composites.sheet import AVERAGE, MISSING, OUTSIDE, SCORED, UNSEEN, Quantity, Sheet
from ttt_core.readers.tables import Table, TableOptions, read_table, table_from_frame
from ttt_core.readers.tables.spelling import cell_text, level_key

PEOPLE = 200
_HEADER = 4  # the row of column names on the Scores tab, from 0
_MADE = ("composite", "composite z", "outcome")
_TITLES = ("Row", "Covariate", "Category", "Value", "Lowest", "Highest")
_MEMBER_ROWS = ("weight", "mean", "sd", "lowest", "highest")
_FIRST, _FACTS = len(_TITLES), 1 + len(_MEMBER_ROWS)  # the members' first column; the first row after theirs
_FACT_ROWS = ("composite mean", "composite sd", "participants", "name", "simulated")
_TERMS = _FACTS + len(_FACT_ROWS)
_BEND = "per cubed unit above value"
_SPARE_CODES = 5  # empty rows of the Missing tab that the formulas read too
_HOW = (
    "Type or paste one person a row, in the shaded cells. Each test's z is its score, less what is expected "
    "from the covariates, over its SD. The composite is their weighted sum, and 'composite z' puts it on the "
    f"scale of the study (mean 0, SD 1). For a category that the study lacked, type {AVERAGE}. The formulas "
    "read the Weights tab, and pass over the codes on the Missing tab; copy the last row down for more "
    "people."
)


def workbook_bytes(sheet: Sheet) -> bytes:
    """Write a scoring sheet as an Excel workbook with live formulas.

    Parameters
    ----------
    sheet : Sheet
        From `scoring_sheet`.

    Returns
    -------
    bytes
        The content of an `.xlsx` file, with a Scores tab to fill in, a Weights tab, and a Missing tab of
        codes.
    """
    data = io.BytesIO()
    # Names come from users' files, so nothing is taken for a formula or a link unless it is written as one.
    with xlsxwriter.Workbook(
        data, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    ) as book:
        scores, weights, missing = map(book.add_worksheet, ("Scores", "Weights", "Missing"))
        bold = book.add_format({"bold": True, "text_wrap": True, "bottom": 1})
        for tab in scores, weights, missing:
            tab.add_write_handler(str, lambda tab, *cell: tab.write_string(*cell))  # even `{=…}`
        for number, row in enumerate(_weight_rows(sheet)):
            weights.write_row(number, 0, row, None if number else bold)
        weights.set_column(0, _FIRST + len(sheet.members), 16)
        missing.write_row(0, 0, list(sheet.ranges), bold)
        for column, name in enumerate(sheet.ranges):
            missing.write_column(1, column, sheet.codes(name))
        missing.set_column(0, len(sheet.ranges) - 1, 16)
        _write_scores(book, scores, sheet, bold)
    return data.getvalue()


def read_sheet(path: str | Path) -> Sheet:
    """From a workbook that `workbook_bytes` made, with any weights and codes changed since."""
    from python_calamine import CalamineError, CalamineWorkbook

    path = Path(path)
    check_limit(path.name, path.stat().st_size, MAX_TABLE_BYTES, "bytes", "Give a scoring sheet.")
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheet = _sheet_from(book.get_sheet_by_name("Weights", load_merged_cells=False).to_python())
            if "Missing" not in book.sheet_names:  # as in a sheet of release 0.1.0
                return sheet
            rows = book.get_sheet_by_name("Missing", load_merged_cells=False).to_python()
        codes = [
            tuple(cell if isinstance(cell, int | float) else str(cell) for cell in column[1:] if cell != "")
            for column in zip(*rows, strict=True)
        ]
        return replace(sheet, missing_codes=dict(zip(sheet.ranges, codes, strict=True)))
    except (CalamineError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{path.name} is not a scoring sheet, or its Weights or Missing tab has been damaged. Write "
            "the sheet again."
        ) from error


def read_people(path: Path, options: TableOptions) -> Table:
    """The table of people to score. Of a filled-in workbook, that is what was typed on its Scores tab."""
    rows = _scores_tab(path) if fold(options.sheet or "Scores") == "scores" else {}
    header = next((number for number, row in rows.items() if set(_MADE) <= set(row)), None)
    if header is None:
        return read_table(path, options)
    names = rows[header][: rows[header].index(_MADE[0])]
    typed = {n: row[: len(names)] for n, row in rows.items() if n > header and any(row[: len(names)])}
    if not typed:
        raise InputError(f"{path.name}: nobody is on its Scores tab yet. Type one person a row, and save it.")
    table = table_from_frame(pd.DataFrame(typed.values(), columns=names), path.name, options)
    return replace(table, cells=table.cells.set_axis(pd.Index(typed, name="row")))


def _scores_tab(path: Path) -> dict[int, list[str]]:
    """Its rows by their numbers. Any other file has none, and `read_table` says what is wrong with it."""
    from python_calamine import CalamineError, CalamineWorkbook

    with suppress(CalamineError, OSError):
        if path.stat().st_size <= MAX_TABLE_BYTES:
            with CalamineWorkbook.from_path(path) as book:
                tab = book.get_sheet_by_name("Scores", load_merged_cells=False)
                rows = enumerate(tab.to_python(skip_empty_area=False), 1)
                return {number: list(map(cell_text, row)) for number, row in rows}
    return {}


def _weight_rows(sheet: Sheet) -> list[list[Any]]:
    rows: list[list[Any]] = [[*_TITLES, *sheet.members.index]]
    rows += [[name, *[None] * (_FIRST - 1), *sheet.members[name]] for name in _MEMBER_ROWS]
    facts = sheet.mean, sheet.sd, int(sheet.n), sheet.name, "yes" if sheet.simulated else "no"
    rows += [[name, None, None, value] for name, value in zip(_FACT_ROWS, facts, strict=True)]
    rows += [
        ["per unit above value", q.name, None, q.centre, q.low, q.high, *q.slopes] for q in sheet.quantities
    ]
    rows += [
        [_BEND, q.name, None, knot, None, None, *points]
        for q in sheet.quantities
        for knot, points in zip(q.knots, q.bends, strict=True)
    ]
    for name, adjustments in sheet.categories.items():
        for level, points in adjustments.items():
            # A spreadsheet turns a typed 01 or 1.0 into 1.
            typed = level if level_key(level) == fold(level) else level_key(level)
            rows.append(["category", name, typed, None, None, None, *points])
    return rows


def _sheet_from(rows: list[list[Any]]) -> Sheet:
    def numbers(cells: list[Any]) -> Any:
        return np.array([float(cell) for cell in cells])

    named = {row[0]: row for row in rows}
    tests = [str(test) for test in rows[0][_FIRST:]]
    members = pd.DataFrame({name: numbers(named[name][_FIRST:]) for name in _MEMBER_ROWS}, tests)
    mean, sd, n, title, simulated = (named[name][3] for name in _FACT_ROWS)
    lines: dict[str, tuple[float, float, float, Any]] = {}
    bends: dict[str, list[Any]] = defaultdict(list)
    categories: dict[str, dict[str, Any]] = defaultdict(dict)
    for kind, name, level, *cells in rows[_TERMS:]:
        if kind == "category":
            categories[str(name)][str(level)] = numbers(cells[3:])
        elif kind == _BEND:
            bends[str(name)].append(numbers([cells[0], *cells[3:]]))
        else:
            centre, low, high = numbers(cells[:3])
            lines[str(name)] = centre, low, high, numbers(cells[3:])
    curves = {name: np.reshape(bends[name], (-1, 1 + len(tests))) for name in lines}
    quantities = [Quantity(name, *lines[name], curves[name][:, 0], curves[name][:, 1:]) for name in lines]
    if not tests or not min(float(sd), *members["sd"]) > 0:
        raise ValueError("an SD must be above 0")
    parts = members, tuple(quantities), dict(categories)
    return Sheet(str(title), simulated != "no", int(n), *parts, float(mean), float(sd))


def _write_scores(book: Any, tab: Any, sheet: Sheet, bold: Any) -> None:
    made = [*_MADE, *(f"{test} z" for test in sheet.members.index)]
    first, last = 1 + len(sheet.inputs), len(sheet.inputs) + len(made)
    tab.write(
        0, 0, f"{sheet.name}: scoring sheet, from {sheet.n} participants", book.add_format({"bold": True})
    )
    for row, text, style in (
        (1, sheet.warning, {"bold": True, "font_color": "#B34700"}),
        (2, f"{_HOW} {sheet.stand_ins}".strip(), {}),
    ):
        tab.merge_range(row, 0, row, 7, text, book.add_format(style | {"text_wrap": True, "valign": "top"}))
        tab.set_row(row, 20 + 15 * (len(text) // 110))
    tab.write_row(_HEADER, 0, ["ID", *sheet.inputs, *made], bold)
    tab.set_column(0, last, 15)
    tab.set_column(first + 2, first + 2, 44)
    tab.freeze_panes(_HEADER + 1, 0)
    shaded = book.add_format({"bg_color": "#FFF8E1", "border": 1, "border_color": "#DDDDDD"})
    number = book.add_format({"num_format": "0.00"})
    n_code_rows = max(len(sheet.codes(name)) for name in sheet.ranges) + _SPARE_CODES
    for row in range(_HEADER + 1, _HEADER + 1 + PEOPLE):
        tab.write_row(row, 0, [None] * first, shaded)
        for column, formula in enumerate(_formulas(sheet, row, n_code_rows), first):
            tab.write_formula(row, column, formula, number, "")


def _formulas(sheet: Sheet, row: int, n_code_rows: int) -> list[str]:
    """One person's composite, composite z, outcome, and each member's z."""
    k, n_numbers, n_inputs = len(sheet.members), len(sheet.members) + len(sheet.quantities), len(sheet.inputs)

    def own(first: int, last: int | None = None) -> str:
        return xl_range(row, first, row, last or first)

    def fixed(line: int, column: int) -> str:
        return "Weights!" + xl_rowcol_to_cell(line, column, True, True)

    def across(name: str) -> str:
        line = 1 + _MEMBER_ROWS.index(name)
        return "Weights!" + xl_range_abs(line, _FIRST, line, _FIRST + k - 1)

    def down(lines: range, column: int) -> str:
        return "Weights!" + xl_range_abs(lines[0], column, lines[-1], column)

    quantities = [(own(1 + k + at), _TERMS + at) for at in range(len(sheet.quantities))]
    curved = [
        pair for pair, quantity in zip(quantities, sheet.quantities, strict=True) for _ in quantity.knots
    ]
    bends = [
        (f"(MAX({cell}-{fixed(line, 3)},0)^3-MAX({fixed(centre, 3)}-{fixed(line, 3)},0)^3)", line)
        for line, (cell, centre) in enumerate(curved, _TERMS + len(quantities))
    ]
    matches, blanks, start = [], [], _TERMS + len(quantities) + len(bends)
    for at, adjustments in enumerate(sheet.categories.values()):
        lines, typed = range(start, start := start + len(adjustments)), f"TRIM({own(1 + n_numbers + at)})"
        # MATCH and VLOOKUP would take a * or ? in a category for a wildcard.
        known, number = f"LOWER(TRIM({down(lines, 2)}))", f'IFERROR(VALUE({typed})&"","")'
        matches.append((f"--(EXACT({known},LOWER({typed}))+EXACT({known},{number})>0)", lines))
        blanks.append(f'{typed}=""')
    codes = "Missing!" + xl_range_abs(1, 0, n_code_rows, n_numbers - 1)
    is_code = f"SUMPRODUCT(ISNUMBER({codes})*({codes}={own(1, n_numbers)}))>0"
    missing = ",".join([f"COUNT({own(1, n_numbers)})<{n_numbers}", is_code, *blanks])
    unseen = ",".join([f"SUMPRODUCT({match})=0" for match, _ in matches] or ["FALSE"])
    outside = [f"SUMPRODUCT(({own(1, k)}<{across('lowest')})+({own(1, k)}>{across('highest')}))>0"]
    outside += [f"{cell}<{fixed(line, 4)},{cell}>{fixed(line, 5)}" for cell, line in quantities]
    outcome = (
        f'=IF(COUNTA({own(0, n_inputs)})=0,"",IF(OR({missing}),"{MISSING}",IF(OR({unseen}),"{UNSEEN}",'
        f'IF(OR({",".join(outside)}),"{OUTSIDE}","{SCORED}"))))'
    )
    values = [
        f"SUMPRODUCT({own(n_inputs + 4, n_inputs + 3 + k)},{across('weight')})",
        f"({own(n_inputs + 1)}-{fixed(_FACTS, 3)})/{fixed(_FACTS + 1, 3)}",
    ]
    for member, column in enumerate(range(_FIRST, _FIRST + k)):
        terms = [own(1 + member), fixed(1 + _MEMBER_ROWS.index("mean"), column)]
        terms += [f"{fixed(line, column)}*({cell}-{fixed(line, 3)})" for cell, line in quantities]
        terms += [f"{fixed(line, column)}*{cubed}" for cubed, line in bends]
        terms += [f"SUMPRODUCT({match},{down(lines, column)})" for match, lines in matches]
        values.append(f"({'-'.join(terms)})/{fixed(1 + _MEMBER_ROWS.index('sd'), column)}")
    guarded = [f'=IF(LEFT({own(n_inputs + 3)},{len(SCORED)})="{SCORED}",{value},"")' for value in values]
    return [*guarded[:2], outcome, *guarded[2:]]
