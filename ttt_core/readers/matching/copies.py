"""Connectomes that were entered more than once."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ttt_core.base.mapped import each_row
from ttt_core.data.cohort import Connectomes
from ttt_core.readers.matching.column_names import words
from ttt_core.readers.matching.groups import linked
from ttt_core.readers.matching.joining import Joined
from ttt_core.readers.tables.spelling import level_key

ENTERED_TWICE = "entered twice: a duplicate of another participant's connectome and row"
CONFLICTING_COPY = "duplicate connectome: another participant has the same one, with a different row"

_SAME = 0.005
"""Copies differ by less than this share of their edges' SD, which allows for rounding to three decimals."""
_FEWEST_EDGES = 10
"""With fewer, two people's edges can be that close by chance, so only equal ones count."""
_STRETCHES, _STRETCH = 4, 128
_SKETCH_SIZE = 8
_ABOUT_THE_ENTRY = re.compile(r"(.* )?(id|file ?(name)?|path|folds?)")


def find_copies(connectomes: Connectomes) -> NDArray[np.int64]:
    """participants × runs: a number that copies of one connectome share, and −1 for all others.

    Only a few stretches of each connectome are read. Random projections of those keep distances, so just the
    connectomes whose projections nearly coincide need comparing in full.
    """
    n_people, n_runs, n_edges = connectomes.edges.shape
    starts = np.arange(_STRETCHES) * n_edges // _STRETCHES
    probed = np.unique(np.minimum(starts[:, None] + np.arange(_STRETCH), n_edges - 1))
    directions = np.random.default_rng(0).standard_normal((len(probed), _SKETCH_SIZE)) / np.sqrt(len(probed))
    sketches, spread = np.zeros((n_people, n_runs, _SKETCH_SIZE)), np.zeros((n_people, n_runs))
    with threadpool_limits(1):  # the products are so small that waking threads costs more than it saves
        for person, own in enumerate(each_row(connectomes.edges, range(n_people))):
            probe = own[:, probed].astype(np.float64)
            probe[~np.isfinite(probe)] = 0
            sketches[person], spread[person] = probe @ directions, probe.std(axis=1)
        copies = np.full((n_people, n_runs), -1, dtype=np.int64)
        for near in _near_each_other(sketches.reshape(-1, _SKETCH_SIZE), spread.ravel(), copies.ravel()):
            first, *rest = (connectomes.edges[divmod(one, n_runs)] for one in near.tolist())
            same = near[[True, *(_are_copies(first, other) for other in rest)]]
            if len(same) > 1:
                copies.flat[same] = same.min()
    return copies


def unwanted_copies(joined: Joined, copies: NDArray[np.int64], places: Sequence[int]) -> dict[int, str]:
    """The reason for each of `places` that must go. `copies` holds the selected runs alone.

    Of those who share a connectome the first stays if their rows agree. If not, its owner is unknown.
    """
    person, run = np.nonzero(copies[places] >= 0)
    if not len(person):
        return {}
    owners = pd.Series(np.array(places)[person])
    sets = owners.groupby(linked([owners, pd.Series(copies[owners, run])])).unique()
    reasons: dict[int, str] = {}
    for members in (one.tolist() for one in sets if len(one) > 1):
        if _rows_agree(joined, members):
            reasons |= dict.fromkeys(members[1:], ENTERED_TWICE)
        else:
            reasons |= dict.fromkeys(members, CONFLICTING_COPY)
    return reasons


def _rows_agree(joined: Joined, places: Sequence[int]) -> bool:
    return all(
        len(set(map(level_key, column.texts(places)))) == 1
        or column.is_bookkeeping
        or _ABOUT_THE_ENTRY.fullmatch(words(column.own_name))
        for column in joined.columns.values()
    )


def _near_each_other(
    sketches: NDArray[np.float64], spread: NDArray[np.float64], copies: NDArray[np.int64]
) -> Iterator[NDArray[np.intp]]:
    """Each connectome that is not yet among `copies`, followed by those that may be copies of it."""
    order = np.flatnonzero(spread > 0)
    order = order[np.argsort(sketches[order, 0], kind="stable")]
    first = sketches[order, 0]
    reach = 2 * _SAME * spread[order] * np.sqrt(_SKETCH_SIZE)
    for start, stop in enumerate(np.searchsorted(first, first + reach, side="right").tolist()):
        if stop > start + 1 and copies[order[start]] < 0:
            near = order[start:stop]
            near = near[np.linalg.norm(sketches[near] - sketches[near[0]], axis=1) <= reach[start]]
            if len(near) > 1:
                yield near


def _are_copies(one: NDArray[np.floating], other: NDArray[np.floating]) -> bool:
    """Matrices that are empty or constant are failures, and no evidence of being one scan."""
    shared = np.isfinite(one) & np.isfinite(other)
    one, other = one[shared].astype(np.float64), other[shared]
    if not len(one) or not np.ptp(one):
        return False
    # A huge edge that everyone has must not make all other differences look like rounding.
    usual = np.clip(one, *np.quantile(one, [0.02, 0.98]))
    allowed = _SAME * usual.std() if len(one) >= _FEWEST_EDGES else 0
    return bool(np.sqrt(np.mean((one - other) ** 2)) <= allowed)
