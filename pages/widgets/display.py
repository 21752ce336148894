"""How pages look in this session, and how figures and tables reach them."""

import hashlib
import re
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response

from pages.widgets.access import signed_in
from pages.widgets.links import PAGES, page
from pages.widgets.state import saved
from ttt_core.base.changes import Change
from ttt_core.figures.saving import SCRIPT, saving_meta
from ttt_core.server import FOR_VISITORS

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

SCRIPT_PATH = "/display.js"
_MOST_CELLS_AT_ONCE = 2000  # a larger table would slow the page, so its file is written at the click
_LARGE_TYPE = "display.large_type"
_STYLE = """[data-testid=stMainBlockContainer]{padding:4.2rem 3rem 3rem;max-width:110rem}
h1{font-size:2rem!important} h3{font-size:1.35rem!important} [data-testid=stCaptionContainer]{opacity:.8}"""
_STYLE += "[data-testid=stElementContainer]:has(script){display:none}"
# Plotly's dark grey cannot be read on the dark theme. A style follows the theme, and spares saved images.
_STYLE += '.main-svg text[style*="fill: rgb(68, 68, 68)"]:not(.hoverlayer *){fill:currentColor!important}'
# A refusal stays in sight, however far down the page the change was made.
_STYLE += """div:has(>.st-key-messages [data-testid=stAlertContentError])
{position:sticky;top:4rem;z-index:99;backdrop-filter:blur(40px)}"""


def apply() -> None:
    """A bookmark opens a new session, so the address holds large type too."""
    in_address = st.query_params.get("type") == "large"
    large = st.session_state.setdefault(_LARGE_TYPE, in_address)
    if large and not in_address:
        st.query_params["type"] = "large"
    elif in_address and not large:
        del st.query_params["type"]
    st.html(f"<style>{_STYLE}{'html{font-size:21px!important}' if large else ''}</style>")
    paths = ",".join(page(name).url_path for names in PAGES.values() for name in names)
    tag = f'<script type="module" src="{SCRIPT_PATH}?paths={paths}"></script>'
    st.html(tag, unsafe_allow_javascript=True)


def settings() -> None:
    def take(change: Change) -> None:
        st.session_state[_LARGE_TYPE] = change.new

    with st.popover("Display"):
        saved(st.toggle, "Large type for a projector", "display.toggle", st.session_state[_LARGE_TYPE], take)


def script(_: Request) -> Response:
    """Served at `SCRIPT_PATH`, since the content security policy lets no inline script run."""
    own = Path(__file__).with_suffix(".js").read_text("utf-8")
    return Response(SCRIPT + own, media_type="text/javascript", headers={"Cache-Control": "no-cache"})


def chart(
    figure: "go.Figure",
    name: str,
    *of: str,
    key: str = "",
    clickable: bool = False,
    on_click: Callable[[Any], None] | None = None,
) -> list[dict[str, Any]]:
    """Show a figure, and return the points just clicked. `name`, with `key`, must be unique on the page.

    `of` is the test, the network or both. A saved image and its file are titled "Test, Network: name".
    `on_click` is given the points before the page is drawn again, even if the figure has changed.
    """
    from ttt_core.figures.style import CONFIG

    title = f"{', '.join(of)}: {name}" if of else name[0].upper() + name[1:]
    meta = saving_meta(figure, title)
    large = 1.1 if "xaxis3" in figure.layout else 1.35  # three panels abreast have little room for names
    zoom = large if st.session_state.get(_LARGE_TYPE) else 1
    figure.layout.font.size = 13 * zoom
    # Streamlit mounts a changed figure anew, and at once hands Plotly a copy. Plotly draws that again if it
    # has no revision, or holds an object that Plotly compares by identity.
    figure.layout.datarevision, figure.layout.template, figure.layout.meta = 1, None, list(meta)
    if zoom > 1 and (label := figure.layout.xaxis.title.text):
        # Plotly would clip it where the figure has half of the page.
        figure.layout.xaxis.title.text = "<br>".join(textwrap.wrap(label, 30, break_long_words=False))
    figure.layout.height = height = round(meta.height * zoom)
    shown: dict[str, Any] = {"theme": None, "key": f"chart.{name}{key}", "config": CONFIG, "height": height}
    if on_click:
        shown["on_select"] = lambda: on_click(st.session_state[shown["key"]]["selection"]["points"])
        shown["selection_mode"] = "points"
    if not clickable:
        st.plotly_chart(figure, **shown)
        return []
    return list(
        st.plotly_chart(figure, on_select="rerun", selection_mode="points", **shown)["selection"]["points"]
    )


def download(
    label: str, name: str, data: bytes | Callable[[], bytes], version: str = "", **more: Any
) -> None:
    """Streamlit can take two large files of one name for the same, so the name carries a hash.

    Data that is made only on a click needs a `version` that changes with it.
    """
    mark = hashlib.sha256(version.encode() if callable(data) else data).hexdigest()[:8]
    suffix = ".nii.gz" if name.endswith(".nii.gz") else Path(name).suffix
    file_name = f"{_file_name(name.removesuffix(suffix))}-{mark}{suffix}"
    media_type = None if signed_in() else FOR_VISITORS
    st.download_button(label, data, file_name, media_type, on_click="ignore", key=f"download.{name}", **more)


def download_table(label: str, name: str, table: "pd.DataFrame", simulated: bool) -> None:
    from ttt_core.base.table_files import csv_text

    def write() -> bytes:
        return csv_text(table).encode("utf-8-sig")

    file_name = f"{_file_name(name)}{'-simulated' if simulated else ''}.csv"
    download(label, file_name, write if table.size > _MOST_CELLS_AT_ONCE else write(), str(time.time_ns()))


def _file_name(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[:80] or "download"
