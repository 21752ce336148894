"""A study's tables of scores: adding, previewing, correcting, replacing and removing them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets.state import attempt, remember, renew, saved, tell, turn, typed_path, upload
from pages.widgets.text import bullets, explained, md, show_error
from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_TABLE_BYTES
from ttt_core.base.names import names
from ttt_core.base.wording import counted
from ttt_core.readers.tables import Table, TableOptions, read_table
from ttt_core.workspace.studies import Study
from ttt_core.workspace.study_tables import add_tables, remove_table

_MEGABYTES = MAX_TABLE_BYTES // 2**20
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces"}
_DECIMALS = {".": "Point, as in 1.5", ",": "Comma, as in 1,5"}
_PREVIEW_ROWS = 100


def tables_of(study: Study) -> list[Table]:
    return remember("tables", (study.id, study.tables), study.read_tables)


def tables_section(study: Study) -> None:
    st.subheader("2. Scores", anchor=False)
    tables: Sequence[Table | None] = [None] * len(study.tables)
    with st.container():
        with explained():
            tables = tables_of(study)
        for place, table in enumerate(tables):
            file = study.tables[place].file
            size = (
                f": {counted(len(table.cells), 'row')}, {counted(len(table.texts), 'column')}"
                if table
                else ""
            )
            sheet = f", {table.options.sheet}" if table and table.options.sheet and table.parts[1:] else ""
            slot = f"{study.id}.{place}.{file}"
            box = st.expander(md(Path(file).name + sheet + size), key=f"table.{slot}", on_change="rerun")
            if box.open:
                with box, explained():
                    _stored_table(study, place, table, slot)
    with st.expander("Add another table") if study.tables else st.container(), explained():
        slot = f"scores.{study.id}"
        label = "A table with a row for each participant: CSV, TSV, Excel, SPSS or MATLAB"
        files = upload(label, slot, accept_multiple_files=True, max_upload_size=_MEGABYTES)
        path = typed_path("Or the path of a table on this computer", f"{slot}.{turn(slot)}.path", width=640)
        _take(study, files.paths if files else [path] if path else [], slot)


def _stored_table(study: Study, place: int, table: Table | None, slot: str) -> None:
    stored = study.tables[place]
    if table:
        if study.set_aside:
            st.caption("The cells are not shown, because some participants are set aside for confirmation.")
        else:
            st.dataframe(table.cells.head(_PREVIEW_ROWS), height=220)
        bullets(table.notes)
    names_file = stored.options.names_file
    given = replace(stored.options, names_file=names_file and str(study.path(names_file)))
    with explained():
        options = _options(given, table, slot)
        if options != given:
            tell(*add_tables(study, [(study.path(stored.file), options)], place)[1])
            renew(f"names.{slot}")
            st.rerun()
    if table and table.options.sheet and len(table.parts) > 1:
        _another_sheet(study, study.path(stored.file), table, slot)
    newer = upload("Replace it with a newer file", f"replace.{slot}", max_upload_size=_MEGABYTES)
    # What the user said about missing values holds for the newer file too. Its layout may differ.
    codes = TableOptions(missing_codes=given.missing_codes, true_values=given.true_values)
    _take(study, newer.paths if newer else [], f"replace.{slot}", place, codes)
    st.button(
        "Remove this table",
        key=f"remove.{slot}",
        help="Deletes the study's copy. Your own file and finished analyses stay.",
        on_click=attempt,
        args=[lambda: tell(*remove_table(study, place)[1])],
    )


def _another_sheet(study: Study, path: Path, table: Table, slot: str) -> None:
    def add(sheet: str) -> None:
        tell(*add_tables(study, [(path, TableOptions(sheet=sheet))])[1])

    others = [sheet for sheet in table.parts if sheet != table.options.sheet]
    label = "Add another of its sheets as a table"
    saved(st.selectbox, label, f"sheet.{slot}", None, add, options=others, index=None, width=360)


def _take(
    study: Study,
    paths: Sequence[Path],
    slot: str,
    place: int | None = None,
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
                options = _options(options, None, own) if path.is_file() else options
                read_table(path, options)
            except InputError as error:
                with message:
                    show_error(error)
                continue
        ready.append((path, options))
    if paths and len(ready) == len(paths):
        tell(*add_tables(study, ready, place)[1])
        for number in range(len(paths)):
            renew(f"names.{slot}.{turn(slot)}.{number}")
        renew(slot)
        st.rerun()


def _options(given: TableOptions, table: Table | None, slot: str) -> TableOptions:
    """An override for each guess. Empty fields show what was guessed."""
    used = table.options if table else given
    key = f"options.{slot}.{turn(f'names.{slot}')}"

    def pick(label: str, field: str, shown: dict[str, str], **more: Any) -> str | None:
        value, guess = getattr(given, field), getattr(used, field)
        shown = shown | ({value: value} if value and value not in shown else {})
        hint = f"Guessed: {shown.get(guess, guess)}" if guess and not value else "Guess"
        st.session_state.setdefault(f"{key}.{field}", value)
        return st.selectbox(
            label,
            list(shown),
            None,
            lambda one: shown.get(one, one),
            f"{key}.{field}",
            placeholder=hint,
            **more,
        )

    def part(label: str, field: str) -> str | None:
        if table is None:  # the message above lists the parts of a file that could not be read
            return st.text_input(label, getattr(given, field) or "", key=f"{key}.{field}").strip() or None
        return pick(label, field, {one: one for one in table.parts}) if getattr(used, field) else None

    def codes(label: str, field: str, example: str) -> tuple[str, ...]:
        text = ", ".join(f'"{code}"' if "," in code else code for code in getattr(given, field))
        return names(st.text_input(label, text, key=f"{key}.{field}", placeholder=example))

    first, second, third, fourth = st.columns(4)
    with first:
        sheet = part("Sheet of a workbook", "sheet")
        variable = part("Variable of a MATLAB file", "variable")
    with second:
        separator = pick("Between cells", "separator", _SEPARATORS, accept_new_options=True)
        decimal = pick("Decimal mark", "decimal", _DECIMALS)
    with third:
        missing = codes("More values that mean missing", "missing_codes", "such as 99, or span=99")
        true = codes("Values that only look like codes", "true_values", "such as change=-9")
    with fourth:
        label, hint = (
            "Row of column names (0 for none)",
            "Guess" if used.header_row is None else f"Guessed: {used.header_row}",
        )
        st.session_state.setdefault(f"{key}.row", given.header_row)
        row = st.number_input(label, 0, value=None, key=f"{key}.row", placeholder=hint)
        with st.popover("Column names from a file", width="stretch"):
            listing = upload("A list of names, or a MATLAB cell array", f"names.{slot}")
            keep = given.names_file and st.checkbox("Use the names given before", True, key=f"{key}.keep")
    names_file = str(listing.source) if listing else given.names_file if keep else None
    return TableOptions(sheet, row, separator, decimal, variable, names_file, missing, true)
