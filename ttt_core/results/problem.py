"""A cohort and its networks as the arrays that the model takes, and what cannot be analysed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_NETWORKS, MAX_TESTS, check_limit
from ttt_core.data.cohort import Cohort, LeftOut
from ttt_core.data.network import Network
from ttt_core.data.settings import Settings
from ttt_core.model.edges import EdgeSource
from ttt_core.model.problem import Problem
from ttt_core.results.design import check_levels, design_matrix, levels_to_centre
from ttt_core.results.result import Result

MIN_PARTICIPANTS = 20


def usable_tests(scores: pd.DataFrame, people: pd.Series | None = None) -> tuple[list[str], list[LeftOut]]:
    """The tests worth modelling, and the others with the reason. A person's scans count once."""
    check_limit("The scores", scores.shape[1], MAX_TESTS, "tests", "Choose fewer tests.")
    usable, left_out = [], []
    for test, count in (scores if people is None else scores.groupby(people).first()).count().items():
        if count < MIN_PARTICIPANTS:
            left_out.append(
                LeftOut(test, f"only {count} participants have it, and {MIN_PARTICIPANTS} are needed")
            )
        elif scores[test].nunique() == 1:
            left_out.append(LeftOut(test, "it does not vary: everyone has the same score"))
        else:
            usable.append(test)
    if not usable:
        raise no_tests(left_out)
    return usable, left_out


def no_tests(left_out: Sequence[LeftOut]) -> InputError:
    reasons = "".join(f" '{test.name}': {test.reason}." for test in left_out[:3])
    return InputError(f"No test can be analysed.{reasons} Choose other tests, or add participants.")


def edge_source(cohort: Cohort) -> EdgeSource:
    edges = cohort.connectomes.edges
    return EdgeSource(edges.reshape(len(edges), -1), cohort.rows)


def network_columns(cohort: Cohort, network: Network) -> NDArray[np.intp]:
    """The network's usable edges in the selected runs, as columns of `edge_source`."""
    runs, edges = np.nonzero(cohort.usable_edges & network.edge_mask(cohort.connectomes.n_nodes))
    if not len(edges):
        raise InputError(
            f"Network '{network.name}' has no edge that at least half of the participants have. "
            "Add nodes to it, or leave it out."
        )
    return cohort.runs[runs] * cohort.usable_edges.shape[1] + edges


def build_problem(
    cohort: Cohort, networks: Sequence[Network], tests: Sequence[str], settings: Settings
) -> Problem:
    """With a fold column, the problem's settings are one repeat of that many folds."""
    _check_networks(networks)
    check_levels(cohort.covariates)
    groups, folds = cohort.group_codes, None
    if cohort.folds is not None:
        folds = _given_folds(cohort.folds, groups)
        settings = replace(settings, repeats=1, folds=int(folds.max()) + 1)
    if settings.folds > groups.max() + 1:
        unit = "participants" if cohort.groups is None else f"groups in '{cohort.groups.name}'"
        raise InputError(
            f"{settings.folds} folds need at least as many {unit}, but there are {groups.max() + 1}. "
            f"Use fewer folds{'' if cohort.groups is None else ', or test on new sites (--new-sites)'}."
        )
    return Problem(
        edge_source(cohort),
        [network_columns(cohort, network) for network in networks],
        design_matrix(cohort.covariates, settings.covariate_shape),
        np.ascontiguousarray(cohort.scores[list(tests)].to_numpy(np.float64).T),
        groups,
        settings,
        folds,
        levels_to_centre(cohort.covariates, cohort.groups is not None or folds is not None),
    )


def problem_alone(whole: Problem, cohort: Cohort, rows: NDArray[np.intp]) -> Problem:
    """These of the cohort's participants as an analysis by themselves: nobody else places their knots."""
    covariates = cohort.covariates.iloc[rows]
    return replace(
        whole.subset(rows),
        design=design_matrix(covariates, whole.settings.covariate_shape),
        levels=levels_to_centre(covariates, cohort.groups is not None),
    )


def _check_networks(networks: Sequence[Network]) -> None:
    if not networks:
        raise InputError("There is no network to analyse. Choose at least one.")
    check_limit("The networks", len(networks), MAX_NETWORKS, "networks", "Choose fewer networks.")
    names = pd.Index([network.name for network in networks])
    if names.has_duplicates:
        raise InputError(f"Two networks are named '{names[names.duplicated()][0]}'. Rename one of them.")


def _given_folds(column: pd.Series, groups: NDArray[np.intp]) -> NDArray[np.intp]:
    folds = pd.factorize(column)[0]
    if folds.max() == 0:
        raise InputError(f"The fold column '{column.name}' has only one value. It needs at least two folds.")
    if pd.Series(folds).groupby(groups).nunique().max() > 1:
        raise InputError(
            f"The fold column '{column.name}' puts members of one group in different folds. Correct it, or "
            "leave it out and let the folds be drawn. To use no groups, say so (--groups none)."
        )
    return folds


def quick_problem(cohort: Cohort, result: Result, repeats: int) -> Problem:
    """The analysis on its first repeats' folds, with quick scaling, and without tuning or permutations."""
    settings = replace(result.settings, repeats=repeats, permutations=0, edge_scaling="cohort", tune=False)
    return build_problem(cohort, result.networks, result.tests, settings)
