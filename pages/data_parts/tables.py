"""A study's tables of scores: adding, previewing, correcting, replacing and removing them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets.state import attempt, button, remember, renew, saved, tell, turn, typed_path, upload
from pages.widgets.text import bullets, explained, md, show_error
from ttt_core.base.changes import Change, with_changes
from ttt_core.base.errors import InputError
from ttt_core.base.hashing import content_hash
from ttt_core.base.limits import MAX_TABLE_BYTES
from ttt_core.base.names import name_list, names
from ttt_core.base.wording import counted
from ttt_core.readers.tables import Table, TableOptions, read_table
from ttt_core.workspace.replacement import compare_tables, newer_options, replace_table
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
    if newer:
        with st.container(border=True):
            _offer_replacement(
                study, stored, table.options if table else given, newer.source, f"replace.{slot}"
            )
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


def _take(study: Study, paths: Sequence[Path], slot: str) -> None:
    """Add the files as soon as all can be read. One that cannot gets its options."""
    ready = []
    for number, path in enumerate(paths):
        own = f"{slot}.{turn(slot)}.{number}"
        try:
            read_table(path)
            ready.append((path, TableOptions()))
        except InputError as error:
            if not path.is_file():
                show_error(error)
            elif read := _read_with_options(path, TableOptions(), own):
                ready.append((path, read[1]))
    if paths and len(ready) == len(paths):
        tell(*add_tables(study.id, ready)[1])
        for number in range(len(paths)):
            renew(f"names.{slot}.{turn(slot)}.{number}")
        renew(slot)
        st.rerun()


def _offer_replacement(study: Study, stored: TableFile, used: TableOptions, path: Path, slot: str) -> None:
    own, above = f"{slot}.{turn(slot)}.{content_hash(str(path))[:8]}", st.container()
    if not (
        read := _read_with_options(path, remember("newer", path, lambda: newer_options(used, path)), own)
    ):
        return
    newer, options = read

    def use() -> None:
        tell(f"The table was replaced with {path.name}.", *replace_table(study.id, stored, path, options)[1])
        renew(f"names.{own}")
        renew(slot)

    with above:
        st.write(f"**Nothing is saved yet.** This is how {md(path.name)} differs:")
        bullets(compare_tables(study, stored, newer).sentences)
        with st.container(horizontal=True):
            button("Replace the table", (study.id, stored, own, options), use, type="primary")
            button("Keep the old one", own, lambda: renew(slot))


def _read_with_options(path: Path, start: TableOptions, slot: str) -> tuple[Table, TableOptions] | None:
    """For a file that is not in the study yet. None, with the reason shown, while it cannot be read."""
    key, table = f"unsaved.{slot}", None
    options = st.session_state.setdefault(key, start)

    def save(**changes: Change) -> None:
        st.session_state[key] = with_changes(st.session_state[key], changes)

    with st.container(), explained():
        table = read_table(path, options)
    _options(options, table, slot, save, keeps_names=False)
    if st.session_state[key] != options:  # a list of names has come or gone
        st.rerun()
    return (table, options) if table else None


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
