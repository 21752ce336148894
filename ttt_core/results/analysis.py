"""The network × test analysis, behind the dashboard, the command and the Python call alike."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.progress import Progress, silent
from ttt_core.base.threads import threads
from ttt_core.data.choices import Measure
from ttt_core.data.cohort import Cohort, LeftOut
from ttt_core.data.network import Network
from ttt_core.data.settings import Settings
from ttt_core.model.cluster import cross_validate_on
from ttt_core.model.crossval import Problem, Repeat, cross_validate
from ttt_core.model.memory import size_of, threads_that_fit
from ttt_core.results.problem import build_problem, no_tests, usable_tests
from ttt_core.results.result import Predictions, Result
from ttt_core.workspace.cache import RepeatCache

_NO_VARIANCE = "it does not vary in some training fold, once the covariates are removed"


def analyse(
    cohort: Cohort,
    networks: Sequence[Network],
    settings: Settings,
    *,
    measures: Mapping[str, Measure] | None = None,
    centres: NDArray[np.float64] | None = None,
    notes: Sequence[str] = (),
    inputs: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    progress: Progress = silent,
    on_partial: Callable[[Result], None] | None = None,
) -> Result:
    """Predict every test from every network.

    `measures`, `centres`, `notes` and `inputs` change no number and are kept with the result, in which a test
    goes by its label if it has one. `on_partial` gets the result so far, now and then.
    """
    cohort, measures = _labelled(cohort, measures or {})
    tests, left_out = usable_tests(cohort.scores)
    problem = build_problem(cohort, networks, tests, settings)
    connectomes = cohort.connectomes

    def result_of(repeats: list[Repeat]) -> Result:
        varies = np.all([~np.isnan(repeat.observed).all(axis=1) for repeat in repeats], axis=0)
        flat = [LeftOut(test, _NO_VARIANCE) for test, kept in zip(tests, varies, strict=True) if not kept]
        if not varies.any():
            raise no_tests([*flat, *left_out])
        return Result(
            networks=tuple(networks),
            tests=tuple(test for test, kept in zip(tests, varies, strict=True) if kept),
            sample=cohort.sample,
            settings=problem.settings,
            arrays=Predictions.collect(repeats, varies),
            n_nodes=connectomes.n_nodes,
            run_names=tuple(connectomes.runs[run] for run in cohort.runs),
            simulated=connectomes.simulated,
            tests_left_out=(*left_out, *flat),
            measures=measures,
            centres=centres,
            notes=(*connectomes.notes, *cohort.notes, *notes),
            inputs=inputs or {},
        )

    finished: list[Repeat] = []
    due, shown = 0.0, 1  # one repeat makes no box

    def report(share: float, step: str) -> None:
        nonlocal due, shown
        progress(share, step)
        if on_partial and shown < len(finished) < problem.settings.repeats and time.monotonic() > due:
            start, shown = time.monotonic(), len(finished)
            on_partial(result_of(finished))
            due = time.monotonic() + max(1.0, 10 * (time.monotonic() - start))

    for repeat in run_repeats(problem, connectomes.digest if cache else None, jobs, report, scheduler):
        finished.append(repeat)  # `report` reads the list as it grows
    return result_of(finished)


def run_repeats(
    problem: Problem, digest: str | None, jobs: int | None, progress: Progress, scheduler: str | None = None
) -> Iterator[Repeat]:
    """Every repeat in order, computing only what the cache lacks.

    `digest` is that of the connectomes, or None to leave the cache alone. `scheduler` is a Dask cluster's.
    """
    n_repeats, n_networks = problem.settings.repeats, len(problem.networks)
    if jobs is None or jobs > 0:
        jobs = threads_that_fit(size_of(problem), problem.settings, 0 if scheduler else jobs) or 1
    with RepeatCache(problem, digest) as cache, threads(jobs) as pool:
        known = [
            {n: found for n in range(n_networks) if (found := cache.get(n, r))} for r in range(n_repeats)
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
                cache.put(number, fresh)
                known[number] |= fresh
                yield from whole_repeats()
            done += size


def _labelled(cohort: Cohort, measures: Mapping[str, Measure]) -> tuple[Cohort, dict[str, Measure]]:
    names = {test: measures.get(test, Measure()).label or test for test in cohort.scores}
    scores = cohort.scores.rename(columns=names)
    if scores.columns.has_duplicates:
        twice = scores.columns[scores.columns.duplicated()][0]
        raise InputError(f"Two tests would both be shown as '{twice}'. Give them different names.")
    return replace(cohort, scores=scores), {names[test]: measures[test] for test in names if test in measures}
