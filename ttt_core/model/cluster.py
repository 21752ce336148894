"""Work on a Dask cluster. Workers need this package, but no access to the user's files."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from ttt_core import __version__
from ttt_core.base.errors import InputError
from ttt_core.base.mapped import each_row
from ttt_core.base.threads import threads
from ttt_core.model.crossval import Repeat, cross_validate
from ttt_core.model.edges import EdgeSource
from ttt_core.model.problem import Problem

Data = TypeVar("Data")
Part = TypeVar("Part")
Output = TypeVar("Output")

_LARGE_COHORT = 1_000
_AT_ONCE = 128  # parts


def map_on(
    address: str,
    work: Callable[[Data, Part], Output],
    data: Data,
    parts: Iterable[Part],
    advance: Callable[[int], None],
    step: Callable[[int, Callable[[], Output]], Output] = lambda _, compute: compute(),
) -> Iterator[tuple[int, Output]]:
    """Each part's number and `work(data, part)`, in any order. The data are sent once.

    `advance` is told often how many parts are done, and may raise to cancel. `step` is given a part's number
    and the way to compute it, so that it can keep the output, or give one that it kept.
    """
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

    def compute(part: Part) -> Any:
        try:
            return client.submit(_on_worker, work, sent, _Whole(part), pure=False).result()
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise InputError(
                "The cluster lost this work: its scheduler stopped, or its workers keep dying, "
                "perhaps for lack of memory. What was finished is kept, so run it again to resume."
            ) from error

    # A thread waits for each part. The client closes first, which ends the waiting.
    with ThreadPoolExecutor(_AT_ONCE) as pool, client, warnings.catch_warnings():
        # Sent as a task, the data stay with the scheduler, which can give them to a replacement worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        sent = client.submit(_received, _Whole(data), __version__, pure=False)
        started = ((pool.submit(step, at, partial(compute, part)), at) for at, part in enumerate(parts))
        waiting, done = dict(islice(started, _AT_ONCE)), 0
        while waiting:
            advance(done)
            for future in wait(waiting, 0.1, FIRST_COMPLETED).done:
                yield waiting.pop(future), future.result()
                done += 1
                waiting.update(islice(started, 1))


def cross_validate_on(
    address: str, problem: Problem, repeats: Sequence[int], advance: Callable[[float], None]
) -> Iterator[tuple[int, Repeat]]:
    """Like `cross_validate`, but repeats come in any order."""
    # Blocks are cut in one way for any cluster, so its size changes no result.
    width = 1 if len(problem.groups) > _LARGE_COHORT else 4
    blocks = [[r for r in repeats if r // width == block] for block in sorted({r // width for r in repeats})]
    found = map_on(address, on_one_core, compact(problem), blocks, lambda done: advance(done / len(blocks)))
    for _, block in found:
        yield from block


def compact(problem: Problem) -> Problem:
    """With only the participants and edges that are used, in memory."""
    if problem.grams is not None:
        n = len(problem.groups)
        return replace(problem, edges=EdgeSource(np.empty((n, 0)), np.arange(n)))
    source, columns = problem.edges, np.unique(np.concatenate(problem.networks))
    values = np.empty((len(source.rows), len(columns)), source.values.dtype)
    for place, row in enumerate(each_row(source.values, source.rows)):
        values[place] = row[columns]
    networks = [np.searchsorted(columns, own) for own in problem.networks]
    return replace(problem, edges=EdgeSource(values, np.arange(len(values))), networks=networks)


def on_one_core(problem: Problem, repeats: Sequence[int]) -> list[tuple[int, Repeat]]:
    """`cross_validate` as a worker runs it."""
    with threads(1) as pool:
        return list(cross_validate(problem, repeats, pool, lambda _: None))


class _Whole:
    """Dask would search a bare list or dataclass for tasks, and build it anew."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _received(data: _Whole, version: str) -> _Whole:
    if version != __version__:
        raise InputError(
            f"The cluster has release {__version__} and this computer {version}. Install one on both."
        )
    return data


def _on_worker(work: Callable[[Any, Any], Output], data: _Whole, part: _Whole) -> Output:
    threadpool_limits(1)  # for good, or one task's end would lift the limit under another
    return work(data.value, part.value)
