"""What pages keep between reruns (uploads, slow answers, messages), and the widgets that save."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st
from streamlit.typing import UploadedFile

from pages.widgets.text import as_path, md
from ttt_core.base.changes import Change
from ttt_core.base.errors import InputError, explain
from ttt_core.base.hashing import content_hash
from ttt_core.workspace.importing import Uploads

Value = TypeVar("Value")
_MESSAGES = "setup.messages"


def remember(slot: str, key: object, compute: Callable[[], Value]) -> Value:
    """`compute()`, or its refusal, kept in this session alone until `key` changes."""
    held = st.session_state.get(f"held.{slot}")
    if held is None or held[0] != key:
        forget(slot)
        try:
            held = key, compute()
        except InputError as refusal:
            held = key, refusal
        st.session_state[f"held.{slot}"] = held
    if isinstance(held[1], InputError):
        raise held[1].with_traceback(None)
    return held[1]


def forget(slot: str) -> None:
    held = st.session_state.pop(f"held.{slot}", None)
    if held and isinstance(held[1], Uploads):
        held[1].close()


def upload(label: str, slot: str, **more: Any) -> Uploads | None:
    """An uploader whose files are put in the scratch area, until `renew(slot)`."""
    given = st.file_uploader(label, key=f"upload.{slot}.{turn(slot)}", **more)
    files: Sequence[UploadedFile] = given if isinstance(given, list) else [given] if given else []
    if not files:
        forget(slot)
        return None
    ids = [file.file_id for file in files]
    return remember(slot, ids, lambda: Uploads((file.name, file.getvalue()) for file in files))


def renew(slot: str) -> None:
    """Start afresh whatever is keyed by `turn(slot)`. An uploader's files are deleted."""
    forget(slot)
    st.session_state[f"turn.{slot}"] = turn(slot) + 1


def turn(slot: str) -> int:
    """Part of a widget's key, because only a new key empties an uploader or a figure's selection."""
    return int(st.session_state.get(f"turn.{slot}", 0))


def typed_path(label: str, key: str, **more: Any) -> Path | None:
    return as_path(st.text_input(label, key=key, **more))


def saved(
    widget: Callable[..., Any],
    label: str,
    key: str,
    value: Any,
    save: Callable[[Change], object],
    **more: Any,
) -> None:
    """A widget that shows what is stored, and calls `save` with the difference that the user makes to it.

    `value` is the widget's default. Given through the session, it would reach the browser only once, and a
    widget whose script loaded after that would start empty and send its emptiness as a change.
    """
    own, shown = _turned(key), value
    if _unordered(st.session_state.get(own, value)) != _unordered(value):
        renew(key)  # it was changed elsewhere, or the change was refused
        own = _turned(key)

    def send() -> None:
        nonlocal shown  # a quick second choice can come before the page is drawn again
        change = Change(shown, shown := st.session_state[own])
        attempt(lambda: save(change))

    widget(label, key=own, on_change=send, **_starting_at(widget, value, more))


def _turned(key: str) -> str:
    return f"{key}.{turn(key)}" if turn(key) else key


def _starting_at(widget: Callable[..., Any], value: Any, more: dict[str, Any]) -> dict[str, Any]:
    """A widget's arguments, with `value` as its default."""
    if widget.__name__ == "multiselect":
        return more | {"default": list(value)}
    if widget.__name__ == "segmented_control":
        return more | {"default": value}
    if "options" not in more:
        return more | {"value": value}
    if value is None:
        return more | {"index": None}
    options, text = list(more["options"]), more.get("format_func", str)
    if "placeholder" in more:  # a box with a default cannot be cleared, so no choice becomes an option
        options.append(None)
        more = more | {"format_func": lambda one: more["placeholder"] if one is None else text(one)}
    return more | {"options": options, "index": options.index(value)}


def _unordered(value: Any) -> Any:
    return set(value) if isinstance(value, list | tuple) else value


def button(label: str, subject: object, action: Callable[[], object], **more: Any) -> None:
    """A button that acts on the `subject` that it was drawn for.

    `action` runs before the page reads anything again. The subject is in the key, so the second of a double
    click cannot reach whatever has taken its place.
    """
    st.button(label, key=_key_for(label, subject), on_click=attempt, args=[action], **more)


def confirmed_button(
    label: str, confirm: str, subject: object, action: Callable[[], object], warning: str = ""
) -> None:
    """A `button` behind a first click, for what cannot be undone. It closes when its subject has gone."""
    with st.popover(label, key=_key_for(label, subject)):
        if warning:
            st.write(warning)
        button(confirm, subject, action)


def _key_for(label: str, subject: object) -> str:
    return f"for.{content_hash(label, repr(subject))[:16]}"


def attempt(action: Callable[[], object]) -> None:
    """For callbacks, which run before the page is drawn: a refusal waits for `show_messages`."""
    try:
        action()
    except Exception as error:
        if not (message := explain(error)):
            raise
        tell(message, kind="error")


def tell(*sentences: str, kind: str = "info") -> None:
    if sentences:
        st.session_state.setdefault(_MESSAGES, []).append((kind, " ".join(sentences)))


def show_messages(drop: bool = False) -> None:
    """`drop` is for a page whose subject has gone, which says so itself."""
    messages = st.session_state.pop(_MESSAGES, ())
    # Always there, so that a message does not shift and so reset what follows.
    with st.container(key="messages"):
        for kind, text in () if drop else messages:
            getattr(st, kind)(md(text))
