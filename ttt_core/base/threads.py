"""How many cores there are, and a pool of threads on them."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from ttt_core.base.errors import InputError


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def threads(jobs: int | None) -> Iterator[Executor]:
    """A pool whose threads each keep BLAS to one core, and which drops its queue when left early."""
    if jobs is not None and jobs < 1:
        raise InputError(f"'jobs' must be at least 1, but is {jobs}. Leave it out to use all cores.")
    pool = ThreadPoolExecutor(jobs or cores())
    with threadpool_limits(1):
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
