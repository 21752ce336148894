"""A composite on those who were set aside: every mean, SD, fit, fill and weight comes from the rest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ttt_core.base.errors import InputError
from ttt_core.base.mapped import each_row
from ttt_core.base.progress import Progress, silent
from ttt_core.base.wording import counted
from ttt_core.composites.composite import Composite
from ttt_core.data.cohort import Cohort
from ttt_core.data.network import Network
from ttt_core.data.settings import Settings
from ttt_core.model.covariates import Floats, standardised_residuals, training_bases
from ttt_core.model.edges import BLOCK, filled
from ttt_core.model.permutations import donors, draw_orders
from ttt_core.readers.tables.columns import one_spelling
from ttt_core.results.problem import MIN_PARTICIPANTS, design_matrix, edge_source, network_columns
from ttt_core.stats.chance import fdr, permutation_p
from ttt_core.stats.differences import Difference
from ttt_core.stats.intervals import interval, sampling_error
from ttt_core.stats.power import power, r2_influence

PERMUTATIONS = 1_999
_READ_AT_ONCE = 20_000_000  # edge values


def draw_third(groups: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.bool_]:
    """Who is set aside: whole groups in random order, each taken if that brings the count nearer a third."""
    sizes, taken, wanted = np.bincount(groups), [], len(groups) / 3
    for group in rng.permutation(len(sizes)):
        if sizes[group] < 2 * wanted:
            taken.append(group)
            wanted -= sizes[group]
    aside = np.isin(groups, taken)
    if min(aside.sum(), (~aside).sum() // 2) < MIN_PARTICIPANTS:
        raise InputError(
            f"This would set aside {aside.sum()} of {len(groups)} participants. At least {MIN_PARTICIPANTS} "
            f"must be set aside and {2 * MIN_PARTICIPANTS} must remain. Add participants"
            + (", or use smaller groups." if len(sizes) < len(groups) else ".")
        )
    return aside


def predict_set_aside(
    training: Cohort,
    aside: Cohort,
    composite: Composite,
    networks: Sequence[Network],
    settings: Settings,
    progress: Progress = silent,
) -> tuple[Floats, Floats, Floats]:
    """The members' weights per SD, observed values (members × set aside) and predictions (networks × …).

    As in the builder, each member has its own model, trained on all of `training` who have it.
    """
    tests, n_train = list(composite.tests), len(training.rows)
    scores = np.vstack([training.scores[tests], aside.scores[tests]]).T
    design, train = design_matrix(_covariates(training, aside)), np.arange(scores.shape[1]) < n_train
    fit = ~np.isnan(scores) & train
    observed, sds = standardised_residuals(np.nan_to_num(scores)[:, None], training_bases(design, fit), fit)
    observed, basis = (
        np.where(np.isnan(scores), np.nan, observed[:, 0]),
        training_bases(design, train[None])[0],
    )
    predicted = np.empty((len(networks), len(tests), len(aside.rows)))
    for place, network in enumerate(networks):
        progress(place / len(networks), f"Training on {counted(n_train, 'participant')}")
        with threadpool_limits(1):  # the products are too small to gain from more
            kernel = np.exp(-settings.sigma * _distances(training, aside, network, basis))
        for member, rows in enumerate(fit):
            system = kernel[np.ix_(rows, rows)] + settings.ridge * np.eye(rows.sum())
            predicted[place, member] = kernel[n_train:, rows] @ np.linalg.solve(
                system, observed[member, rows]
            )
    weights = np.array([weight for _, weight in composite.weights])
    return weights * sds[:, 0] if composite.raw_points else weights, observed[:, n_train:], predicted


def judge(
    weights: Floats,
    observed: Floats,
    predicted: Floats,
    best_members: Sequence[int],
    groups: NDArray[np.intp],
    seed: int,
) -> pd.DataFrame:
    """A row for each network, from `predict_set_aside`. Its best member must have been chosen in training.

    The models are fixed, so the intervals hold the sampling error alone, and shuffling the set-aside
    composites against their predictions tests them against chance.
    """
    whole, predictions = weights @ observed, weights @ predicted
    have = ~np.isnan(whole)
    if have.sum() < MIN_PARTICIPANTS:
        raise InputError(
            f"Only {have.sum()} of those set aside have every member, and {MIN_PARTICIPANTS} are needed. "
            "Confirm a composite of tests that more of them took."
        )
    if np.ptp(whole[have]) == 0:
        raise InputError("Everyone set aside has the same composite, so there is nothing to predict.")
    r2, r = power(whole, predictions)
    influence = r2_influence(whole, predictions)
    low, high = interval(r2, sampling_error(influence, groups))
    shuffled = np.nan_to_num(whole)[donors(draw_orders(groups, seed, 0, range(PERMUTATIONS)), groups, have)]
    # Of all the sums in R², a shuffle changes only this one. The allowance keeps ties from rounding away.
    p = permutation_p(predictions @ np.nan_to_num(whole) - 1e-9, shuffled @ predictions.T)
    table = {"n": have.sum(), "r2": r2, "r2_low": low, "r2_high": high, "r": r, "p": p, "q_networks": fdr(p)}
    if len(weights) > 1:
        single = np.where(have, observed[best_members], np.nan), predicted[range(len(r2)), best_members]
        gain = Difference(r2 - power(*single)[0], sampling_error(influence - r2_influence(*single), groups))
        table |= {"gain": gain.estimate, "gain_low": gain.low, "gain_high": gain.high, "gain_p": gain.p}
    return pd.DataFrame(table)


def _covariates(training: Cohort, aside: Cohort) -> pd.DataFrame:
    both = pd.concat([training.covariates, aside.covariates])
    for name in both.select_dtypes(exclude="number"):
        both[name] = one_spelling(both[name].tolist())  # each part has settled its spellings alone
    return both


def _distances(training: Cohort, aside: Cohort, network: Network, basis: Floats) -> Floats:
    """Mean squared differences over the network's edges: (training, then set aside) × the same."""
    columns, n_train = network_columns(training, network), len(training.rows)
    rows = np.concatenate([training.rows, aside.rows])
    train, gram = np.arange(len(rows)) < n_train, np.zeros((len(rows), len(rows)))
    for stretch in np.array_split(columns, -(-len(columns) * len(rows) // _READ_AT_ONCE)):
        raw = np.array([row[stretch] for row in each_row(edge_source(training).values, rows)])
        for start in range(0, len(stretch), BLOCK):
            block = raw[:, start : start + BLOCK]
            known, new = filled(block[:n_train]), block[n_train:].T
            new = np.where(np.isnan(new), known.mean(axis=1, keepdims=True), new)
            scaled = standardised_residuals(np.hstack([known, new]), basis, train)[0]
            gram += scaled.T @ scaled
    lengths = np.diagonal(gram)
    return (lengths[:, None] + lengths - 2 * gram) / len(columns)
