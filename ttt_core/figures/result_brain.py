"""A result on the glass brain."""

import plotly.graph_objects as go

from ttt_core.base.errors import InputError
from ttt_core.figures.glass_brain import value_brain
from ttt_core.networks.atlas import Atlas
from ttt_core.results.result import Result


def centres_of(result: Result) -> Atlas:
    """As much of the atlas as a result keeps: enough to draw."""
    if result.centres is None:
        raise InputError(
            "This analysis has no atlas, so it cannot be drawn on a brain. Run it again with one."
        )
    name = atlas.name if (atlas := result.provenance.inputs.atlas) else "of this analysis"
    return Atlas(name, "", result.centres, tuple(range(1, result.n_nodes + 1)))


def power_brain(result: Result, test: str, three_d: bool = False) -> go.Figure:
    r2 = result.arrays.r2[:, :, result.tests.index(test)].mean(axis=0)
    values = dict(zip(result.network_names, r2.tolist(), strict=True))
    return value_brain(
        centres_of(result), result.networks, values, "R²", three_d=three_d, simulated=result.simulated
    )
