"""Importing an exported study, once for each filling of the form, however often the page reruns meanwhile."""

import secrets
import threading
import time
from dataclasses import dataclass, field

import streamlit as st

from pages.widgets.text import as_path, explained, md
from ttt_core.base.errors import InputError
from ttt_core.workspace.transfer import SUFFIX, import_file

_SHOWN_SECONDS = 60


@dataclass
class _Form:
    """A second click starts a second run of the page beside the first, and stops that at its next widget."""

    key: str = field(default_factory=lambda: secrets.token_hex(4))
    lock: threading.Lock = field(default_factory=threading.Lock)
    asked: bool = False
    imported: tuple[str, float] | None = None
    """The last file's name, and when."""

    def ask(self, key: str) -> None:
        self.asked = self.asked or key == self.key


def offer_import() -> None:
    form = st.session_state.setdefault("studies.import", _Form())
    key, outcome = form.key, st.empty()
    if form.imported and time.monotonic() < form.imported[1] + _SHOWN_SECONDS:
        outcome.success(f"Imported {md(form.imported[0])}.")
    with st.expander("Import an exported study"), st.form(f"import.{key}", border=False):
        upload = st.file_uploader("The exported file", type=[SUFFIX], key=f"import.{key}.upload")
        typed = st.text_input("Or, for a large file, its path on this computer", key=f"import.{key}.path")
        st.form_submit_button("Import", on_click=form.ask, args=[key])
        bar = st.empty()

    def progress(share: float, step: str) -> None:
        bar.progress(share, step)

    with form.lock, bar, explained():
        if form.asked and form.key == key:
            try:
                if not (source := upload or as_path(typed)):
                    raise InputError("Give the exported file, or its path.")
                import_file(source, source.name, progress)
            except Exception:  # which a rerun is not, so the next run takes the import up again
                form.asked = False
                raise
            form.key, form.asked, form.imported = secrets.token_hex(4), False, (source.name, time.monotonic())
    if form.key != key:
        st.rerun()
