"""`ttt sheet`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ttt_core.api import gather
from ttt_core.base.errors import InputError
from ttt_core.commands.composite import add_composite_options, chosen_composite
from ttt_core.commands.console import note, show
from ttt_core.commands.inputs import add_table_options
from ttt_core.composites.sheet import Sheet, apply_sheet, scoring_sheet
from ttt_core.composites.workbook import read_people, read_sheet, workbook_bytes
from ttt_core.readers.tables import TableOptions
from ttt_core.workspace.outputs import output_file
from ttt_core.workspace.results import load_result


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR|SHEET", help="what 'ttt run --out' wrote, or a scoring sheet")
    add_composite_options(parser)
    add("--out", type=Path, metavar="FILE.xlsx", help="write the scoring sheet")
    add("--scores", type=Path, metavar="FILE", help="print the composite for each row of this table")
    add("--column", action="append", default=[], metavar="NAME=COLUMN", help="where the table's name differs")
    add_table_options(parser)


def run(options: Namespace) -> None:
    if not (options.out or options.scores):
        raise InputError("Say what to do: --out FILE.xlsx writes the sheet, and --scores FILE applies it.")
    sheet = _sheet(options)
    note([sheet.warning])
    if options.out:
        _write(sheet, options.out)
    if options.scores:
        table = read_people(options.scores, gather(TableOptions, vars(options)))
        scored = apply_sheet(sheet, table, dict(_pair(text, sheet) for text in options.column))
        note(scored.notes)
        show(scored.table)


def _sheet(options: Namespace) -> Sheet:
    if not options.folder.is_file():
        result = load_result(options.folder)
        return scoring_sheet(result, chosen_composite(options, result))
    if options.tests or options.saved or options.raw_points:
        raise InputError(f"{options.folder} fixes the composite. To choose another, give a results folder.")
    return read_sheet(options.folder)


def _write(sheet: Sheet, path: Path) -> None:
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"{path}: a scoring sheet is an Excel workbook. End its name with .xlsx.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold scores that were typed in. Choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with output_file(path, lambda _: False) as file:
        file.write(workbook_bytes(sheet))
    note([f"Wrote {path}."])


def _pair(text: str, sheet: Sheet) -> tuple[str, str]:
    """Either name may hold an equals sign, so the sheet's own names decide where to cut."""
    for name in sorted(sheet.inputs, key=len, reverse=True):
        if text.startswith(f"{name}="):
            return name, text[len(name) + 1 :]
    name, equals, column = text.partition("=")
    if not equals:
        raise InputError(f"--column '{text}' must be written NAME=COLUMN.")
    return name.strip(), column
