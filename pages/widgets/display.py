"""How pages look in this session, and how figures and tables reach them."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st

from pages.widgets.access import signed_in
from ttt_core.server import FOR_VISITORS

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

_LARGE_TYPE, _IMAGE_FORMAT = "display.large_type", "display.image_format"
_STYLE = """[data-testid=stMainBlockContainer]{padding:4.2rem 3rem 3rem;max-width:110rem}
h1{font-size:2rem!important} h3{font-size:1.35rem!important} [data-testid=stCaptionContainer]{opacity:.8}"""
# Plotly's dark grey cannot be read on the dark theme. A style follows the theme, and spares saved images.
_STYLE += '.main-svg text[style*="fill: rgb(68, 68, 68)"]:not(.hoverlayer *){fill:currentColor!important}'
# Likewise, a figure's white paper shows only in saved images, whose dark text needs it on a dark slide.
_STYLE += ".main-svg{background:none!important}"


def apply() -> None:
    """A bookmark opens a new session, so the address holds large type too."""
    in_address = st.query_params.get("type") == "large"
    large = st.session_state.setdefault(_LARGE_TYPE, in_address)
    if large and not in_address:
        st.query_params["type"] = "large"
    elif in_address and not large:
        del st.query_params["type"]
    st.html(f"<style>{_STYLE}{'html{font-size:21px!important}' if large else ''}</style>")


def settings() -> None:
    with st.popover("Display"):
        st.toggle("Large type for a projector", key=_LARGE_TYPE, persist_state="session")
        label = "The camera button on a figure saves"
        st.radio(label, ("PNG", "SVG"), key=_IMAGE_FORMAT, horizontal=True, persist_state="session")


def chart(
    figure: "go.Figure", name: str, clickable: bool = False, on_click: Callable[[Any], None] | None = None
) -> list[dict[str, Any]]:
    """Show a figure, and return the points just clicked. `name` must be unique on the page.

    `on_click` is given them before the page is drawn again, so it has them even if the figure has changed.
    """
    from ttt_core.figures.style import CONFIG

    zoom = 1.35 if st.session_state.get(_LARGE_TYPE) else 1
    figure.layout.font.size = 13 * zoom
    figure.layout.paper_bgcolor = "white"
    height = round((figure.layout.height or 420) * zoom)
    figure.layout.height = height
    saving = {
        "format": st.session_state.get(_IMAGE_FORMAT, "PNG").lower(),
        "filename": _file_name(name),
        "scale": 2,
    }
    config = CONFIG | {"toImageButtonOptions": saving}
    shown: dict[str, Any] = {"theme": None, "key": f"chart.{name}", "config": config, "height": height}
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

    mark = "-simulated" if simulated else ""
    download(label, f"{_file_name(name)}{mark}.csv", csv_text(table).encode("utf-8-sig"))


def _file_name(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[:80] or "download"
