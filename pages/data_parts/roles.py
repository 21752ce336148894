"""Each column's role: quick lists for picking a few columns, and one editor for all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.state import attempt, button, renew, saved, turn
from ttt_core.base.changes import Change
from ttt_core.data.choices import NO_GROUPS, Measure
from ttt_core.readers.matching.descriptions import ColumnInfo
from ttt_core.readers.matching.groups import default_groups
from ttt_core.readers.matching.joining import Joined
from ttt_core.workspace.studies import Study, open_study
from ttt_core.workspace.study_columns import COVARIATE, ROLES, SUBGROUP, TEST, UNUSED, edit_columns, roles_of
from ttt_core.workspace.study_tables import set_matching

_DIRECTIONS = {1: "Better", -1: "Worse"}
_HOLDS = {"numeric": "numbers", "category": "categories", "text": "text", "date": "dates", "empty": "nothing"}
_COLUMNS = {
    "Role": st.column_config.SelectboxColumn(
        options=ROLES,
        required=True,
        help="Subgroup: a category to show results by. Fold: your own fixed folds.",
    ),
    "Category": st.column_config.CheckboxColumn(
        help="A covariate whose numbers are codes, as for sites. Clear it if they really are a quantity."
    ),
    "Display name": st.column_config.TextColumn(max_chars=80),
    "Higher is": st.column_config.SelectboxColumn(
        options=list(_DIRECTIONS.values()), required=True, help="For a test. Empty counts as Better."
    ),
    "Minutes": st.column_config.NumberColumn(min_value=0.01, help="How long the test takes to give."),
    "Instrument": st.column_config.TextColumn(
        help="Give the same name to scores that come from one sitting, so that its minutes count once."
    ),
    "Reliability": st.column_config.NumberColumn(min_value=0.01, max_value=1.0, help="Above 0, up to 1."),
}


def roles_section(study: Study, joined: Joined, columns: Sequence[ColumnInfo]) -> None:
    st.subheader("3. Roles of the columns", anchor=False)
    numeric = [info.name for info in columns if info.kind == "numeric" or info.kind == "category"]
    left, right = st.columns([3, 2])
    with left:
        _pick(study, TEST, numeric, "Tests: the scores to predict")
        suggested = [info.name for info in columns if info.role == "test"]
        if suggested and not study.choices.tests:
            label = f"Take all {len(suggested):,} columns that look like scores"
            button(label, (study.id, suggested), lambda: _assign(study, TEST, Change([], suggested)))
        few = [info.name for info in columns if info.name in numeric and len(info.levels) > 1]
        _pick(study, SUBGROUP, few, "Subgroups: show whether findings hold within these, such as a diagnosis")
    with right:
        _pick(study, COVARIATE, numeric, "Covariates: effects to remove first, such as age")
        _groups(study, joined)
    with st.container():
        _editor(study, columns)


def _pick(study: Study, role: str, offered: list[str], label: str) -> None:
    own = [name for name, held in roles_of(study.choices).items() if held == role]
    saved(
        st.multiselect,
        label,
        f"{role}.{study.id}",
        own,
        lambda names: _assign(study, role, names),
        options=list(dict.fromkeys([*offered, *own])),
        placeholder="Type to search the columns",
        select_all=False,
    )


def _groups(study: Study, joined: Joined) -> None:
    choices = study.choices
    found = " and ".join(column.name for column in default_groups(joined, choices.tests or ()))
    others = [name for name in joined.columns if name not in (choices.tests or ())]
    saved(
        st.selectbox,
        "Groups: who must be held out together",
        f"groups.{study.id}",
        choices.groups,
        lambda column: set_matching(study.id, groups=column),
        options=list(dict.fromkeys([NO_GROUPS, *others, *filter(None, [choices.groups])])),
        format_func=lambda name: "No groups: everyone is unrelated" if name == NO_GROUPS else name,
        placeholder=f"Automatic: {found or 'no family or person column was found'}",
        help="Relatives, and the scans of one person, would otherwise predict each other and give false "
        "findings.",
    )


def _assign(study: Study, role: str, names: Change) -> None:
    others = {name: held for name, held in roles_of(study.choices).items() if held != role}
    changes = {name: {"role": Change(role, UNUSED)} for name in names.removed} | {
        name: {"role": Change(others.get(name, UNUSED), role)} for name in names.added
    }
    edit_columns(study, changes)


@dataclass
class _Grid:
    """The editor keeps its rows, scroll position and edits until something else changes the study."""

    revision: str | None
    drawn: pd.DataFrame
    rows: list[dict[Any, Any]]
    """With the edits that have been sent."""


def _editor(study: Study, columns: Sequence[ColumnInfo]) -> None:
    grid = st.session_state.get("roles.grid")
    if not grid or grid.revision != study.revision or f"roles.{turn('roles')}" not in st.session_state:
        renew("roles")
        frame = _frame(study, columns)
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
        grid = st.session_state["roles.grid"] = _Grid(study.revision, frame, rows)
    key = f"roles.{turn('roles')}"
    st.data_editor(
        grid.drawn,
        key=key,
        on_change=attempt,
        args=[lambda: _send(study, grid, st.session_state[key]["edited_rows"])],
        hide_index=True,
        column_config=_COLUMNS,
        disabled=[name for name in grid.drawn if name not in _COLUMNS],
        height=min(38 + 35 * len(grid.drawn), 353),
        placeholder="",
    )
    st.caption("Double-click a cell to change it. Changes are saved at once.")


def _send(study: Study, grid: _Grid, edited: Mapping[int, Mapping[str, Any]]) -> None:
    """Save the cells that have changed since the last were sent."""
    changes = {}
    for place, cells in edited.items():
        row = grid.rows[place]
        old, new = _fields(row), _fields(row | dict(cells))
        row.update(cells)
        changed = {field for field in new if new[field] != old[field]}
        if "role" in changed:  # only a covariate's tick is stored
            changed.add("category")
        if changed:
            changes[row["Column"]] = {field: Change(old[field], new[field]) for field in changed}
    shown, grid.revision = grid.revision, None
    is_current = open_study(study.id).revision == shown
    revision = edit_columns(study, changes).revision
    grid.revision = revision if is_current else None


def _fields(row: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "role": row["Role"],
        "category": bool(row["Category"]) and row["Holds"] == _HOLDS["numeric"],
        "label": (row["Display name"] or "").strip() or None,
        "direction": -1 if row["Higher is"] == "Worse" else 1,
        "minutes": row["Minutes"],
        "instrument": (row["Instrument"] or "").strip() or None,
        "reliability": row["Reliability"],
    }


def _frame(study: Study, columns: Sequence[ColumnInfo]) -> pd.DataFrame:
    roles = roles_of(study.choices)
    order = {name: place for place, name in enumerate(roles)}
    rows = []
    for info in sorted(columns, key=lambda info: order.get(info.name, len(order))):
        measure = study.measures.get(info.name, Measure())
        is_test = roles.get(info.name) == TEST
        coded = info.looks_coded and info.name not in study.choices.quantities
        remarks = [info.label or "", f"{len(info.problems)} unreadable" if info.problems else ""]
        remarks += [f"{code} is missing ({count:,})" for code, count in info.codes.items()]
        rows.append(
            {
                "Column": info.name,
                "Role": roles.get(info.name, UNUSED),
                "Category": info.name in study.choices.categories or coded or info.kind == "category",
                "Display name": measure.label or "",
                "Higher is": _DIRECTIONS[measure.direction] if is_test or measure.direction < 0 else None,
                "Minutes": measure.minutes,
                "Instrument": measure.instrument or "",
                "Reliability": measure.reliability,
                "Holds": _HOLDS[info.kind],
                "Values": info.n_values,
                "Missing": info.n_missing,
                "Remarks": "; ".join(filter(None, remarks)),
            }
        )
    return pd.DataFrame(rows).astype({"Minutes": float, "Reliability": float})
