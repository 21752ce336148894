"""Train on all of the first cohort, predict all of the second, and judge the first's findings there."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.progress import Progress, silent
from ttt_core.base.threads import threads
from ttt_core.composites.composite import Composite, weights_per_sd
from ttt_core.composites.evaluate import evaluate_composite
from ttt_core.confirmation.judging import PERMUTATIONS, p_by_shuffling
from ttt_core.data.cohort import Cohort
from ttt_core.data.network import Network
from ttt_core.model.covariates import Floats, standardised_residuals, training_bases
from ttt_core.model.kernel_ridge import Model
from ttt_core.model.permutations import draw_orders
from ttt_core.replication.pairing import SharedEdges
from ttt_core.results.design import design_matrix
from ttt_core.results.problem import MIN_PARTICIPANTS
from ttt_core.results.result import Result
from ttt_core.results.verdicts import findings
from ttt_core.stats.centring import on_shared
from ttt_core.stats.chance import LEVEL, fdr
from ttt_core.stats.intervals import Z_95, fisher, sampling_error
from ttt_core.stats.power import power, r_influence


def predict_second(
    result: Result,
    tests: Sequence[str],
    networks: Sequence[Network],
    shared: SharedEdges,
    second: Cohort,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Floats:
    """networks × tests × the second cohort's participants. None of its scores is read."""
    settings, scores = result.settings, result.sample.scores[list(tests)].to_numpy(np.float64).T
    known, new = (design_matrix(one.covariates, settings.covariate_shape) for one in (result.sample, second))

    def predict(network: Network) -> Floats:
        own, its = shared.of(network.edge_mask(result.n_nodes))
        model = Model(settings).fit(shared.first.source, [own], known, scores)
        return model.predict_cohort(shared.second.source, [its], new)[0]

    predicted: list[Floats] = []
    with threads(jobs) as pool:
        largest_first = sorted(networks, key=lambda network: -len(network.nodes))
        running = {network.name: pool.submit(predict, network) for network in largest_first}
        for network in networks:
            progress(len(predicted) / len(networks), "Predicting the second cohort")
            predicted.append(running[network.name].result())
    return np.array(predicted)


def judge_second(
    result: Result,
    networks: Sequence[str],
    predicted: Floats,
    second: Cohort,
    composites: Mapping[str, Composite],
) -> pd.DataFrame:
    """A row for each network and each test or composite. `second.scores` has the first cohort's test names.

    What is a `finding` comes from the first cohort alone, and `q` allows for those rows and no others.
    """
    tests, have = list(second.scores), second.scores.notna().to_numpy().T
    design, groups = design_matrix(second.covariates, result.settings.covariate_shape), second.group_codes
    scores = np.nan_to_num(second.scores.to_numpy(np.float64).T)[:, None]
    observed = np.where(
        have, standardised_residuals(scores, training_bases(design, have), have)[0][:, 0], np.nan
    )
    orders = draw_orders(groups, result.settings.seed, 0, range(PERMUTATIONS))

    def rows(name: str, first: pd.DataFrame, own: Floats, its: Floats) -> pd.DataFrame:
        figures = (
            figures_of(own, its, design, groups, orders) if np.isfinite(own).sum() >= MIN_PARTICIPANTS else {}
        )
        first = first.set_index("network").loc[list(networks)]
        known = {"network": networks, "test": name, "n": np.isfinite(own).sum()}
        return pd.DataFrame(known | figures | {"r_first": first["r"].array, "finding": first["found"].array})

    cells = findings(result)
    tables = [
        rows(test, cells[cells["test"] == test], observed[at], predicted[:, at])
        for at, test in enumerate(tests)
    ]
    for name, composite in composites.items():
        members, first = list(map(tests.index, composite.tests)), evaluate_composite(result, composite).table
        weights = weights_per_sd(result, composite)
        own, its = (
            on_shared(weights @ values[..., members, :], have[members]) for values in (observed, predicted)
        )
        proper = first[first["network"].isin(set(networks) - set(result.references))]
        best = (proper if len(proper) else first)["r2"].idxmax()
        tables.append(rows(name, first.assign(found=first.index == best), own, its))
    table = pd.concat(tables, ignore_index=True)
    claims = table["finding"] & table["p"].notna()
    table.insert(table.columns.tolist().index("p") + 1, "q", np.nan)
    table.loc[claims, "q"] = fdr(table.loc[claims, "p"].to_numpy())
    return table.assign(replicates=(table["q"] < LEVEL) & (table["r"] > 0))


def figures_of(
    observed: Floats, predicted: Floats, design: Floats, groups: NDArray[np.intp], orders: NDArray[np.intp]
) -> dict[str, NDArray[np.floating]]:
    """observed: participants, NaN where missing. predicted: networks × participants, from fixed models."""
    have = ~np.isnan(observed)
    r2, r = power(observed, predicted)
    basis = training_bases(design, have[None])[0]
    removed = np.count_nonzero(basis.any(axis=0)) - 1
    # Unrelated participants get the textbook interval of a partial correlation.
    spread = (
        sampling_error(r_influence(observed, predicted), groups) if groups.max() + 1 < len(groups) else 0 * r
    )
    z, error = fisher(r, spread, have.sum() - removed)
    # A composite's members were each regressed among their own participants.
    residuals = standardised_residuals(np.nan_to_num(observed)[None], basis, have)[0][0]
    p = p_by_shuffling(np.where(have, residuals, np.nan), predicted, groups, orders, design)
    return {"r": r, "r_low": np.tanh(z - Z_95 * error), "r_high": np.tanh(z + Z_95 * error), "r2": r2, "p": p}
