"""A report's figures as data for its script."""

import json
from typing import Any

import plotly.graph_objects as go
from plotly.io.json import to_json_plotly

from ttt_core.figures.style import CONFIG


class Figures:
    """Collects figures. A trace that recurs, such as the brain's outline, is kept once."""

    def __init__(self) -> None:
        self._traces: dict[str, int] = {}
        self._figures: list[dict[str, Any]] = []

    def add(self, figure: go.Figure, height: int | None = None, hover: bool = True) -> dict[str, int]:
        """The figure's number and its height in pixels."""
        content = figure.to_dict()
        height = height or content["layout"].get("height", 420)
        places = []
        for trace in content["data"]:
            if not hover:
                trace = {key: value for key, value in trace.items() if key not in ("hovertext", "customdata")}
                trace["hoverinfo"] = "skip"
            places.append(self._traces.setdefault(to_json_plotly(trace), len(self._traces)))
        self._figures.append({"traces": places, "layout": content["layout"] | {"height": height}})
        return {"number": len(self._figures) - 1, "height": height}

    def data(self) -> dict[str, Any]:
        figures = json.loads(to_json_plotly(self._figures))
        return {"traces": list(map(json.loads, self._traces)), "figures": figures, "config": CONFIG}
