"""What a browser needs to save a figure: the script `saving.js`, and the figure's title and file name."""

import re
from importlib.resources import files
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import plotly.graph_objects as go

SCRIPT = files("ttt_core.figures").joinpath("saving.js").read_text("utf-8")


def saving_meta(figure: "go.Figure", title: str) -> dict[str, Any]:
    """The `layout.meta` of a figure whose saved image and file are to bear `title`."""
    mark = "-simulated" if (figure.layout.meta or {}).get("simulated") else ""
    name = re.sub(r"\W+", "-", title).strip("-").encode()[:200].decode(errors="ignore")
    return {"title": title, "file": name + mark, "height": figure.layout.height or 420}
