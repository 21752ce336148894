"""Each column's role: quick lists for picking a few columns, and one editor for all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.state import attempt, renew, saved, turn
from pages.widgets.text import show_error
from ttt_core.base.errors import InputError
from ttt_core.base.wording import listed
from ttt_core.data.choices import Choices, Measure
from ttt_core.readers.matching.descriptions import ColumnInfo
from ttt_core.workspace.studies import Study, open_study, update_study

_TEST, _COVARIATE, _GROUP, _FOLD, _UNUSED = ROLES = "Test", "Covariate", "Group", "Fold", "Not used"
_DIRECTIONS = {1: "Better", -1: "Worse"}
_HOLDS = {"numeric": "numbers", "category": "categories", "text": "text", "date": "dates", "empty": "nothing"}
_COLUMNS = {
    "Role": st.column_config.SelectboxColumn(
        options=ROLES,
        required=True,
        help="Group: families or sites that must stay together in one fold. Fold: your own fixed folds.",
    ),
    "Category": st.column_config.CheckboxColumn(help="A covariate whose numbers are codes, as for sites."),
    "Display name": st.column_config.TextColumn(max_chars=80),
    "Higher is": st.column_config.SelectboxColumn(options=list(_DIRECTIONS.values()), required=True),
    "Minutes": st.column_config.NumberColumn(min_value=0.01, help="How long the test takes to give."),
    "Reliability": st.column_config.NumberColumn(min_value=0.01, max_value=1.0, help="Above 0, up to 1."),
}


def roles_section(study: Study, columns: Sequence[ColumnInfo]) -> None:
    st.subheader("3. Roles of the columns", anchor=False)
    numeric = [info.name for info in columns if info.kind == "numeric" or info.kind == "category"]
    left, right = st.columns([3, 2])
    with left:
        _pick(study, columns, "tests", numeric, "Tests: the scores to predict")
        suggested = [info.name for info in columns if info.role == "test"]
        if suggested and not study.choices.tests:
            st.button(
                f"Take all {len(suggested):,} columns that look like scores",
                on_click=attempt,
                args=[lambda: _assign(study, columns, "tests", suggested)],
            )
    with right:
        _pick(study, columns, "covariates", numeric, "Covariates: effects to remove first, such as age")
    with st.container():
        _editor(study, columns)


def _pick(study: Study, columns: Sequence[ColumnInfo], field: str, offered: list[str], label: str) -> None:
    own = list(getattr(study.choices, field) or ())
    saved(
        st.multiselect,
        label,
        f"{field}.{study.id}",
        own,
        lambda names: _assign(study, columns, field, names),
        options=list(dict.fromkeys([*offered, *own])),
        placeholder="Type to search the columns",
        select_all=False,
    )


def _assign(study: Study, columns: Sequence[ColumnInfo], field: str, names: Sequence[str]) -> None:
    study = open_study(study.id)  # an earlier click may have changed it since the page was drawn
    role = _TEST if field == "tests" else _COVARIATE
    roles = {name: held for name, held in _roles(study.choices).items() if held != role and name not in names}
    coded = [info.name for info in columns if info.looks_coded and info.name not in study.choices.covariates]
    choices = _with_roles(
        study.choices, roles | dict.fromkeys(names, role), [*study.choices.categories, *coded]
    )
    update_study(study.id, choices=choices)


def _roles(choices: Choices) -> dict[str, str]:
    roles = dict.fromkeys(choices.tests or (), _TEST) | dict.fromkeys(choices.covariates, _COVARIATE)
    return roles | {
        name: role for name, role in ((choices.groups, _GROUP), (choices.fold_column, _FOLD)) if name
    }


def _with_roles(choices: Choices, roles: Mapping[str, str], categories: Sequence[str]) -> Choices:
    having = {role: tuple(name for name in roles if roles[name] == role) for role in ROLES}
    for role in _GROUP, _FOLD:
        if len(having[role]) > 1:
            raise InputError(f"Only one column can be the {role.lower()}, but {listed(having[role])} are.")
    return replace(
        choices,
        tests=having[_TEST],
        covariates=having[_COVARIATE],
        categories=tuple(name for name in having[_COVARIATE] if name in categories),
        groups=next(iter(having[_GROUP]), None),
        fold_column=next(iter(having[_FOLD]), None),
    )


def _editor(study: Study, columns: Sequence[ColumnInfo]) -> None:
    # The editor keeps its rows, scroll position and edits until something else changes the study.
    revision, shown, last = st.session_state.get("roles.shown", (None, None, None))
    if revision != study.revision or f"roles.{turn('roles')}" not in st.session_state:
        renew("roles")
        shown = last = _frame(study, columns)
        st.session_state["roles.shown"] = study.revision, shown, last
    edited = st.data_editor(
        shown,
        key=f"roles.{turn('roles')}",
        hide_index=True,
        column_config=_COLUMNS,
        disabled=[name for name in shown if name not in _COLUMNS],
        height=min(38 + 35 * len(shown), 353),
        placeholder="",
    )
    st.caption("Double-click a cell to change it. Changes are saved at once.")
    if edited.equals(last):
        return
    try:
        choices, measures = _read_editor(study, edited)
    except InputError as error:
        show_error(InputError(f"Not saved: {error}"))
        return
    study = update_study(study.id, choices=choices, measures=measures)
    st.session_state["roles.shown"] = study.revision, shown, edited
    st.rerun()


def _frame(study: Study, columns: Sequence[ColumnInfo]) -> pd.DataFrame:
    roles = _roles(study.choices)
    order = {name: place for place, name in enumerate(roles)}
    rows = []
    for info in sorted(columns, key=lambda info: order.get(info.name, len(order))):
        measure = study.measures.get(info.name, Measure())
        coded = info.looks_coded and info.name not in study.choices.covariates
        remarks = [info.label or "", f"{len(info.problems)} unreadable" * bool(info.problems)]
        remarks += [f"{code} is missing ({count:,})" for code, count in info.codes.items()]
        rows.append(
            {
                "Column": info.name,
                "Role": roles.get(info.name, _UNUSED),
                "Category": info.name in study.choices.categories or coded or info.kind == "category",
                "Display name": measure.label or "",
                "Higher is": _DIRECTIONS[measure.direction],
                "Minutes": measure.minutes,
                "Reliability": measure.reliability,
                "Holds": _HOLDS[info.kind],
                "Values": info.n_values,
                "Missing": info.n_missing,
                "Remarks": "; ".join(filter(None, remarks)),
            }
        )
    return pd.DataFrame(rows).astype({"Minutes": float, "Reliability": float})


def _read_editor(study: Study, edited: pd.DataFrame) -> tuple[Choices, dict[str, Measure]]:
    measures = {}
    rows: list[Any] = edited.astype(object).where(edited.notna(), None).to_dict("records")
    for row in rows:
        label, direction = (row["Display name"] or "").strip(), 1 if row["Higher is"] == "Better" else -1
        if (measure := Measure(label or None, direction, row["Minutes"], row["Reliability"])) != Measure():
            measures[row["Column"]] = measure
    coded = [row["Column"] for row in rows if row["Category"] and row["Holds"] == _HOLDS["numeric"]]
    return _with_roles(study.choices, {row["Column"]: row["Role"] for row in rows}, coded), measures
