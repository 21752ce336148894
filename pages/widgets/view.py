"""Choices that the address bar holds, so that a link or a reload gives the same view."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st


def in_view(key: str, options: Sequence[str]) -> str:
    """The option in the address bar, or else the last one chosen in this session, or else the first."""
    wanted = (st.query_params.get(key), st.session_state.get(f"view.{key}"), options[0])
    return next(str(option) for option in wanted if option in options)


def hold(key: str, value: str) -> None:
    st.session_state[f"view.{key}"] = value
    if st.query_params.get(key) != value:
        st.query_params[key] = value


def choose(
    label: str, key: str, options: Sequence[str], widget: Callable[..., Any] | None = None, **more: Any
) -> str:
    """A selectbox, or another widget for one choice, whose value is the address's `key`.

    Pages that use the same key share the choice: `analysis`, `study`, `test`, `network`, `metric`.
    """
    own = f"widget.{key}"
    st.session_state[own] = value = in_view(key, options)
    (widget or st.selectbox)(
        label, options, key=own, on_change=lambda: hold(key, st.session_state[own]), **more
    )
    hold(key, value)
    return value
