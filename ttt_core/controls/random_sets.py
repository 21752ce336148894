"""Each network against random sets of its size."""

from collections.abc import Callable, Iterator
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
from ttt_core.base.wording import listed
from ttt_core.controls.figures import cell_figure
from ttt_core.controls.options import ControlOptions
from ttt_core.controls.record import Control
from ttt_core.data.cohort import Cohort
from ttt_core.data.network import EdgeRule, Network
from ttt_core.figures.style import plain
from ttt_core.model.closed_form import LeaveOneOut, kernel_of
from ttt_core.model.cluster import map_on
from ttt_core.model.edges import Singles
from ttt_core.model.fold_kernels import scaled_blocks
from ttt_core.model.gram import gram_matrix
from ttt_core.model.memory import check_memory, memory_free
from ttt_core.model.problem import Problem
from ttt_core.results.problem import build_problem, network_columns
from ttt_core.results.result import Result
from ttt_core.results.verdicts import findings, untested
from ttt_core.stats.chance import LEVEL, against_the_largest, permutation_p
from ttt_core.stats.power import Array
from ttt_core.workspace.tasks import Arrays, Step, afresh

_STREAM = 20
_MOST_SENT = 1.5e9  # bytes of the nodes' Gram matrices that go to a cluster
_DRAWS_IN_STEP = 5
_STRETCH = 4096  # edges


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
    cohort: Cohort,
    result: Result,
    options: ControlOptions,
    progress: Progress,
    step: Step = afresh,
    scheduler: str | None = None,
) -> Arrays:
    """`r2` is (1 + sets) × networks × tests, with the networks themselves first."""
    n_networks = len(_comparable(result))
    if not n_networks:
        raise InputError(
            "Every network here has all the edges, so there is no other set of its size. Run the analysis "
            "with smaller networks."
        )
    n, problem = len(cohort.rows), build_problem(cohort, result.networks, result.tests, result.settings)
    held = 4 * n * int(cohort.usable_edges.sum()) + 40 * n * n * cores()
    check_memory(held, "This control holds every edge, so use an analysis of fewer runs.")
    drawn = draw_networks(result, options.sets)
    parts = iter(lambda: list(islice(drawn, n_networks * _DRAWS_IN_STEP)), [])

    def advance(parts_done: int) -> None:
        done = min(parts_done * _DRAWS_IN_STEP, options.sets)
        progress(0.1 + 0.9 * done / (options.sets + 1), f"{done} of {options.sets} random networks finished")

    def keep(number: int, fit: Callable[[], Arrays]) -> Arrays:
        return step(f"sets-{number * _DRAWS_IN_STEP}", fit)

    with threads(None) as pool:
        room = min((memory_free() - held) / 2, _MOST_SENT if scheduler else np.inf)
        model = LeaveOneOut(problem), _Kernels(cohort, problem, result, room, pool, progress)
        if scheduler:
            found = dict(map_on(scheduler, _fit, model, parts, advance, keep))
        else:
            found = {}
            for number, networks in enumerate(parts):
                advance(number)
                found[number] = keep(number, partial(_fit, model, networks, pool.map))
    r2 = np.concatenate([found[number]["r2"] for number in range(len(found))])
    return {"r2": r2.reshape(options.sets + 1, n_networks, -1)}


def _fit(
    model: tuple[LeaveOneOut, "_Kernels"], networks: list[Network], each: Callable[..., Iterator[Array]] = map
) -> Arrays:
    judge, kernel_for = model
    return {"r2": np.array(list(each(lambda network: judge.r2(kernel_for(network)), networks)))}


def describe(result: Result, options: ControlOptions, arrays: Arrays) -> Control:
    r2, names = arrays["r2"], [network.name for network in _comparable(result)]
    low, median, high = np.quantile(r2[1:], [0.025, 0.5, 0.975], axis=0)
    columns = {"r2": r2[0], "random_median": median, "random_low": low, "random_high": high}
    index = pd.MultiIndex.from_product([names, result.tests], names=["network", "test"])
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)
    table["p"] = permutation_p(r2[0], r2[1:]).ravel()
    if untested(result):  # no test against chance has allowed for the number of tests, so this must
        table["p_adjusted"], family = against_the_largest(r2, family=(1, 2))[0].ravel(), "the whole table"
        table["special"] = (table["p_adjusted"] < LEVEL) & (table["r2"] > 0)  # failing less badly is no merit
    else:
        cells = findings(replace(result, random_r2=r2)).set_index(["network", "test"])
        table["p_adjusted"], table["special"] = cells["p_specific"], cells["specific"]
        family = "the test's other networks"
    table = table.reset_index()
    settings = (
        f"Each network against {options.sets:,} random sets with as many nodes and the same edge rule, or as "
        "many edges for an edge mask. All are scored in one way, quicker than the analysis's, so R² can "
        f"differ a little. Stars allow for {family}, and need the network to beat chance too."
    )
    if result.references:
        settings += f" Left out, for having all the edges: {listed(result.references)}."
    hover = [
        f"<b>{plain(row.test)}</b> from {plain(row.network)}<br>R² {row.r2:z.3f}; random sets "
        f"{row.random_low:z.3f} to {row.random_high:z.3f}<br>p {row.p:.2g}, adjusted {row.p_adjusted:.2g}"
        for row in table.itertuples()
    ]
    starred = table["p_adjusted"].where(table["special"])
    cells = pd.DataFrame({"Test": table["test"], "Network": table["network"], "q": starred})
    cells = cells.assign(value=table["r2"] - table["random_median"], hover=hover)
    figure = cell_figure(cells, "R² above the typical random set", 0.1, result.simulated)
    special = table.loc[table["special"], "test"].unique()
    reading = (
        f"A network beats random sets of its size for {listed(special)}."
        if len(special)
        else "No network was shown to do better than random sets of its size, for any test."
    )
    return Control("random", reading, settings, figure, table)


def _comparable(result: Result) -> list[Network]:
    return [network for network in result.networks if network.name not in result.references]


def _shuffle(live: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.intp]:
    places = np.arange(len(live))
    places[live] = rng.permutation(places[live])
    return places


class _Kernels:
    """Any network's kernel, from the residuals of all edges, which are held in memory.

    The edges that touch a set are those of each of its nodes, less the few inside it, which were counted
    twice. So a Gram matrix for each node, as far as they fit in `room` bytes, saves most of the multiplying.
    """

    def __init__(
        self,
        cohort: Cohort,
        problem: Problem,
        result: Result,
        room: float,
        pool: Executor,
        progress: Progress,
    ) -> None:
        self._n_nodes, self._settings, n = result.n_nodes, result.settings, len(cohort.rows)
        nodes = range(1, result.n_nodes + 1)
        columns = network_columns(cohort, Network("", tuple(nodes)))
        # Each edge's runs lie side by side, so that any set's edges are quickly picked. Unusable ones stay 0.
        self._n_runs = cohort.usable_edges.sum(axis=0)
        self._edges = np.zeros((len(self._n_runs), len(cohort.runs), n), dtype=np.float32)
        blocks, _ = scaled_blocks(replace(problem, networks=[columns]), pool, coefficients=False)
        while blocks:
            runs, edges = np.divmod((block := blocks.pop()).columns, len(self._n_runs))
            self._edges[edges, np.searchsorted(cohort.runs, runs)] = block.values.T
        self._upper = np.triu(np.ones((n, n), dtype=bool))
        kept = nodes[: max(0, int(room / (2 * n * n))) if any(map(_touches, result.networks)) else 0]
        self._of_node: list[Singles] = []
        for packed in pool.map(lambda node: self._gram(self._mask([node]))[self._upper], kept):
            self._of_node.append(packed)
            progress(0.1 * len(self._of_node) / len(kept), "Preparing the connections")

    def __call__(self, network: Network) -> Singles:
        own = network.edge_mask(self._n_nodes)
        summed = [node for node in sorted(set(network.nodes)) if node <= len(self._of_node)]
        if summed and _touches(network):
            gram = self._gram(self._mask(summed, "within"))
            packed = -gram[self._upper]
            for node in summed:
                packed += self._of_node[node - 1]
            if (rest := own & ~self._mask(summed)).any():
                packed += self._gram(rest)[self._upper]
            gram[self._upper] = packed
        else:
            gram = self._gram(own)
        return kernel_of(gram, max(1, int(self._n_runs[own].sum())), self._settings)

    def _mask(self, nodes: list[int], rule: EdgeRule = "touching") -> NDArray[np.bool_]:
        return Network("", tuple(nodes), rule).edge_mask(self._n_nodes)

    def _gram(self, mask: NDArray[np.bool_]) -> Singles:
        edges, (_, n_runs, n) = np.flatnonzero(mask), self._edges.shape
        stretches = np.array_split(edges, 1 + len(edges) * n_runs // _STRETCH)
        return gram_matrix((self._edges[some].reshape(-1, n) for some in stretches), precision=np.float32)


def _touches(network: Network) -> bool:
    return network.pairs is None and network.rule == "touching"
