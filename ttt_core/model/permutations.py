"""Shuffles of the scores that respect groups and missing values."""

import numpy as np
from numpy.typing import NDArray

_STREAM = 1


def draw_orders(groups: NDArray[np.intp], seed: int, repeat: int, slots: range) -> NDArray[np.intp]:
    """slots × participants: everyone, group by group, with groups and members in random order.

    A permutation is named by its repeat and its slot in that repeat, so adding repeats changes no null that
    was computed before.
    """
    orders = np.empty((len(slots), len(groups)), dtype=np.intp)
    for order, slot in zip(orders, slots, strict=True):
        of_member, of_group = np.random.default_rng([seed, _STREAM, repeat, slot]).random((2, len(groups)))
        order[:] = np.lexsort((of_member, of_group[groups]))
    return orders


def donors(orders: NDArray[np.intp], groups: NDArray[np.intp], have: NDArray[np.bool_]) -> NDArray[np.intp]:
    """slots × participants: whose score each participant gets.

    Those who have the score are shuffled within their group, and groups in which equally many have it are
    swapped whole. The others stay where they are.
    """
    size = np.where(have, np.bincount(groups, weights=have)[groups], 0).astype(np.uint16)
    takers = np.lexsort((groups, size))
    givers = np.take_along_axis(orders, np.argsort(size[orders], axis=1, kind="stable"), axis=1)
    source = np.empty_like(orders)
    source[:, takers] = givers
    return np.where(have, source, np.arange(len(have)))
