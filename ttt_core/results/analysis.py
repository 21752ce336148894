"""The network × test analysis, behind the dashboard, the command and the Python call alike."""

import time
from collections.abc import Callable
from dataclasses import replace
from itertools import compress

import numpy as np

from ttt_core.base.progress import Progress, silent
from ttt_core.data.cohort import LeftOut
from ttt_core.data.settings import Settings
from ttt_core.model.crossval import Repeat
from ttt_core.results.preparation import Prepared
from ttt_core.results.problem import build_problem, no_tests
from ttt_core.results.repeats import OpenCache, run_repeats
from ttt_core.results.result import Predictions, Result

_NO_VARIANCE = "it does not vary in some training fold, once the covariates are removed"


def analyse(
    prepared: Prepared,
    settings: Settings,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: OpenCache | None = None,
    progress: Progress = silent,
    on_partial: Callable[[Result], None] | None = None,
) -> Result:
    """Predict every test from every network. `on_partial` gets the result so far, now and then."""
    cohort, tests, provenance = prepared.cohort, prepared.tests, prepared.provenance
    problem = build_problem(cohort, prepared.networks, tests, settings)

    def result_of(repeats: list[Repeat]) -> Result:
        varies = np.all([~np.isnan(repeat.observed).all(axis=1) for repeat in repeats], axis=0)
        flat = [LeftOut(test, _NO_VARIANCE) for test in compress(tests, ~varies)]
        if not varies.any():
            raise no_tests([*flat, *provenance.tests_left_out])
        return Result(
            networks=prepared.networks,
            tests=tuple(compress(tests, varies)),
            sample=cohort.sample,
            settings=problem.settings,
            arrays=Predictions.collect(repeats, varies),
            provenance=replace(provenance, tests_left_out=(*provenance.tests_left_out, *flat)),
            n_nodes=cohort.connectomes.n_nodes,
            simulated=cohort.connectomes.simulated,
            measures=prepared.measures,
            centres=prepared.centres,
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

    for repeat in run_repeats(problem, cache, jobs, report, scheduler):
        finished.append(repeat)  # `report` reads the list as it grows
    return result_of(finished)
