"""Whether a second cohort is other people, scanned on the same atlas."""

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.names import fold
from ttt_core.base.wording import counted, listed
from ttt_core.data.cohort import Cohort
from ttt_core.model.covariates import Floats
from ttt_core.model.edges import filled
from ttt_core.replication.pairing import SharedEdges

_EDGES = 1_000
_SAME_SCAN, _SAME_ATLAS = 0.999, 0.4


def some_edges(shared: SharedEdges) -> tuple[Floats, Floats]:
    """Each cohort's values of the same few edges, as edges × participants."""
    places = np.flatnonzero(shared.usable)
    places = places[:: max(len(places) // _EDGES, 1)]
    first, second = (
        filled(side.source.read(side.columns.ravel()[places])) for side in (shared.first, shared.second)
    )
    return first, second


def in_the_first(first: Cohort, second: Cohort, edges: tuple[Floats, Floats]) -> NDArray[np.bool_]:
    """Who of the second cohort trained the model too, under whatever ID, or is grouped with one who did."""
    own, other = (values - edges[0].mean(axis=1, keepdims=True) for values in edges)
    own, other = (values / np.maximum(np.linalg.norm(values, axis=0), 1e-12) for values in (own, other))
    both = (other.T @ own).max(axis=1) > _SAME_SCAN
    if first.connectomes.digest == second.connectomes.digest:
        both |= np.isin(second.rows, first.rows)
        if first.groups is not None and second.groups is not None and first.groups.name == second.groups.name:
            both |= second.groups.isin(first.groups).to_numpy()
    return np.isin(second.group_codes, second.group_codes[both])


def doubts(first: Cohort, second: Cohort, edges: tuple[Floats, Floats]) -> list[str]:
    """What cannot be settled from the data, for the user to check."""
    found = []
    if count := len(set(first.participants) & set(second.participants)):
        found.append(
            f"Both cohorts use {counted(count, 'ID')}, for different scans. If these are the same people, "
            "this is no independent test."
        )
    if lacking := [name for name in first.covariates if fold(name) not in map(fold, second.covariates)]:
        found.append(
            f"The second cohort has no covariate named {listed(lacking)}. If it varies there and was not "
            "removed under another name, it could explain a replication."
        )
    means = [values.mean(axis=1) for values in edges]
    has_pattern = all(
        mean.var() > 10 * one.var(axis=1).mean() / one.shape[1]
        for mean, one in zip(means, edges, strict=True)
    )
    if has_pattern and (r := np.corrcoef(means)[0, 1]) < _SAME_ATLAS:
        found.append(
            f"The cohorts' average connectomes are unlike (r {r:z.2f}). Check that they have one atlas, with "
            "its nodes in one order."
        )
    return found
