"""Which row of the tables belongs to which connectome."""

import re
from collections.abc import Iterable, Sequence
from functools import partial

import streamlit as st

from pages.widgets.state import remember, saved, tell
from pages.widgets.text import bullets, md, say, show_error
from ttt_core.base.changes import Change
from ttt_core.base.errors import InputError
from ttt_core.base.questions import OpenQuestions
from ttt_core.base.wording import counted, listed
from ttt_core.data.choices import Rule
from ttt_core.readers.connectomes.names import BY_POSITION
from ttt_core.readers.matching.cohort import join
from ttt_core.readers.matching.filters import own_column
from ttt_core.readers.matching.joining import Joined
from ttt_core.readers.matching.rows import SeveralRows
from ttt_core.readers.tables.columns import one_spelling
from ttt_core.readers.tables.ids import id_order
from ttt_core.readers.tables.table import Table
from ttt_core.workspace.studies import Study
from ttt_core.workspace.study_tables import set_matching

_FEW = 10
_OPERATORS = {
    "=": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
}
_BY_ORDER = "Yes, the rows are in the same order as the connectomes. Match them by order."


def matching_section(study: Study, tables: Sequence[Table]) -> Joined | None:
    """The matched rows, or None while a question is open."""
    choices, has_ids = study.choices, study.connectomes.participants is not None
    joined = None
    with st.container():
        if not has_ids:
            st.warning(
                "The connectomes carry no IDs, so rows can only be matched by their order. Nothing can check "
                "that: one row out of place gives people each other's scores."
            )
            if study.connectomes.positions:
                st.caption(BY_POSITION)
            _by_order(study)
            if not choices.match_by_order:
                return None
        try:
            joined = remember("joined", matching_key(study), lambda: join(study.connectomes, tables, choices))
        except OpenQuestions:
            raise
        except InputError as error:
            show_error(error)
            if isinstance(error, SeveralRows) and error.column:
                _filter(study, error.column, error.values, "offer")
        if joined:
            say(_outcome(study, joined))
    # A label that changed would close it after every choice.
    with st.expander("Change how rows are matched, or leave people out", expanded=joined is None):
        if joined:
            bullets([*joined.warnings, *joined.notes])
        _controls(study, tables, joined)
        if has_ids:
            _by_order(study)
    return joined


def matching_key(study: Study) -> object:
    choices = study.choices
    return study.id, study.tables, choices.id_column, choices.where, choices.match_by_order, study.set_aside


def _outcome(study: Study, joined: Joined) -> str:
    columns = listed(dict.fromkeys(joined.id_columns))
    how = "by the order of the rows" if study.choices.match_by_order else f"by {columns}"
    kept = " and ".join(joined.selection)
    everyone = counted(study.connectomes.n_participants, "participant")
    how += f", where {kept}" if kept else ""
    sentences = [f"Matched {len(joined.participants):,} of {everyone} {how}."]
    for rows in joined.rows:
        if (own := len(rows.positions.keys() & joined.participants.keys())) < len(joined.participants):
            sentences.append(f"{rows.table.name} has a row for only {own:,} of them.")
    return " ".join(sentences)


def _change(study: Study, **changes: Change) -> None:
    tell(*set_matching(study.id, **changes)[1])


def _by_order(study: Study) -> None:
    value = study.choices.match_by_order
    saved(st.checkbox, _BY_ORDER, f"order.{study.id}", value, lambda yes: _change(study, match_by_order=yes))


def _controls(study: Study, tables: Sequence[Table], joined: Joined | None) -> None:
    choices = study.choices
    columns = list(dict.fromkeys(column for table in tables for column in table.texts))
    left, right = st.columns(2)
    with left:
        saved(
            st.selectbox,
            "ID column",
            f"id.{study.id}",
            choices.id_column,
            lambda column: _change(study, id_column=column),
            options=list(dict.fromkeys([*columns, *filter(None, [choices.id_column])])),
            placeholder="The one that matches the connectomes",
        )
    with right:
        wanted = st.selectbox(
            "Keep only some rows, by", columns, None, placeholder="A session, head motion or other column"
        )
        rules = [(rule.column, rule.operator) for rule in choices.where]
        if wanted:
            first = list(_OPERATORS).index("<" if _is_amount(_cells(tables, wanted)) else "=")
            how = st.radio("Which rows", list(_OPERATORS), first, _OPERATORS.__getitem__, horizontal=True)
            rules.append((wanted, how))
        for column, operator in dict.fromkeys(rules):
            if operator not in ("=", "!="):
                _limit(study, column, operator)
                continue
            cells = _cells(tables, column)
            # A list of a column's values would show the scores of those who are set aside.
            hidden = study.set_aside and (column in (choices.tests or ()) or len(cells) > _FEW)
            values = set() if hidden else set(one_spelling(list(cells - {""})))
            _filter(study, column, sorted(values, key=id_order), "filter", operator)
    with left:
        exclusions(study, joined.participants.values() if joined else ())


def _cells(tables: Sequence[Table], column: str) -> set[str]:
    return {text for table in tables if (own := own_column(table, column)) for text in table.texts[own]}


def _is_amount(cells: set[str]) -> bool:
    """Such as head motion, which takes a limit rather than a choice among its values."""
    return sum(bool(re.fullmatch(r"-?\d*[.,]\d+", cell)) for cell in cells) > _FEW


def exclusions(study: Study, participants: Iterable[str]) -> None:
    """Who is left out by name. Taking a name off the list brings them back."""
    saved(
        st.multiselect,
        "Leave out these participants",
        f"exclude.{study.id}",
        list(study.choices.exclude),
        lambda names: _change(study, exclude=names),
        options=sorted({*participants, *study.choices.exclude}, key=id_order),
        placeholder="Nobody. Type an ID",
        select_all=False,
    )


def _values(study: Study, column: str, operator: str) -> list[str]:
    return [rule.value for rule in study.choices.where if (rule.column, rule.operator) == (column, operator)]


def _save_rules(study: Study, column: str, operator: str, change: Change) -> None:
    _change(study, where=change.map(lambda values: [Rule(column, operator, value) for value in values]))


def _filter(study: Study, column: str, values: Sequence[str], slot: str, operator: str = "=") -> None:
    own = _values(study, column, operator)
    saved(
        st.multiselect,
        f"Keep the rows where {md(column)} {_OPERATORS[operator]}",
        f"{slot}.{study.id}.{column}{operator}",
        own,
        partial(_save_rules, study, column, operator),
        options=list(dict.fromkeys([*values, *own])),
        placeholder="Choose",
    )


def _limit(study: Study, column: str, operator: str) -> None:
    saved(
        st.text_input,
        f"Keep the rows where {md(column)} {_OPERATORS[operator]}",
        f"limit.{study.id}.{column}{operator}",
        " ".join(_values(study, column, operator)),
        lambda typed: _save_rules(study, column, operator, typed.map(str.split)),
        placeholder="A number. Empty keeps all",
    )
