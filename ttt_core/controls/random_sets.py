"""Each network against random sets of its size."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.progress import Progress
from ttt_core.base.threads import cores, threads
from ttt_core.base.wording import counted, listed
from ttt_core.controls.figures import cell_figure
from ttt_core.controls.options import ControlOptions, quick_sentence
from ttt_core.controls.record import Control
from ttt_core.data.cohort import Cohort
from ttt_core.data.network import Network
from ttt_core.figures.style import plain
from ttt_core.model.covariates import Floats
from ttt_core.model.crossval import FoldFitter
from ttt_core.model.from_grams import predict_repeat, scaled_edges
from ttt_core.model.gram import gram_matrix
from ttt_core.model.memory import check_memory
from ttt_core.model.problem import Problem
from ttt_core.results.problem import network_columns, quick_problem
from ttt_core.results.result import Result
from ttt_core.stats.chance import LEVEL, permutation_p
from ttt_core.stats.power import Array, power
from ttt_core.workspace.tasks import Arrays, Step, afresh

_STREAM = 20
_GRAM_BYTES, _NODE_GRAM_BYTES = 40e6, 400e6
_STRETCH = 2048  # edges


def draw_networks(result: Result, sets: int) -> Iterator[Network]:
    """The networks themselves, then `sets` random versions of each, draw by draw.

    A draw renumbers the nodes (for edge masks, the edges) in one way for all networks. That keeps their
    overlaps, so the whole table of a draw is as likely as the real one if no network is special. Nodes and
    edges without data stay where they are.
    """
    pairs = np.transpose(np.triu_indices(result.n_nodes, 1)) + 1
    live_edges = np.logical_or.reduce(result.sample.usable_edges)
    live_nodes = np.isin(np.arange(1, result.n_nodes + 1), pairs[live_edges])
    networks = _comparable(result)
    masks = [network.edge_mask(result.n_nodes) for network in networks]
    yield from networks
    for draw in range(sets):
        rng = np.random.default_rng([result.settings.seed, _STREAM, draw])
        nodes, edges = _shuffle(live_nodes, rng), _shuffle(live_edges, rng)
        for network, mask in zip(networks, masks, strict=True):
            if network.pairs is None:
                yield replace(network, nodes=tuple(np.sort(nodes[np.unique(network.nodes) - 1] + 1).tolist()))
            else:
                yield replace(network, nodes=(), pairs=tuple(map(tuple, pairs[edges[mask]].tolist())))


def compute(
    cohort: Cohort, result: Result, options: ControlOptions, progress: Progress, step: Step = afresh
) -> Arrays:
    """`r2` is (1 + sets) × networks × tests, with the networks themselves first."""
    n_networks = len(_comparable(result))
    if not n_networks:
        raise InputError(
            "Every network here has all the edges, so there is no other set of its size. Run the analysis "
            "with smaller networks."
        )
    n = len(cohort.rows)
    held = 4 * n * int(cohort.usable_edges.sum()) + _NODE_GRAM_BYTES + 50 * n * n * cores()
    check_memory(held, "This control holds every edge, so use an analysis of fewer runs.")
    problem = quick_problem(cohort, result, options.repeats)
    fitter, drawn = FoldFitter(problem), draw_networks(result, options.sets)
    r2: list[Array] = []
    with threads(None) as pool:
        progress(0, "Preparing the connections")
        gram_of = _Grams(cohort, problem, result, pool)

        def fit(networks: list[Network]) -> Arrays:
            grams = list(pool.map(gram_of, networks))
            repeats = [predict_repeat(problem, fitter, grams, one, pool) for one in range(options.repeats)]
            return {"r2": np.mean([power(one.observed, one.predicted)[0] for one in repeats], axis=0)}

        while some := list(islice(drawn, max(1, int(_GRAM_BYTES / (8 * n * n))))):
            done = len(r2) // n_networks
            progress(
                0.05 + 0.95 * done / (options.sets + 1), f"{done} of {options.sets} random sets finished"
            )
            r2.extend(step(f"sets-{len(r2)}-{len(some)}", partial(fit, some))["r2"])
    return {"r2": np.reshape(r2, (options.sets + 1, n_networks, -1))}


def adjusted_p(r2: Array) -> Array:
    """Each cell against the most outstanding cell of each random draw, which controls the familywise error.

    r2: (1 + sets) × networks × tests. Unlike a false discovery rate over so many cells, this can reach 5%
    with 100 sets. The real table is standardised along with the draws, so that it stays one of them.
    """
    z = (r2 - r2.mean(axis=0)) / np.maximum(r2.std(axis=0), 1e-6)
    return permutation_p(z[0], z[1:].max(axis=(1, 2), keepdims=True))


def describe(result: Result, options: ControlOptions, arrays: Arrays) -> Control:
    r2, names = arrays["r2"], [network.name for network in _comparable(result)]
    low, median, high = np.quantile(r2[1:], [0.025, 0.5, 0.975], axis=0)
    columns = {"r2": r2[0], "random_median": median, "random_low": low, "random_high": high}
    columns |= {"p": permutation_p(r2[0], r2[1:]), "p_adjusted": adjusted_p(r2)}
    index = pd.MultiIndex.from_product([names, result.tests], names=["network", "test"])
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()
    table["special"] = (table["p_adjusted"] < LEVEL) & (table["r2"] > 0)  # failing less badly is no merit
    settings = (
        f"Each network against {options.sets:,} random sets with as many nodes and the same edge rule, or as "
        f"many edges for an edge mask. {quick_sentence(result, options)} Stars allow for the whole table "
        f"(familywise error), and need an R² above 0. "
        f"With {options.sets:,} sets no p can be below {1 / (options.sets + 1):.2g}."
    )
    if whole := [name for name in result.network_names if name not in names]:
        settings += f" Left out, for having all the edges: {listed(whole)}."
    hover = [
        f"<b>{plain(row.test)}</b> from {plain(row.network)}<br>R² {row.r2:z.3f}; random sets "
        f"{row.random_low:z.3f} to {row.random_high:z.3f}<br>p {row.p:.2g}, adjusted {row.p_adjusted:.2g}"
        for row in table.itertuples()
    ]
    starred = table["p_adjusted"].where(table["special"])
    cells = pd.DataFrame({"Test": table["test"], "Network": table["network"], "q": starred})
    cells = cells.assign(value=table["r2"] - table["random_median"], hover=hover)
    figure = cell_figure(cells, "R² above the typical random set", 0.1, result.simulated)
    return Control("random", random_reading(table, options.sets), settings, figure, table)


def random_reading(table: pd.DataFrame, sets: int) -> str:
    """For the control's table, or some of its rows."""
    ranked = table.assign(fails=table["r2"] <= 0, loss=table["random_median"] - table["r2"])
    top = ranked.sort_values(["fails", "p_adjusted", "loss"]).iloc[0]
    example = (
        f"{top['network']} for {top['test']} (R² {top['r2']:z.2f} against {top['random_median']:z.2f}, "
        f"adjusted p {top['p_adjusted']:.2g})"
    )
    if found := table["special"].sum():
        return (
            f"A network beats random sets of its size in {found} of "
            f"{counted(len(table), 'comparison')}; most clearly {example}."
        )
    subject = "No network was" if table["network"].nunique() > 1 else f"{top['network']} was not"
    reading = f"{subject} shown to be special for any test. The closest is {example}."
    if ((table["p"] <= 1 / (sets + 1)) & (table["r2"] > 0)).any():
        reading += (
            f" A network did beat all {sets:,} sets, which so few sets cannot tell from chance among this "
            "many comparisons. More sets allow a smaller p."
        )
    return reading


def _comparable(result: Result) -> list[Network]:
    live = result.sample.usable_edges.any(axis=0)
    return [network for network in result.networks if (live & ~network.edge_mask(result.n_nodes)).any()]


def _shuffle(live: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.intp]:
    places = np.arange(len(live))
    places[live] = rng.permutation(places[live])
    return places


class _Grams:
    """Any network's `mean_gram`, from all scaled edges held in memory.

    The edges that touch a set are those of each of its nodes, less the few inside it, which were counted
    twice. So one Gram matrix for each node, where they fit, saves most of the multiplying.
    """

    def __init__(self, cohort: Cohort, problem: Problem, result: Result, pool: Executor) -> None:
        self._usable, self._n_nodes, n = cohort.usable_edges, result.n_nodes, len(cohort.rows)
        nodes = range(1, result.n_nodes + 1)
        columns = network_columns(cohort, Network("", tuple(nodes)))
        self._edges = np.empty((len(columns), n), dtype=np.float32)
        for stretch, values in scaled_edges(problem, columns):
            self._edges[stretch] = values
        self._of_node = []
        if any(map(_touches, result.networks)) and 4 * n * n * len(nodes) <= _NODE_GRAM_BYTES:
            self._of_node = list(
                pool.map(lambda node: self._sum(self._rows(Network("", (node,)))).astype(np.float32), nodes)
            )

    def __call__(self, network: Network) -> Floats:
        rows = self._rows(network)
        if self._of_node and _touches(network):
            gram = -self._sum(self._rows(replace(network, rule="within")))
            for node in set(network.nodes):
                gram += self._of_node[node - 1]
        else:
            gram = self._sum(rows)
        return gram / max(len(rows), 1)

    def _rows(self, network: Network) -> NDArray[np.intp]:
        return np.flatnonzero((self._usable & network.edge_mask(self._n_nodes))[self._usable])

    def _sum(self, rows: NDArray[np.intp]) -> Floats:
        return gram_matrix(self._edges[rows[at : at + _STRETCH]] for at in range(0, len(rows) or 1, _STRETCH))


def _touches(network: Network) -> bool:
    return network.pairs is None and network.rule == "touching"
