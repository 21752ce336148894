"""The Haufe pattern, and how well it repeats in separate halves of the sample."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.progress import Progress
from ttt_core.composites.composite import Composite, composite_arrays
from ttt_core.data.cohort import Cohort
from ttt_core.model.covariates import Floats, standardised_residuals, training_bases
from ttt_core.model.crossval import FoldFitter, predict_repeat
from ttt_core.model.edges import Singles
from ttt_core.model.fold_kernels import scaled_blocks, with_grams
from ttt_core.model.folds import draw_folds
from ttt_core.model.memory import threads_for
from ttt_core.model.permutations import donors, draw_orders
from ttt_core.model.problem import Problem
from ttt_core.results.problem import MIN_PARTICIPANTS, quick_problem
from ttt_core.results.result import Result
from ttt_core.workspace.tasks import Arrays, Step, afresh

SPLITS, SHUFFLES = 10, 199
_MOST_FOLDS = 10


def compute(
    cohort: Cohort, result: Result, score: Composite, network: int, progress: Progress, step: Step = afresh
) -> Arrays:
    """`edges`: the network's places among a run's edges. `pattern`: runs × those edges, NaN where unusable.

    `agreement`: the halves' correlation for the score, then for each shuffle; empty if there are no halves.
    `halves`: splits × 2 × edges, the score's map in each half; empty likewise.
    `overall`: each edge's covariance with the mean of them all.
    """
    progress(0, "Preparing the connections")
    observed, predicted = composite_arrays(result, score)
    have = ~np.isnan(observed[0])
    observed, predicted = observed[:, have].mean(axis=0), predicted[:, network, have].mean(axis=0)
    whole = quick_problem(cohort, result, 1)
    columns, n_edges = whole.networks[network], cohort.usable_edges.shape[1]
    whole = replace(whole, networks=[columns], settings=replace(whole.settings, folds=_MOST_FOLDS))
    edges, counts = np.unique(columns % n_edges, return_counts=True)

    weights = _weights(predicted[None] / observed.std(ddof=1), whole.design[have])[0]
    pattern = np.full((len(cohort.runs), len(edges)), np.nan)
    over_runs = np.zeros((len(edges), have.sum()), dtype=np.float32)
    with threads_for(whole, None) as pool:
        blocks, taken = scaled_blocks(whole, pool)
        people = with_grams(whole, blocks, taken, pool).subset(have)
        while blocks:
            values = (block := blocks.pop()).values[np.flatnonzero(have)].T
            runs, places = map(np.searchsorted, (cohort.runs, edges), np.divmod(block.columns, n_edges))
            pattern[runs, places] = values @ weights
            for run in np.unique(runs):
                over_runs[places[runs == run]] += values[runs == run]
        over_runs /= counts[:, None]
        people = replace(people, scores=_with_shuffles(observed, people))
        in_halves = _in_halves(people, over_runs, pool, progress, step)
    overall = over_runs @ _weights(over_runs.mean(axis=0)[None], people.design)[0].astype(np.float32)
    return {"edges": edges, "pattern": pattern, "overall": overall} | in_halves


def _weights(predicted: Floats, design: Floats) -> Floats:
    """maps × participants. An edge times these is its covariate-adjusted covariance with the predictions.

    Adjusting one side of a covariance gives the same as adjusting both.
    """
    basis = training_bases(design, np.ones((1, len(design)), dtype=bool))[0]
    return (predicted - predicted @ basis @ basis.T) / (len(design) - 1)


def _with_shuffles(score: Floats, people: Problem) -> Floats:
    everyone = np.ones(len(score), dtype=bool)
    basis = training_bases(people.design, everyone[None])[0]
    residuals = standardised_residuals(score[None], basis, everyone)[0][0]
    orders = draw_orders(people.groups, people.settings.seed, 0, range(SHUFFLES))
    return np.vstack([residuals, residuals[donors(orders, people.groups, everyone)]])


def _in_halves(people: Problem, edges: Singles, pool: Executor, progress: Progress, step: Step) -> Arrays:
    """Each half fits its own models, so that the two maps share no score.

    They still share the edges' own covariance, which can make maps of noise alike or opposite. The shuffled
    scores, which go through the same splits, show how far.
    """
    splits = [draw_folds(people.groups, 2, people.settings.seed, split) == 0 for split in range(SPLITS)]
    halves = [half for first in splits for half in (first, ~first)]
    if any(half.sum() < MIN_PARTICIPANTS or len(set(people.groups[half])) < 2 for half in halves):
        return {"agreement": np.empty(0), "halves": np.empty(0)}

    def correlate(split: int) -> Arrays:
        sides = splits[split], ~splits[split]
        first, second = (_half_maps(people, half, edges, split, pool) for half in sides)
        return {"maps": np.stack([first[0], second[0]]), "r": np.vecdot(_unit(first), _unit(second))}

    done = []
    for split in range(SPLITS):
        progress(0.2 + 0.8 * split / SPLITS, f"{split} of {SPLITS} splits into halves finished")
        done.append(step(f"split-{split}", partial(correlate, split)))
    agreement = np.stack([split["r"] for split in done]).mean(axis=0, dtype=np.float64)
    return {"agreement": agreement, "halves": np.stack([split["maps"] for split in done])}


def _half_maps(
    people: Problem, half: NDArray[np.bool_], edges: Singles, split: int, pool: Executor
) -> Singles:
    """scores × edges. A score that does not vary in some fold gets zeros."""
    part = people.subset(half)
    repeat = predict_repeat(part, FoldFitter(part), split, pool)
    weights = _weights(np.nan_to_num(repeat.predicted[0]).astype(np.float64), part.design)
    return weights.astype(np.float32) @ edges[:, half].T


def _unit(maps: Singles) -> Singles:
    """Each map centred and of length 1."""
    maps = maps - maps.mean(axis=1, keepdims=True)
    length = np.linalg.norm(maps, axis=1, keepdims=True)
    return maps / np.where(length > 0, length, np.inf)
