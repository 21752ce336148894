"""A study's tables of scores: adding, previewing, correcting, replacing and removing them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets.state import attempt, button, remember, renew, saved, tell, turn, typed_path, upload
from pages.widgets.text import bullets, explained, md, show_error
from ttt_core.base.changes import Change, with_changes
from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_TABLE_BYTES
from ttt_core.base.names import name_list, names
from ttt_core.base.wording import counted
from ttt_core.readers.tables import Table, TableOptions, read_table
from ttt_core.workspace.studies import Study, TableFile
from ttt_core.workspace.study_tables import add_tables, remove_table, set_table_options

_MEGABYTES = MAX_TABLE_BYTES // 2**20
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces"}
_DECIMALS = {".": "Point, as in 1.5", ",": "Comma, as in 1,5"}
_HEADER_ROWS = {0: "There is none"} | {row: str(row) for row in range(1, 201)}
_PREVIEW_ROWS = 100


def tables_of(study: Study) -> list[Table]:
    return remember("tables", (study.id, study.tables), study.read_tables)


def tables_section(study: Study) -> None:
    st.subheader("2. Scores", anchor=False)
    tables: Sequence[Table | None] = [None] * len(study.tables)
    with st.container():
        with explained():
            tables = tables_of(study)
        for stored, table in zip(study.tables, tables, strict=True):
            file = stored.file
            size = (
                f": {counted(len(table.cells), 'row')}, {counted(len(table.texts), 'column')}"
                if table
                else ""
            )
            sheet = f", {table.options.sheet}" if table and table.options.sheet and table.parts[1:] else ""
            copies = [one for one in study.tables if one.file == file]  # the sheets of one workbook
            slot = f"{study.id}.{copies.index(stored)}.{file}"
            box = st.expander(md(Path(file).name + sheet + size), key=f"table.{slot}", on_change="rerun")
            if box.open:
                with box, explained():
                    _stored_table(study, stored, table, slot)
    with st.expander("Add another table") if study.tables else st.container(), explained():
        slot = f"scores.{study.id}"
        label = "A table with a row for each participant: CSV, TSV, Excel, SPSS or MATLAB"
        files = upload(label, slot, accept_multiple_files=True, max_upload_size=_MEGABYTES)
        path = typed_path("Or the path of a table on this computer", f"{slot}.{turn(slot)}.path", width=640)
        _take(study, files.paths if files else [path] if path else [], slot)


def _stored_table(study: Study, stored: TableFile, table: Table | None, slot: str) -> None:
    if table:
        if study.set_aside:
            st.caption("The cells are not shown, because some participants are set aside for confirmation.")
        else:
            st.dataframe(table.cells.head(_PREVIEW_ROWS), height=220)
        bullets(table.notes)
    given = stored.options
    with explained():
        _options(
            given, table, slot, lambda **changes: tell(*set_table_options(study.id, stored, **changes)[1])
        )
    if table and table.options.sheet and len(table.parts) > 1:
        _another_sheet(study, study.path(stored.file), table, slot)
    newer = upload("Replace it with a newer file", f"replace.{slot}", max_upload_size=_MEGABYTES)
    # What the user said about missing values holds for the newer file too. Its layout may differ.
    codes = TableOptions(missing_codes=given.missing_codes, true_values=given.true_values)
    _take(study, newer.paths if newer else [], f"replace.{slot}", stored, codes)
    button(
        "Remove this table",
        (study.id, stored),
        lambda: tell(*remove_table(study.id, stored)[1]),
        help="Deletes the study's copy. Your own file and finished analyses stay.",
    )


def _another_sheet(study: Study, path: Path, table: Table, slot: str) -> None:
    def add(sheet: Change) -> None:
        tell(*add_tables(study.id, [(path, TableOptions(sheet=sheet.new))])[1])

    others = [sheet for sheet in table.parts if sheet != table.options.sheet]
    label = "Add another of its sheets as a table"
    saved(st.selectbox, label, f"sheet.{slot}", None, add, options=others, width=360)


def _take(
    study: Study,
    paths: Sequence[Path],
    slot: str,
    replaced: TableFile | None = None,
    start: TableOptions | None = None,
) -> None:
    """Add the files as soon as all can be read. One that cannot gets its options."""
    ready = []
    for number, path in enumerate(paths):
        own, options = f"{slot}.{turn(slot)}.{number}", start or TableOptions()
        try:
            read_table(path, options)
        except InputError:
            message = st.container()
            try:
                options = _unsaved_options(options, own) if path.is_file() else options
                read_table(path, options)
            except InputError as error:
                with message:
                    show_error(error)
                continue
        ready.append((path, options))
    if paths and len(ready) == len(paths):
        tell(*add_tables(study.id, ready, replaced)[1])
        for number in range(len(paths)):
            renew(f"names.{slot}.{turn(slot)}.{number}")
        renew(slot)
        st.rerun()


def _unsaved_options(start: TableOptions, slot: str) -> TableOptions:
    """For a file that is not in the study yet."""
    key = f"unsaved.{slot}"

    def save(**changes: Change) -> None:
        st.session_state[key] = with_changes(st.session_state[key], changes)

    _options(st.session_state.setdefault(key, start), None, slot, save, keeps_names=False)
    options: TableOptions = st.session_state[key]
    return options


def _options(
    given: TableOptions, table: Table | None, slot: str, save: Callable[..., None], keeps_names: bool = True
) -> None:
    """An override for each guess. Empty fields show what was guessed."""
    used = table.options if table else given

    def show(
        widget: Any, label: str, field: str, value: Any, read: Any = lambda same: same, **more: Any
    ) -> None:
        key = f"options.{slot}.{field}"
        saved(widget, label, key, value, lambda change: save(**{field: change.map(read)}), **more)

    def pick(label: str, field: str, shown: dict[Any, str], **more: Any) -> None:
        value, guess = getattr(given, field), getattr(used, field)
        options = list(shown) if value is None or value in shown else [*shown, value]
        hint = f"Guessed: {shown.get(guess, guess)}" if guess is not None and value is None else "Guess"
        more |= {"options": options, "format_func": lambda one: shown.get(one, str(one)), "placeholder": hint}
        show(st.selectbox, label, field, value, **more)

    def part(label: str, field: str) -> None:
        if table is None:  # the message above lists the parts of a file that could not be read
            show(st.text_input, label, field, getattr(given, field) or "", lambda text: text.strip() or None)
        elif getattr(used, field):
            pick(label, field, {one: one for one in table.parts})

    def codes(label: str, field: str, example: str) -> None:
        show(st.text_input, label, field, name_list(getattr(given, field)), names, placeholder=example)

    first, second, third, fourth = st.columns(4)
    with first:
        part("Sheet of a workbook", "sheet")
        part("Variable of a MATLAB file", "variable")
    with second:
        pick("Between cells", "separator", _SEPARATORS, accept_new_options=True)
        pick("Decimal mark", "decimal", _DECIMALS)
    with third:
        codes("More values that mean missing", "missing_codes", "such as 99, or span=99")
        codes("Values that only look like codes", "true_values", "such as change=-9")
    with fourth:
        pick("Row of column names", "header_row", _HEADER_ROWS)
        with st.popover("Column names from a file", width="stretch"):
            listing = upload("A list of names, or a MATLAB cell array", f"names.{slot}")
            uploaded = listing and str(listing.source)
            if not keeps_names:  # the upload stays until the table is added
                save(names_file=Change(given.names_file, uploaded))
            elif uploaded:
                attempt(lambda: save(names_file=Change(given.names_file, uploaded)))
                renew(f"names.{slot}")
                st.rerun()
            elif given.names_file:
                button(
                    "Use these names no more", slot, lambda: save(names_file=Change(given.names_file, None))
                )
