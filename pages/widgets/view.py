"""Choices that the address bar holds, so that a link or a reload gives the same view."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from pages.widgets.state import saved
from pages.widgets.text import md
from ttt_core.base.changes import Change

_OUTDATED = "view.outdated"
_SUBJECTS = "test", "network", "composite"
"""Choices of what a page is about. Where the session's last one is not there, the page says so."""


def held(key: str) -> str | None:
    """What this session last chose, on any page."""
    return st.session_state.get(f"view.{key}")


def hold(key: str, value: str | None, in_address: bool = True) -> None:
    """None forgets the choice."""
    st.session_state[f"view.{key}"] = value
    if value is None or not in_address:
        unlink(key)
    elif st.query_params.get(key) != value:
        st.query_params[key] = value


def unlink(key: str) -> None:
    if key in st.query_params:
        del st.query_params[key]


def choose(
    label: str,
    key: str,
    options: Sequence[str],
    widget: Callable[..., Any] | None = None,
    first: str | None = None,
    **more: Any,
) -> str:
    """A selectbox, or another widget for one choice, whose value is the address's `key`.

    Pages that use the same key share the choice: `test`, `network`, `metric`. Where the address names
    something that is not there, the page says so and stops. Where it names nothing, the choice is `first`, or
    else the session's last.
    """
    wanted = st.query_params.get(key)
    outdated = st.session_state.get(_OUTDATED, {}).pop(key, None)
    if wanted is None or (wanted not in options and wanted == outdated):
        last = held(key)
        wanted = first or (last if last in options else options[0])
        if key in _SUBJECTS and not first and last not in (None, wanted):
            st.toast(md(f"'{last}' is not here, so this page shows '{wanted}'."), duration="long")
    show_choice(label, key, options, wanted, widget, **more)
    if wanted not in options:
        st.warning(md(f"'{wanted}' is not here. It may have been renamed or deleted. Choose another."))
        st.stop()
    return str(wanted)


def show_choice(
    label: str,
    key: str,
    options: Sequence[str],
    wanted: str | None,
    widget: Callable[..., Any] | None = None,
    resets: Sequence[str] = (),
    **more: Any,
) -> None:
    """The widget of `choose`, empty unless `wanted` is an option. A new choice clears the keys `resets`."""

    def take(change: Change) -> None:
        # The user's own choice, as of another analysis, may leave the address's others without an option.
        st.session_state[_OUTDATED] = st.query_params.to_dict()
        hold(key, change.new)
        for other in resets:
            unlink(other)

    value = wanted if wanted in options else None
    saved(widget or st.selectbox, label, f"widget.{key}", value, take, options=options, **more)
    if value is not None:
        hold(key, value)


def choose_between(label: str, key: str, titles: Mapping[str, str], **more: Any) -> str:
    """`choose` as a row of buttons."""
    more |= {"format_func": titles.__getitem__, "required": True, "wrap": True}
    return choose(label, key, list(titles), st.segmented_control, **more)


def choose_some(
    label: str,
    key: str,
    options: Sequence[str],
    first: Sequence[str],
    resets: Sequence[str] = (),
    **more: Any,
) -> list[str]:
    """A multiselect whose values the address holds. They are `first` where it holds none."""

    def take(change: Change) -> None:
        st.query_params[key] = change.new or [""]
        for other in resets:
            unlink(other)

    if key not in st.query_params:
        st.query_params[key] = list(first) or [""]
    chosen = [one for one in st.query_params.get_all(key) if one in options]
    saved(st.multiselect, label, f"widget.{key}", chosen, take, options=options, **more)
    return chosen


def choose_number(label: str, key: str, first: float, **more: Any) -> float:
    """A number that the address holds once this session has changed it. Until then it is `first`."""

    def take(change: Change) -> None:
        hold(key, repr(change.new).removesuffix(".0"))

    text = st.query_params.get(key) or held(key) or ""
    hold(key, text or None)
    value = float(text) if re.fullmatch(r"-?\d{1,15}(\.\d+)?(e-\d+)?", text) else float(first)
    saved(st.number_input, label, f"widget.{key}", value, take, step=1.0, format="%g", **more)
    return value


def switch(label: str, key: str, **more: Any) -> bool:
    """A toggle that the address holds while it is on, and that pages with the same key share."""

    def take(change: Change) -> None:
        hold(key, "yes" if change.new else None)

    on = (st.query_params.get(key) or held(key)) == "yes"
    saved(st.toggle, label, f"widget.{key}", on, take, **more)
    hold(key, "yes" if on else None)
    return on
