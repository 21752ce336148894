"""Who is held out with whom."""

import numpy as np
from numpy.typing import NDArray

_STREAM = 0


def draw_folds(groups: NDArray[np.intp], n_folds: int, seed: int, repeat: int) -> NDArray[np.intp]:
    """Each participant's fold, from 0, with every group kept whole.

    `groups` numbers the groups from 0; without groups, everyone is a group of their own. Groups go, in random
    order, to the emptiest fold. Those large enough to unbalance the folds go first, and lone participants
    last, to even the sizes out.
    """
    sizes = np.bincount(groups)
    order = np.random.default_rng([seed, _STREAM, repeat]).permutation(len(sizes))
    fold_of_group = np.empty(len(sizes), dtype=np.intp)
    if len(sizes) == len(groups):
        fold_of_group[order] = np.arange(len(sizes)) % n_folds
        return fold_of_group[groups]
    turn = np.where(sizes == 1, 2, np.where(sizes * 2 * n_folds > len(groups), 0, 1))
    filled = np.zeros(n_folds, dtype=np.intp)
    for group in order[np.argsort(turn[order], kind="stable")]:
        fold_of_group[group] = emptiest = filled.argmin()
        filled[emptiest] += sizes[group]
    return fold_of_group[groups]
