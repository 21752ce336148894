"""A composite's scoring sheet on a page: the workbook, and scoring a new table."""

from dataclasses import replace
from pathlib import Path

import streamlit as st

from pages.widgets.access import require_sign_in
from pages.widgets.display import download, download_table
from pages.widgets.questions import show_questions
from pages.widgets.text import bullets, md, say
from ttt_core.base.questions import OpenQuestions
from ttt_core.base.wording import listed
from ttt_core.composites.composite import Composite
from ttt_core.composites.sheet import Sheet, apply_sheet, scoring_sheet, unmatched
from ttt_core.composites.workbook import read_people, workbook_bytes
from ttt_core.readers.tables import TABLE_SUFFIXES, Table, TableOptions
from ttt_core.results.result import Result
from ttt_core.workspace.files import scratch


def sheet_section(result: Result, composite: Composite) -> None:
    sheet = scoring_sheet(result, composite)
    say(
        "The scoring sheet works this composite out for new people, with no scan. It needs "
        f"{listed(sheet.inputs, 20)}.",
        sheet.stand_ins,
    )
    st.warning(sheet.warning)
    name = f"{sheet.name} scoring sheet{' simulated' if sheet.simulated else ''}.xlsx".replace("/", " ")
    download(
        "Download the workbook",
        name,
        lambda: workbook_bytes(sheet),
        f"{result.key}{composite}",
        type="primary",
    )
    st.subheader("Score a new table", anchor=False)
    require_sign_in()
    if upload := st.file_uploader(
        "The filled-in workbook, or any table with a row for each person. It is not kept.", TABLE_SUFFIXES
    ):
        _score(sheet, upload.name, upload.getvalue(), f"decimal.{upload.file_id}")


def _score(sheet: Sheet, name: str, content: bytes, slot: str) -> None:
    options = TableOptions(decimal=st.session_state.get(slot))
    table = _read(name, content, options)
    if len(table.parts) > 1:
        first = table.parts.index(table.part) if table.part else 0
        part = st.selectbox("Sheet or variable", table.parts, first, width=360)
        table = _read(name, content, replace(options, sheet=part, variable=part))
    columns = {
        wanted: st.selectbox(md(f"Which column holds '{wanted}'?"), list(table.texts), None, width=360)
        for wanted in unmatched(sheet, table)
    }
    if None in columns.values():
        return
    try:
        scored = apply_sheet(sheet, table, {wanted: str(column) for wanted, column in columns.items()})
    except OpenQuestions as asked:  # the sheet knows the codes, so only the decimal mark can be open
        show_questions(
            asked.questions, lambda given: st.session_state.update({slot: given[0][1].value}), slot
        )
        return
    bullets(scored.notes)
    st.dataframe(scored.table.round(3), hide_index=True)
    st.caption("**composite_z** is on the scale of the study: 0 is its average, and 1 is one SD above.")
    download_table("Download the scores", f"{sheet.name} research scores", scored.table, sheet.simulated)


def _read(name: str, content: bytes, options: TableOptions) -> Table:
    with scratch() as folder:
        path = folder / Path(name).name
        path.write_bytes(content)
        return read_people(path, options)
