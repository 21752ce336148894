"""A result on the glass brain."""

import numpy as np
import plotly.graph_objects as go

from ttt_core.base.errors import InputError
from ttt_core.figures.glass_brain import value_brain
from ttt_core.networks.atlas import Atlas
from ttt_core.results.result import Result
from ttt_core.stats.power import Array


def kept_atlas(result: Result) -> Atlas:
    """As much of the atlas as a result keeps: enough to name and draw its nodes. NaN centres without one."""
    inputs = result.provenance.inputs
    centres = np.full((result.n_nodes, 3), np.nan) if result.centres is None else result.centres
    name = inputs.atlas.name if inputs.atlas else "of this analysis"
    return Atlas(name, "", centres, tuple(range(1, result.n_nodes + 1)), names=inputs.node_names)


def centres_of(result: Result) -> Atlas:
    """The `kept_atlas` of a result that can be drawn."""
    if result.centres is None:
        raise InputError(
            "This analysis has no atlas, so it cannot be drawn on a brain. Run it again with one."
        )
    return kept_atlas(result)


def r2_brain(result: Result, r2: Array, three_d: bool = False) -> go.Figure:
    """The networks, coloured by their mean R². r2: repeats × networks."""
    values = dict(zip(result.network_names, r2.mean(axis=0).tolist(), strict=True))
    atlas = centres_of(result)
    return value_brain(atlas, result.networks, values, "R²", three_d=three_d, simulated=result.simulated)


def power_brain(result: Result, test: str, three_d: bool = False) -> go.Figure:
    return r2_brain(result, result.arrays.r2[:, :, result.tests.index(test)], three_d)
