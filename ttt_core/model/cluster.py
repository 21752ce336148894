"""The same repeats on a Dask cluster. Workers need this package, but no access to the user's files."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from ttt_core import __version__
from ttt_core.base.errors import InputError
from ttt_core.base.mapped import each_row
from ttt_core.base.threads import threads
from ttt_core.model.crossval import Repeat, cross_validate
from ttt_core.model.edges import EdgeSource
from ttt_core.model.problem import Problem

_LARGE_COHORT = 1_000


def cross_validate_on(
    address: str, problem: Problem, repeats: Sequence[int], advance: Callable[[float], None]
) -> Iterator[tuple[int, Repeat]]:
    """Like `cross_validate`, but repeats come in any order."""
    try:
        import distributed
    except ImportError:
        raise InputError("A cluster needs Dask. Install this package with its 'dask' extra.") from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{address}'. Give the address that 'dask scheduler' printed."
        ) from error
    # Blocks are cut in one way for any cluster, so its size changes no result.
    width = 1 if len(problem.groups) > _LARGE_COHORT else 4
    blocks = [[r for r in repeats if r // width == block] for block in sorted({r // width for r in repeats})]
    with client, warnings.catch_warnings():
        # Sent as a task, the data stay with the scheduler, which can give them to a replacement worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        data = client.submit(_received, _compact(problem), __version__, pure=False)
        waiting = [client.submit(_run_block, data, block, pure=False) for block in blocks]
        while waiting:
            advance(1 - len(waiting) / len(blocks))
            time.sleep(0.1)
            for future in [future for future in waiting if future.done()]:
                waiting.remove(future)
                try:
                    yield from future.result()
                except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
                    raise InputError(
                        "The cluster lost this work: its scheduler stopped, or its workers keep dying, "
                        "perhaps for lack of memory. Finished repeats are kept, so run it again to resume."
                    ) from error


def _compact(problem: Problem) -> Problem:
    """With only the participants and edges that are used, in memory."""
    source, columns = problem.edges, np.unique(np.concatenate(problem.networks))
    values = np.empty((len(source.rows), len(columns)), source.values.dtype)
    for place, row in enumerate(each_row(source.values, source.rows)):
        values[place] = row[columns]
    networks = [np.searchsorted(columns, own) for own in problem.networks]
    return replace(problem, edges=EdgeSource(values, np.arange(len(values))), networks=networks)


def _received(problem: Problem, version: str) -> Problem:
    if version != __version__:
        raise InputError(
            f"The cluster has release {__version__} and this computer {version}. Install one on both."
        )
    return problem


def _run_block(problem: Problem, repeats: list[int]) -> list[tuple[int, Repeat]]:
    threadpool_limits(1)  # for good, or one task's end would lift the limit under another
    with threads(1) as pool:
        return list(cross_validate(problem, repeats, pool, lambda _: None))
