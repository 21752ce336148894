"""Which nodes of a map stand out. docs/method.md#brain-maps gives the reasons."""

import numpy as np
from numpy.typing import NDArray

from ttt_core.model.covariates import Floats

_LEADING = 0.05  # the share of a map's nodes that count as leading it
_REPEATS = 0.8
_LEAST_Z = 15  # a node's real edges move together, so signal that is everywhere often gives a z of 5 to 13
_MEDIAN_SQUARE = 0.455  # of a standard normal


def prominence(maps: Floats, overall: Floats, ends: NDArray[np.intp]) -> Floats:
    """maps × nodes: how far a node's edges exceed the map's noise, as a z that allows for their number.

    `maps` is maps × edges, and `ends` is 2 × edges, with the nodes numbered from 0 without gaps. `overall` is
    each edge's covariance with the mean edge. Real connections rise and fall together, so that pattern is
    part of most maps, whatever the score, and is regressed out first.

    With k edges whose mean square is m times the noise's, z = sign(m − 1) √(k (m − 1 − log m)), the signed
    root of the likelihood ratio for a variance. The noise is judged from the median edge.
    """
    shared = np.linalg.qr(np.column_stack([np.ones(maps.shape[1]), *([overall] if len(overall) else [])]))[0]
    squares = (maps - maps @ shared @ shared.T) ** 2
    noise = np.median(squares, axis=1, keepdims=True) / _MEDIAN_SQUARE
    counts = np.bincount(ends.ravel())
    means = np.array([np.bincount(ends.ravel(), np.tile(one, 2)) for one in squares]) / counts
    ratio = np.divide(means, noise, out=np.ones_like(means), where=noise > 1e-20).clip(1e-12)
    return np.sign(ratio - 1) * np.sqrt(counts * (ratio - 1 - np.log(ratio)).clip(0))


def repeats(halves: Floats, overall: Floats, ends: NDArray[np.intp]) -> Floats:
    """For each node, the share of splits in which it leads both maps. `halves` is splits × 2 × edges."""
    z = prominence(halves.reshape(-1, ends.shape[1]), overall, ends)
    leads = z > np.quantile(z, 1 - _LEADING, axis=1, keepdims=True).clip(0)
    return leads.reshape(len(halves), 2, -1).all(axis=1).mean(axis=0)


def stands_out(z: Floats, repeated: Floats) -> NDArray[np.bool_]:
    """The nodes that may be named: prominent, at least half as much as the first, and in most splits."""
    return (z >= max(_LEAST_Z, z.max() / 2)) & (repeated >= _REPEATS)
