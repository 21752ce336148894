"""Saving changes to a study's networks, with a step back."""

from collections.abc import Callable

import streamlit as st

from pages.widgets.state import button, remember
from ttt_core.base.changes import Change
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.editing import Networks
from ttt_core.workspace.studies import Study
from ttt_core.workspace.study_networks import Layout, edit_networks, undo

RULES = {"touching": "Edges with at least one end in it", "within": "Only edges with both ends in it"}


def atlas_of(study: Study) -> Atlas | None:
    key = study.id, study.atlas, study.atlas_orientation, study.atlas_labels
    return remember("atlas", key, study.load_atlas)


def save(study: Study, edit: Callable[[Networks], Networks]) -> Networks:
    """Apply the edit to the networks as they are stored, and return them."""
    keep_for_undo(study, step := edit_networks(study, edit))
    return tuple(step.new.networks)


def keep_for_undo(study: Study, step: Change) -> None:
    if step.old != step.new:  # the second of a double click changes nothing
        st.session_state[f"undo.{study.id}"] = step


def undo_button(study: Study) -> None:
    step = st.session_state.get(f"undo.{study.id}", Change(None, None))
    button("Undo", study.id, lambda: undo(study.id, step), disabled=step.new != Layout.of(study))
