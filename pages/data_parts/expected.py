"""Asking for the columns that a study is meant to have, but whose names are not known or were not found."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st

from pages.widgets.state import button, saved
from pages.widgets.text import md, say
from ttt_core.base.changes import Change
from ttt_core.readers.matching.descriptions import ColumnInfo
from ttt_core.readers.matching.joining import Joined
from ttt_core.workspace.studies import ExpectedColumn, Study
from ttt_core.workspace.study_columns import TEST, answer_expected


def expected_section(study: Study, joined: Joined, columns: Sequence[ColumnInfo]) -> None:
    named = {name for name, measure in study.measures.items() if measure.label}
    free = [info for info in columns if info.name not in named | set(study.choices.covariates)]
    with st.container(border=True):
        st.subheader("Which columns are these?", anchor=False)
        say("Everything else is set up. A column is never guessed, so the analysis waits for your answers.")
        for expected in study.expected:
            kinds = ("numeric",) if expected.role == TEST else ("numeric", "category")
            _ask(
                study, expected, _options(study, expected, joined, [one for one in free if one.kind in kinds])
            )


def _options(
    study: Study, expected: ExpectedColumn, joined: Joined, columns: Sequence[ColumnInfo]
) -> dict[str, str]:
    """Those of the expected table come first, with their ranges, which tell a raw score from a scaled one."""
    own, others = {}, {}
    places = [place for place in joined.participants if place not in study.set_aside]
    for info in columns:
        column = joined.columns[info.name]
        if expected.table not in (rows.table.name for rows, _ in column.sources):
            others[info.name] = f"{info.name} (in {column.sources[0][0].table.name})"
        elif info.kind == "numeric":
            values = column.numbers(places).values
            own[info.name] = f"{info.name} ({np.nanmin(values):g} to {np.nanmax(values):g})"
        else:
            own[info.name] = info.name
    return own | others


def _ask(study: Study, expected: ExpectedColumn, options: dict[str, str]) -> None:
    def answer(column: Change) -> None:
        answer_expected(study.id, expected, column.new)

    why = f"'{expected.name}' was not found in" if expected.name else "It should be in"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        saved(
            st.selectbox,
            md(f"{expected.title}. {why} {expected.table}. {expected.hint}"),
            f"expected.{study.id}.{expected.title}",
            None,
            answer,
            options=list(options),
            format_func=options.__getitem__,
            placeholder="Choose its column",
            width=640,
        )
        without = partial(answer_expected, study.id, expected, None)
        button(md(f"Do without {expected.title}"), (study.id, expected), without)
