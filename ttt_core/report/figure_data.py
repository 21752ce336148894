"""A report's figures as data for its script."""

import json
from typing import Any

import plotly.graph_objects as go
from plotly.io.json import to_json_plotly

from ttt_core.figures.saving import saving_meta
from ttt_core.figures.style import CONFIG


class Figures:
    """Collects figures. A trace that recurs, such as the brain's outline, is kept once."""

    def __init__(self) -> None:
        self._traces: dict[str, int] = {}
        self._figures: list[dict[str, Any]] = []

    def add(
        self, figure: go.Figure, title: str, height: int | None = None, hover: bool = True
    ) -> dict[str, int]:
        """The figure's number and its height in pixels. A saved image and its file bear the `title`."""
        content = figure.to_dict()
        meta = saving_meta(figure, title)
        height = height or meta.height
        places = []
        for trace in content["data"]:
            if not hover:
                trace = {key: value for key, value in trace.items() if key not in ("hovertext", "customdata")}
                trace["hoverinfo"] = "skip"
            places.append(self._traces.setdefault(to_json_plotly(trace), len(self._traces)))
        layout = content["layout"] | {"height": height, "meta": list(meta)}
        self._figures.append({"traces": places, "layout": layout})
        return {"number": len(self._figures) - 1, "height": height}

    def data(self) -> dict[str, Any]:
        figures = json.loads(to_json_plotly(self._figures))
        return {"traces": list(map(json.loads, self._traces)), "figures": figures, "config": CONFIG}
