"""Asking before the one download that the dashboard can make."""

from typing import Any
from urllib.parse import urlsplit

import streamlit as st

from pages.widgets.access import signed_in
from pages.widgets.text import say
from ttt_core.networks import shen
from ttt_core.networks.atlas import SHEN


def must_be_fetched(atlas: str) -> bool:
    return atlas == SHEN and shen.find_shen_volume() is None


def agrees_to_fetch(**more: Any) -> bool:
    say(
        "This needs the Shen-268 atlas's volume (0.4 MB), which is not on this computer yet.",
        f"It can be downloaded once from {urlsplit(shen.address()).netloc}. None of your data is sent.",
        "" if signed_in() else "Sign in to download it.",
    )
    return st.button("Download the atlas", disabled=not signed_in(), **more)
