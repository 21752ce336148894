"""A composite on those who were set aside: every mean, SD, fit, fill and weight comes from the rest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.progress import Progress, silent
from ttt_core.composites.composite import Composite
from ttt_core.data.cohort import Cohort
from ttt_core.data.network import Network
from ttt_core.data.settings import Settings
from ttt_core.model.covariates import Floats, standardised_residuals, training_bases
from ttt_core.model.kernel_ridge import Model
from ttt_core.model.permutations import donors, draw_orders
from ttt_core.readers.tables.columns import one_spelling
from ttt_core.results.design import design_matrix, levels_to_centre
from ttt_core.results.problem import MIN_PARTICIPANTS, edge_source, network_columns
from ttt_core.stats.centring import on_shared
from ttt_core.stats.chance import fdr, permutation_p
from ttt_core.stats.differences import Difference
from ttt_core.stats.intervals import interval, sampling_error
from ttt_core.stats.power import Array, power, r2_influence

PERMUTATIONS = 1_999


def draw_third(
    groups: NDArray[np.intp], rng: np.random.Generator, people: pd.Series | None = None
) -> NDArray[np.bool_]:
    """Who is set aside: whole groups in random order, each taken if that brings the count nearer a third."""
    sizes, taken, wanted = np.bincount(groups), [], len(groups) / 3
    for group in rng.permutation(len(sizes)):
        if sizes[group] < 2 * wanted:
            taken.append(group)
            wanted -= sizes[group]
    aside = np.isin(groups, taken)
    n_aside, n_others = (part.sum() if people is None else people[part].nunique() for part in (aside, ~aside))
    if min(n_aside, n_others // 2) < MIN_PARTICIPANTS:
        raise InputError(
            f"This would set aside {n_aside} of {n_aside + n_others} participants. At least "
            f"{MIN_PARTICIPANTS} must be set aside and {2 * MIN_PARTICIPANTS} must remain. Add participants"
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
    covariates, n_train = _covariates(training, aside), len(training.rows)
    known, new = np.split(design_matrix(covariates, settings.covariate_shape, n_train), [n_train])
    levels = levels_to_centre(covariates, aside.groups is not None)
    scores, held = (part.scores[list(composite.tests)].to_numpy(np.float64).T for part in (training, aside))
    columns = [network_columns(training, network) for network in networks]
    model = Model(settings).fit(edge_source(training), columns, known, scores, progress)
    weights = composite.weight_array
    per_sd = weights * model.score_sd if composite.raw_points else weights
    return per_sd, model.observed(held, new, levels), model.predict(edge_source(aside), new, levels)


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
    has_member = ~np.isnan(observed)
    whole, predictions = (on_shared(weights @ values, has_member) for values in (observed, predicted))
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
    p = p_by_shuffling(whole, predictions, groups, draw_orders(groups, seed, 0, range(PERMUTATIONS)))
    table = {"n": have.sum(), "r2": r2, "r2_low": low, "r2_high": high, "r": r, "p": p, "q_networks": fdr(p)}
    if len(weights) > 1:
        best = observed[best_members], predicted[range(len(r2)), best_members]
        single = [on_shared(values, has_member) for values in best]
        gain = Difference(r2, power(*single)[0], sampling_error(influence - r2_influence(*single), groups))
        table |= {"gain": gain.estimate, "gain_low": gain.low, "gain_high": gain.high, "gain_p": gain.p}
    return pd.DataFrame(table)


def p_by_shuffling(
    observed: Floats,
    predicted: Floats,
    groups: NDArray[np.intp],
    orders: NDArray[np.intp],
    design: Floats | None = None,
) -> Array:
    """One-sided, for each row of fixed predictions. `orders` are from `draw_orders`.

    If the observed values are standardised residuals on a `design`, each shuffle is made one too.
    """
    have, known = ~np.isnan(observed), np.nan_to_num(observed)
    shuffled, predicted = known[donors(orders, groups, have)], np.where(have, predicted, 0)
    if design is not None:
        shuffled = standardised_residuals(shuffled, training_bases(design, have[None])[0], have)[0]
    # Of all the sums in R² and r, a shuffle changes only this. The allowance keeps ties from rounding away.
    return permutation_p(predicted @ known - 1e-9, shuffled @ predicted.T)


def _covariates(training: Cohort, aside: Cohort) -> pd.DataFrame:
    both = pd.concat([training.covariates, aside.covariates])
    for name in both.select_dtypes(exclude="number"):
        both[name] = one_spelling(both[name].tolist())  # each part has settled its spellings alone
    return both
