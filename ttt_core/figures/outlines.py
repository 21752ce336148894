"""nilearn's glass-brain outlines as lines in MNI millimetres.

They are read from nilearn's data files, because importing it takes seconds.
"""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

View = Literal["sagittal", "coronal", "axial"]

# The MNI axes (x, y, z = 0, 1, 2) that run across and up in each view.
AXES: dict[View, list[int]] = {"sagittal": [1, 2], "coronal": [0, 2], "axial": [0, 1]}
# nilearn's drawing, with the scale and shift by which it fits the template.
_DRAWINGS = {
    "sagittal": ("side", (0.38, 0.38), (-108, -70)),
    "coronal": ("back", (0.39, 0.39), (-73, -73)),
    "axial": ("top", (0.36, 0.37), (-71, -107)),
}
_STEP_MM = 2


@cache
def outline(view: View, main: bool) -> NDArray[np.float32]:
    """Points × 2 of a view's main lines, or of its fine ones. A row of NaN lifts the pen."""
    _, scale, shift = _DRAWINGS[view]
    points: list[NDArray[np.float64]] = []
    for path in _paths(view):
        if (path["edgecolor"] == "#000000") != main:
            continue
        for piece in path["items"]:
            curve = _flatten(np.array(piece["pts"]) * scale + shift)
            joined = bool(points) and np.abs(points[-1][-1] - curve[0]).max() < 0.01
            points += [curve[1:]] if joined else [np.full((1, 2), np.nan), curve]
    return np.vstack(points).astype(np.float32)


@cache
def _paths(view: View) -> list[dict]:
    package = find_spec("nilearn")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("The glass brain needs nilearn.")
    folder = Path(package.origin).parent / "plotting" / "glass_brain_files"
    return json.loads((folder / f"brain_schematics_{_DRAWINGS[view][0]}.json").read_bytes())["paths"]


def _flatten(controls: NDArray[np.float64]) -> NDArray[np.float64]:
    """Points along a Bézier curve, by repeated interpolation between its control points."""
    length = np.abs(controls[-1] - controls[0]).sum()
    along = np.linspace(0, 1, 2 + int(length / _STEP_MM))[:, None]
    points = controls[:, None, :]
    while len(points) > 1:
        points = (1 - along) * points[:-1] + along * points[1:]
    return points[0]
