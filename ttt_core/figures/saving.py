"""What a browser needs to save a figure: the script `saving.js`, and the figure's title and file name."""

import re
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import plotly.graph_objects as go

SCRIPT = files("ttt_core.figures").joinpath("saving.js").read_text("utf-8")


class Meta(NamedTuple):
    """A figure's `layout.meta`. `style.figure` gives only the first."""

    simulated: bool
    title: str
    file: str
    height: int


def saving_meta(figure: "go.Figure", title: str) -> Meta:
    """For a figure whose saved image and file are to bear `title`."""
    simulated = figure.layout.meta[0]
    name = re.sub(r"\W+", "-", title).strip("-").encode()[:200].decode(errors="ignore")
    return Meta(simulated, title, f"{name}-simulated" if simulated else name, figure.layout.height or 420)
