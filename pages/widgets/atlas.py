"""Asking before an atlas is downloaded."""

from typing import Any

import streamlit as st

from pages.widgets.access import signed_in
from pages.widgets.text import say
from ttt_core.networks import shen
from ttt_core.networks.atlas import SHEN


def must_be_fetched(atlas: str) -> bool:
    return atlas == SHEN and shen.find_shen_volume() is None


def agrees_to_fetch(notice: str = "", **more: Any) -> bool:
    """`notice` says what would be downloaded, if not the Shen-268 volume."""
    say(notice or shen.download_notice(), "" if signed_in() else "Sign in to download it.")
    return st.button("Download the atlas", disabled=not signed_in(), **more)
