"""Saved composites on a page. What a visitor saves stays in their session, and touches no file."""

from typing import Any

import streamlit as st

from pages.widgets.access import signed_in
from pages.widgets.context import Opened
from pages.widgets.state import confirmed_button
from pages.widgets.text import explained, md
from pages.widgets.view import held, hold
from ttt_core.base.wording import listed
from ttt_core.composites import saved as store
from ttt_core.composites.saved import Saved


def saved(opened: Opened, kind: type) -> dict[str, Any]:
    """The composites, or the scales, that this analysis can show, by name."""
    own = [one for one in _everything(opened) if isinstance(one, kind)]
    if unfit := [one.name for one in own if not store.fits(one, opened.result)]:
        st.caption(md(f"Saved, but with a test that this analysis lacks: {listed(unfit)}."))
    return {one.name: one for one in own if store.fits(one, opened.result)}


def save_form(opened: Opened, item: Saved) -> None:
    with st.form("save", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", max_chars=store.LONGEST_NAME, key="save.name")
        pressed = st.form_submit_button("Save")
    if pressed:
        with explained():
            item = store.named(item, name)
            if signed_in():
                store.save_composite(opened.analysis.folder, opened.result, item, name)
                where = f"with the {'study' if opened.analysis.study else 'analysis'}"
            else:
                store.check_name_is_free(item, _everything(opened))
                _in_session(opened).append(item)
                where = "until you close or reload this tab; sign in to keep it"
            st.success(md(f"Saved '{item.name}' {where}."))


def delete_button(opened: Opened, item: Saved) -> None:
    def delete() -> None:
        if signed_in():
            store.delete_composite(opened.analysis.folder, opened.result, item)
        elif item in (own := _in_session(opened)):
            own.remove(item)
        for key in "composite", "scale":
            if held(key) == item.name:
                hold(key, None)

    confirmed_button("Delete", md(f"Delete '{item.name}' for good"), (opened.analysis.id, item), delete)


def _everything(opened: Opened) -> list[Saved]:
    """What a signed-in user has saved on the demo is theirs, and no visitor sees it."""
    return store.all_saved(opened.analysis.folder, opened.result) if signed_in() else _in_session(opened)


def _in_session(opened: Opened) -> list[Saved]:
    return st.session_state.setdefault(f"saved.{opened.analysis.study or opened.analysis.id}", [])
