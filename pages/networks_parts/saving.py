"""Saving changes to a study's networks, with a step back."""

from typing import Any

import streamlit as st

from pages.widgets.state import attempt, remember
from ttt_core.networks.atlas import Atlas
from ttt_core.workspace.studies import Study, update_study

RULES = {"touching": "Edges with at least one end in it", "within": "Only edges with both ends in it"}
_FIELDS = "networks", "atlas", "atlas_orientation"
_UNDO = "networks.undo"


def atlas_of(study: Study) -> Atlas | None:
    return remember("atlas", (study.id, study.atlas, study.atlas_orientation), study.load_atlas)


def save(study: Study, **changes: Any) -> None:
    st.session_state[_UNDO] = (
        update_study(study.id, **changes).revision,
        {f: getattr(study, f) for f in _FIELDS},
    )


def undo_button(study: Study) -> None:
    """Offered only while the study is as this session left it, so it never undoes another's change."""
    revision, before = st.session_state.get(_UNDO, (None, {}))
    possible = revision == study.revision
    st.button(
        "Undo", disabled=not possible, on_click=attempt, args=[lambda: update_study(study.id, **before)]
    )
