"""Saved composites on a page. A visitor's stay in memory until they sign in, and touch no file."""

import secrets
from typing import Any

import streamlit as st

from pages.widgets.access import offer_sign_in, signed_in
from pages.widgets.context import Opened
from pages.widgets.state import confirmed_button
from pages.widgets.text import explained, md
from pages.widgets.view import held, hold
from ttt_core.base.errors import InputError
from ttt_core.base.wording import listed
from ttt_core.composites import saved as store
from ttt_core.composites.saved import Saved
from ttt_core.composites.subscores import Scale
from ttt_core.server import BROWSER_COOKIE
from ttt_core.workspace.studies import DEMO

_MOST_VISITORS = 500
_BY_VISITORS: dict[str, list[Saved]] = {}
"""For each browser. Signing in starts a new session, so a session could not hold them."""


def saved(opened: Opened, kind: type) -> dict[str, Any]:
    """The composites, or the scales, that this analysis can show, by name."""
    own = [one for one in _everything(opened) if isinstance(one, kind)]
    if unfit := [one.name for one in own if not store.fits(one, opened.result)]:
        st.caption(md(f"Saved, but with a test that this analysis lacks: {listed(unfit)}."))
    return {one.name: one for one in own if store.fits(one, opened.result)}


def scales(opened: Opened) -> list[Scale]:
    """Also those of which this analysis has only some tests."""
    return [one for one in _everything(opened) if isinstance(one, Scale)]


def save_form(opened: Opened, item: Saved) -> None:
    _take_over(opened)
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
                store.check_name_is_free(item, others := _as_visitor())
                others.extend([] if item in others else [item])
                where = "until you close the browser; sign in to keep it"
            st.success(md(f"Saved '{item.name}' {where}."))
            if not signed_in():
                offer_sign_in()


def delete_button(opened: Opened, item: Saved) -> None:
    def delete() -> None:
        if signed_in():
            store.delete_composite(opened.analysis.folder, opened.result, item)
        elif item in (own := _as_visitor()):
            own.remove(item)
        for key in "composite", "scale":
            if held(key) == item.name:
                hold(key, None)

    confirmed_button("Delete", md(f"Delete '{item.name}' for good"), (opened.analysis.id, item), delete)


def _everything(opened: Opened) -> list[Saved]:
    """What a signed-in user has saved on the demo is theirs, and no visitor sees it."""
    if not signed_in():
        return _as_visitor()
    _take_over(opened)
    return store.all_saved(opened.analysis.folder, opened.result)


def _take_over(opened: Opened) -> None:
    """Store what this browser saved on the demo before it signed in."""
    if not signed_in() or opened.analysis.study != DEMO:
        return
    for item in _BY_VISITORS.pop(_browser(), ()):
        try:
            store.save_composite(opened.analysis.folder, opened.result, item, item.name)
        except InputError:  # the name is taken
            name = f"{item.name[: store.LONGEST_NAME - 7]} ({secrets.token_hex(2)})"
            store.save_composite(opened.analysis.folder, opened.result, item, name)


def _as_visitor() -> list[Saved]:
    _BY_VISITORS[_browser()] = own = _BY_VISITORS.pop(_browser(), [])
    for oldest in list(_BY_VISITORS)[:-_MOST_VISITORS]:
        _BY_VISITORS.pop(oldest, None)
    return own


def _browser() -> str:
    cookie = st.context.cookies.get(BROWSER_COOKIE)
    return (
        cookie if isinstance(cookie, str) else st.session_state.setdefault("browser", secrets.token_hex(16))
    )
