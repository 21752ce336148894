"""The pages, and the ways from one to another."""

from pathlib import Path
from typing import NoReturn

import streamlit as st

PAGES = {
    "": {"home": "Home"},
    "Set up": {"data": "Data", "networks": "Networks", "run": "Run"},
    "Results": {
        "overview": "Overview",
        "test": "Test",
        "network": "Network",
        "checks": "Checks",
        "compare": "Compare",
        "report": "Report",
    },
    "Composites": {"build": "Build", "find": "Find", "confirm": "Confirm"},
    "Manage": {"studies": "Studies"},
}
_TITLES = {name: title for section in PAGES.values() for name, title in section.items()}


def page(name: str) -> st.Page:
    path = Path(__file__).parents[1] / f"{name}.py"
    return st.Page(path, title=_TITLES[name], url_path=name, default=name == "home")


def link(name: str, label: str, **view: str) -> None:
    """`label` is Markdown, so users' text in it must go through `md`."""
    st.page_link(page(name), label=f":primary[{label} →]", query_params=view)


def go(name: str, **view: str) -> NoReturn:
    st.switch_page(page(name), query_params=view)
