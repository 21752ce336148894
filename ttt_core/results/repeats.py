"""An analysis's repeats: from a cache where it has them, and otherwise computed here or on a cluster."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Protocol

from ttt_core.base.progress import Progress
from ttt_core.base.threads import threads
from ttt_core.model.cluster import cross_validate_on
from ttt_core.model.crossval import Repeat, cross_validate
from ttt_core.model.memory import size_of, threads_that_fit
from ttt_core.model.problem import Problem


class Cache(Protocol):
    """One problem's finished repeats, network by network."""

    def get(self, network: int, repeat: int) -> Repeat | None: ...

    def put(self, repeat: int, by_network: Mapping[int, Repeat]) -> None: ...


OpenCache = Callable[[Problem], AbstractContextManager[Cache]]


def run_repeats(
    problem: Problem,
    open_cache: OpenCache | None,
    jobs: int | None,
    progress: Progress,
    scheduler: str | None = None,
) -> Iterator[Repeat]:
    """Every repeat in order, computing only what the cache lacks.

    `scheduler` is the address of a Dask cluster.
    """
    n_repeats, n_networks = problem.settings.repeats, len(problem.networks)
    if jobs is None or jobs > 0:
        jobs = threads_that_fit(size_of(problem), problem.settings, 0 if scheduler else jobs) or 1
    with open_cache(problem) if open_cache else nullcontext() as cache, threads(jobs) as pool:
        known = [
            {n: found for n in range(n_networks) if cache and (found := cache.get(n, r))}
            for r in range(n_repeats)
        ]
        # Networks that lack the same repeats are computed together, because they can share edges.
        lacking = defaultdict(list)
        for network in range(n_networks):
            if wanted := tuple(r for r in range(n_repeats) if network not in known[r]):
                lacking[wanted].append(network)
        work, done, ready = sum(len(wanted) * len(some) for wanted, some in lacking.items()), 0, 0

        def whole_repeats() -> Iterator[Repeat]:
            nonlocal ready
            while ready < n_repeats and len(known[ready]) == n_networks:
                yield Repeat.of_networks([known[ready].pop(network) for network in range(n_networks)])
                ready += 1

        yield from whole_repeats()
        for wanted, some in lacking.items():
            size = len(wanted) * len(some)

            def advance(share: float, start: int = done, size: int = size) -> None:
                progress((start + share * size) / work, f"{ready} of {n_repeats} repeats finished")

            part = replace(problem, networks=[problem.networks[network] for network in some])
            computed = (
                cross_validate_on(scheduler, part, wanted, advance)
                if scheduler
                else cross_validate(part, wanted, pool, advance)
            )
            for number, repeat in computed:
                fresh = {network: repeat.of_network(place) for place, network in enumerate(some)}
                if cache:
                    cache.put(number, fresh)
                known[number] |= fresh
                yield from whole_repeats()
            done += size
