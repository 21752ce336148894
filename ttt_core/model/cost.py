"""What an analysis will cost in time, before it starts."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ttt_core.base.threads import cores
from ttt_core.data.settings import Settings
from ttt_core.model.kernels import precision


@dataclass(frozen=True)
class Size:
    participants: int
    tests: int
    networks: int
    edges: int
    """Over all runs, each counted once however many networks share it."""

    @classmethod
    def of(cls, participants: int, tests: int, runs: int, masks: Sequence[NDArray[np.bool_]]) -> "Size":
        return cls(participants, tests, len(masks), runs * int(np.logical_or.reduce(masks).sum()))


def seconds(size: Size, settings: Settings) -> float:
    """Counted in single-precision operations; the factors were fitted to timings of the demo."""
    n, folds = size.participants, settings.repeats * settings.folds
    grams = n * n * size.edges * (folds if settings.edge_scaling == "fold" else 1)
    columns = size.tests * (1 + settings.permutations / settings.repeats)
    width = np.dtype(precision(settings)).itemsize / 4
    solves = folds * size.networks * n * n * (600 + width * (0.5 * n + 2.5 * columns / settings.folds))
    if settings.tune:
        points = len(settings.sigma_grid) * len(settings.ridge_grid)
        solves = folds * size.networks * n * n * points * (8.5 * n + 7 * columns)
    return 2 + (1.05 * grams + solves + 1500 * n * size.edges) / _rate()


@cache
def _rate() -> float:
    """Operations a second on all cores. The best of a few tries, as other work may be running."""
    square, best = np.ones((384, 384), dtype=np.float32), np.inf
    other = square.copy()
    with threadpool_limits(1):
        for _ in range(8):
            start = time.perf_counter()
            square @ other
            best = min(best, time.perf_counter() - start)
    return cores() * 2 * len(square) ** 3 / best
