"""Users' text on a page. Streamlit reads Markdown in nearly everything, so names must never reach it raw."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from ttt_core.base.errors import InputError, explain

# Addresses, :emoji: and arrows are replaced even when escaped, unless an empty element stands inside them.
_PATTERNS = re.compile(r"(?<=[:@])(?=[^\s\d])|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)
_NOTHING = ":gray[]"


def md(text: str) -> str:
    """Text that Markdown shows literally. Selectboxes and data frames need no such care."""
    pieces = _PATTERNS.split(" ".join(text.split()))
    return _NOTHING.join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", piece) for piece in pieces)


def say(*sentences: str) -> None:
    """A paragraph that may hold users' text."""
    st.html(f"<p style='margin:0;max-width:60rem'>{html.escape(' '.join(sentences))}</p>")


def bullets(lines: Iterable[str]) -> None:
    items = "".join(f"<li>{html.escape(line)}</li>" for line in lines)
    st.html(f"<ul style='margin:0;padding-left:1.2rem'>{items}</ul>")


def show_warnings(sentences: Sequence[str], opening: str = "Check before you rely on this:") -> None:
    with st.container():  # always there, so that a warning does not shift and so reset what follows
        if sentences:
            st.warning(opening + "\n" + "".join(f"\n- {md(sentence)}" for sentence in sentences))


def as_path(text: str) -> Path | None:
    """A path as typed or pasted. Windows copies one with quotation marks around it."""
    text = text.strip().strip("\"'")
    if not text:
        return None
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise InputError(f"{text}: there is no such home folder. Give the full path.") from None


def show_error(error: Exception) -> bool:
    """Whether the error was one for the user, and has been shown."""
    if message := explain(error):
        st.error(md(message))
    return bool(message)


@contextmanager
def explained() -> Iterator[None]:
    """Show bad input as a message, and carry on after the block."""
    try:
        yield
    except Exception as error:
        if not show_error(error):
            raise
