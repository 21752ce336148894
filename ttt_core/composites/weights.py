"""The best weights for a network.

With T the members' covariance and E that of their prediction errors, a composite's R² is w'(T − E)w / w'Tw.
The weights maximise w'(T − E)w / w'(T + ridge · I)w, which is an eigenvalue problem.
"""

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.composites.held_out import Verdict, judge
from ttt_core.composites.splits import Splits, check_rivals
from ttt_core.composites.subsample import CANCELS, Subsample
from ttt_core.results.ranking import place_of
from ttt_core.results.result import Result
from ttt_core.stats.centring import subset_offset
from ttt_core.stats.power import Array

RIDGE = 0.5
"""In the tests' own variances. It is fixed, so that there is one choice fewer to be lucky with."""
CANDIDATES = 24
SMALLEST_WEIGHT = 0.2
"""As a share of the largest. A test with less is not worth giving, nor losing those who lack it."""


def best_weights(splits: Splits, network: str, non_negative: bool = False, penalty: float = 0.0) -> Verdict:
    """Weight the tests so that a network predicts their sum as well as it can.

    Parameters
    ----------
    splits : Splits
        The discovery and held-out parts, from `open_splits`.
    network : str
        The network that is to predict the composite.
    non_negative : bool, default=False
        Whether to drop every test that would count against its direction.
    penalty : float, default=0
        From 0 to 1: the share of the other networks' mean R² to subtract from what is maximised.

    Returns
    -------
    Verdict
        The composite chosen on all participants, and how the search does in the held-out parts.
    """
    check_penalty(splits.result, penalty)
    place = place_of(splits.result, "network", network)
    return judge(splits, place, lambda part: fit_weights(part, place, non_negative, penalty))


def check_penalty(result: Result, penalty: float) -> None:
    if not 0 <= penalty <= 1:
        raise InputError(f"'penalty' must be from 0 to 1, but is {penalty:g}.")
    if penalty:
        check_rivals(result)


def fit_weights(part: Subsample, network: int, non_negative: bool, penalty: float) -> Array:
    """The largest is 1 in size. Members with small or forbidden weights go, and the rest are refitted.

    A required test stays, with at least the smallest weight.
    """
    shares = np.full(len(part.errors), -penalty / max(1, len(part.errors) - 1))
    shares[network] = 1
    weights, members = np.zeros(len(part.have)), part.candidates(network, CANDIDATES)
    while len(members):
        total, explained = _moments(part, members, shares)
        while True:
            fitted = leading_weights(explained, total)
            fitted *= np.sign(fitted @ part.signs[members]) or 1
            size = fitted * part.signs[members] if non_negative else np.abs(fitted)
            lifted = np.isin(members, part.required) & (size < SMALLEST_WEIGHT)
            size[lifted] = np.inf
            if size.min() >= SMALLEST_WEIGHT:
                weights[members] = np.where(lifted, SMALLEST_WEIGHT * part.signs[members], fitted.round(2))
                return weights / np.abs(weights).max()
            kept, before = np.arange(len(members)) != size.argmin(), part.have[members].all(axis=0).sum()
            members, total, explained = members[kept], total[kept][:, kept], explained[kept][:, kept]
            if part.have[members].all(axis=0).sum() > before:  # more people count now
                break
    return weights


def leading_weights(explained: Array, total: Array) -> Array:
    """Sums that cancel, such as a total less its parts, are left out: they hold nothing but rounding."""
    variances, axes = np.linalg.eigh(total)
    real = variances >= min(CANCELS, variances[-1])
    whiten = axes[:, real] / np.sqrt(variances[real] + RIDGE)
    weights = whiten @ np.linalg.eigh(whiten.T @ explained @ whiten)[1][:, -1]
    return weights / np.abs(weights).max()


def _moments(part: Subsample, members: NDArray[np.intp], shares: Array) -> tuple[Array, Array]:
    """T, and the sum over networks of share × (T − E), on the participants who have all members."""
    people, used = np.flatnonzero(part.have[members].all(axis=0)), np.flatnonzero(shares)
    observed = part.observed[members].take(people, axis=-1).reshape(len(members), -1)
    errors = part.errors[np.ix_(used, members)].take(people, axis=-1).reshape(len(used), len(members), -1)
    sums = errors.sum(axis=-1, keepdims=True) / part.observed.shape[1]  # as a mean over repeats
    errors = errors - subset_offset(sums, len(people), part.have[members].sum(axis=1).max())
    total = np.atleast_2d(np.cov(observed, bias=True))
    return total, np.tensordot(shares[used], total - errors @ errors.mT / observed.shape[1], axes=1)
