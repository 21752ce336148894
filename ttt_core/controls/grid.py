"""The rankings at other values of σ and λ."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ttt_core.base.progress import Progress
from ttt_core.controls.figures import grid_figure
from ttt_core.controls.options import ControlOptions, quick_sentence
from ttt_core.controls.record import Control
from ttt_core.data.cohort import Cohort
from ttt_core.model.crossval import FoldFitter, predict_repeat
from ttt_core.model.fold_kernels import scaled_blocks, with_grams
from ttt_core.model.kernels import Values, precision
from ttt_core.model.memory import threads_for
from ttt_core.model.solvers import Predictor, Solver
from ttt_core.model.tuning import grid_kernels
from ttt_core.results.problem import quick_problem
from ttt_core.results.result import Result
from ttt_core.results.sentences import model_words
from ttt_core.stats.power import power, rank_correlation
from ttt_core.workspace.tasks import Arrays, Step, afresh

_ALIKE = 0.8  # a rank correlation
_ORDERS = {"order_of_tests": "tests within a network", "order_of_networks": "networks within a test"}


class _GridFitter(FoldFitter):
    """Fits the whole grid to each network's kernel."""

    def predictors(
        self, solver: Solver, arguments: Iterable[Values], columns: int | None
    ) -> Iterable[Predictor]:
        settings = self._problem.settings
        exact = {ridge: precision(replace(settings, ridge=ridge)) for ridge in settings.ridge_grid}
        return (
            solver.fit(kernel[None].astype(exact[ridge], copy=False), ridge, columns)
            for stack in arguments
            for argument in stack
            for _, ridge, kernel in grid_kernels(argument, settings, settings.grid)
        )


def compute(
    cohort: Cohort, result: Result, options: ControlOptions, progress: Progress, step: Step = afresh
) -> Arrays:
    """`r2` is grid points × networks × tests, with λ changing fastest."""
    problem = quick_problem(cohort, result, options.repeats)
    fitter, r2 = _GridFitter(problem), []
    with threads_for(problem, None) as pool:
        progress(0, "Preparing the connections")
        problem = with_grams(problem, *scaled_blocks(problem, pool), pool)

        def fit(number: int) -> Arrays:
            repeat = predict_repeat(problem, fitter, number, pool)
            return {"r2": power(repeat.observed, repeat.predicted)[0]}

        for number in range(options.repeats):
            progress(0.1 + 0.9 * number / options.repeats, f"{number} of {options.repeats} repeats finished")
            r2.append(step(f"repeat-{number}", partial(fit, number))["r2"])
    return {"r2": np.mean(r2, axis=0).reshape(len(result.networks), -1, len(result.tests)).swapaxes(0, 1)}


def describe(result: Result, options: ControlOptions, arrays: Arrays) -> Control:
    settings, r2 = result.settings, arrays["r2"]
    points, used = settings.grid, model_words(replace(settings, tune=False))
    own = r2[points.index((settings.sigma, settings.ridge))]
    table = pd.DataFrame(points, columns=["sigma", "ridge"]).assign(
        mean_r2=r2.mean(axis=(1, 2)),
        order_of_tests=rank_correlation(r2, own).mean(axis=1),
        order_of_networks=rank_correlation(r2.mT, own.T).mean(axis=1),
    )
    table = table.dropna(axis=1)
    least = {words: table[column].min() for column, words in _ORDERS.items() if column in table}
    reading = (
        f"Over {len(points)} settings, mean R² runs from {table['mean_r2'].min():z.3f} to "
        f"{table['mean_r2'].max():z.3f} ({own.mean():z.3f} with {used})"
    )
    for words, value in least.items():
        verdict = "changes little" if value >= _ALIKE else "depends on the setting"
        reading += f"; the order of {words} {verdict} (lowest ρ {value:z.2f})"
    reading += "." if least else "; a ranking needs at least three tests or networks."
    stated = (
        f"ρ is Spearman's correlation with the ranking with {used}, "
        f"averaged over the networks or tests; from {_ALIKE} it is called little change. It describes this "
        f"sample and is no test. {quick_sentence(result, options)} Picking the best cell would overstate R²: "
        "to choose σ and λ, run the analysis with tuning."
    )
    figure = grid_figure(table, settings.sigma, settings.ridge, result.simulated)
    if settings.kernel == "linear":  # which has no σ
        figure, table = figure.update_xaxes(visible=False), table.drop(columns="sigma")
    return Control("grid", reading, stated, figure, table)
