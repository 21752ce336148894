"""What an analysis will need in memory, before it starts."""

import os
from concurrent.futures import Executor
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import numpy as np
import psutil

from ttt_core.base.errors import InputError
from ttt_core.base.threads import cores, threads
from ttt_core.data.settings import Settings
from ttt_core.model.cost import Size
from ttt_core.model.fold_kernels import BATCH_BYTES
from ttt_core.model.kernels import precision
from ttt_core.model.problem import Problem

_PROGRAM = 250e6


def size_of(problem: Problem) -> Size:
    used = np.zeros(problem.edges.values.shape[1], dtype=bool)
    for columns in problem.networks:
        used[columns] = True
    return Size(len(problem.groups), len(problem.scores), len(problem.networks), int(used.sum()))


def memory_needed(size: Size, settings: Settings, n_threads: int) -> float:
    """Bytes at the peak. With no threads, the work is done elsewhere and only its data are held."""
    n, cells = size.participants, size.networks * size.tests
    results = cells * (n * (12 * settings.repeats + 100) + 24 * settings.permutations)
    edges = 4 * n * size.edges
    if not n_threads:
        return _PROGRAM + results + 3 * edges
    grams = 2 * size.networks * n * n
    if settings.edge_scaling == "fold":
        per_fold = grams + 4 * size.edges
        grams = int(max(per_fold, min(BATCH_BYTES, per_fold * settings.repeats * settings.folds)))
    width = np.dtype(precision(settings)).itemsize
    per_thread = 60e6 + n * n * (4 + width * (3 + 2 * size.networks / settings.folds))
    if settings.tune:  # every network's kernel is held until the fold is done
        per_thread += n * n * (40 + 8 * size.networks)
    if settings.edge_scaling == "cohort":  # the edges go once they have been multiplied
        return (
            _PROGRAM + results + grams + max(edges + n_threads * (60e6 + 10 * n * n), n_threads * per_thread)
        )
    return _PROGRAM + results + grams + edges + n_threads * per_thread


def memory_free() -> float:
    """`TTT_MEMORY_GB`, or else what the computer, and the container if there is one, can spare."""
    if given := os.environ.get("TTT_MEMORY_GB"):
        try:
            return float(given) * 1e9
        except ValueError:
            raise InputError(f"TTT_MEMORY_GB must be a number, but is '{given}'.") from None
    free = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    with suppress(OSError, ValueError):
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return float(free)


def threads_that_fit(size: Size, settings: Settings, wanted: int | None) -> int:
    """As many of the wanted threads as memory allows, which changes no result. Refuses if none fits."""
    free, most = memory_free(), cores() if wanted is None else wanted
    fitting = (count for count in range(most, 1, -1) if memory_needed(size, settings, count) <= free)
    count = next(fitting, min(most, 1))
    remedy = "Choose fewer or smaller networks, or fewer runs, tests or repeats; or use a cluster."
    check_memory(memory_needed(size, settings, count), remedy)
    return count


def threads_for(problem: Problem, wanted: int | None) -> AbstractContextManager[Executor]:
    """A pool of `threads_that_fit`."""
    return threads(threads_that_fit(size_of(problem), problem.settings, wanted))


def check_memory(needed: float, remedy: str) -> None:
    if needed > (free := memory_free()):
        raise InputError(
            f"This needs about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. {remedy} "
            "Closing other programs may help too."
        )
