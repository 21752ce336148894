"""A finished map, its summaries, and what may be said of it."""

import gzip
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.wording import with_interval
from ttt_core.brain_map import hubs
from ttt_core.brain_map.pattern import SHUFFLES, SPLITS
from ttt_core.composites.composite import Composite
from ttt_core.composites.evaluate import evaluate_composite
from ttt_core.figures.result_brain import kept_atlas
from ttt_core.model.covariates import Floats
from ttt_core.networks.atlas import node_image
from ttt_core.networks.node_names import NodeNames, name_nodes
from ttt_core.results.problem import MIN_PARTICIPANTS
from ttt_core.results.result import Result
from ttt_core.results.sentences import model_words
from ttt_core.results.verdicts import findings
from ttt_core.stats.chance import LEVEL, permutation_p
from ttt_core.workspace.reopening import reopen_atlas

IMAGE_DESCRIPTION = "Haufe pattern, node strength"
_MOST_NAMED = 6
Score = str | Composite
"""A test's name, or a composite."""


def name_of(score: Score) -> str:
    return score if isinstance(score, str) else score.name or "the composite"


def caution(result: Result, score: Score, network: str) -> str | None:
    """What to say first where the network has not been shown to predict the score."""
    if isinstance(score, str):
        row = findings(result).set_index(["network", "test"]).loc[network, score]
        shown = row["found"]
    else:
        row = evaluate_composite(result, score).table.set_index("network").loc[network]
        shown = row["r2_low"] > 0
    if shown:
        return None
    return (
        f"{network} has not been shown to predict {name_of(score)} better than chance, so a map means "
        f"little. R² is {with_interval(row['r2'], row['r2_low'], row['r2_high'])}."
    )


@dataclass(frozen=True, eq=False)
class BrainMap:
    """Each edge's covariance with the out-of-fold prediction, in SDs of the edge times SDs of the score."""

    result: Result
    score: Score
    network: str
    edges: NDArray[np.intp]
    """Places among one run's edges, in the order of `numpy.triu_indices(n_nodes, 1)`."""
    pattern: Floats
    """runs × edges, NaN where a run lacks the edge."""
    agreement: Floats
    """The correlation of two halves' maps for the score, then for each shuffle. Empty without halves."""
    halves: Floats = field(default_factory=lambda: np.empty(0))
    """splits × 2 × edges: each half's own map. Empty without halves, and in the maps of release 0.1.0."""
    overall: Floats = field(default_factory=lambda: np.empty(0))
    """Each edge's covariance with the mean of them all. Empty in the maps of release 0.1.0."""

    @cached_property
    def nodes(self) -> NodeNames:
        return name_nodes(kept_atlas(self.result))

    @cached_property
    def _ends(self) -> NDArray[np.intp]:
        """2 × edges: node numbers, from 1."""
        return np.array(np.triu_indices(self.result.n_nodes, 1))[:, self.edges] + 1

    @cached_property
    def by_edge(self) -> pd.DataFrame:
        """Strongest first. `covariance` is the mean over runs, each of which follows, and then the names."""
        first, second = self._ends
        columns = {"node_a": first, "node_b": second, "covariance": np.nanmean(self.pattern, axis=0)}
        if len(self.pattern) > 1:
            columns |= {
                f"in {run}": own for run, own in zip(self.result.run_names, self.pattern, strict=True)
            }
        names = np.array(self.nodes.names, dtype=object)
        columns |= {"name_a": names[first - 1], "name_b": names[second - 1]}
        table = pd.DataFrame(columns).sort_values("covariance", key=abs, ascending=False, kind="stable")
        return table.reset_index(drop=True)

    @cached_property
    def by_node(self) -> pd.DataFrame:
        """Most prominent first: see `hubs`. `strength` is the mean size of a node's covariances."""
        ends = self.by_edge.melt("covariance", ["node_a", "node_b"], value_name="node")
        table = ends.assign(size=ends["covariance"].abs()).groupby("node", as_index=False)
        table = table.agg(edges=("size", "size"), strength=("size", "mean"), mean=("covariance", "mean"))
        members = self.result.networks[self.result.network_names.index(self.network)].nodes
        table.insert(1, "in_network", table["node"].isin(members))
        if self.result.centres is not None:
            table[["x", "y", "z"]] = self.result.centres[table["node"] - 1].round(1)
        places = np.searchsorted(table["node"], self._ends)
        table["name"] = [self.nodes.names[node - 1] for node in table["node"]]
        table["prominence"] = hubs.prominence(np.nanmean(self.pattern, axis=0)[None], self.overall, places)[0]
        table["repeats"] = hubs.repeats(self.halves, self.overall, places) if len(self.halves) else np.nan
        return table.sort_values("prominence", ascending=False, kind="stable").reset_index(drop=True)

    @property
    def by_run(self) -> pd.DataFrame:
        runs = pd.DataFrame(self.pattern)
        columns = {
            "edges": runs.count(axis=1),
            "strength": runs.abs().mean(axis=1),
            "mean": runs.mean(axis=1),
        }
        return pd.DataFrame({"run": self.result.run_names} | columns)

    def for_each_node(self, column: str) -> Floats:
        """A column of `by_node` for each node of the atlas; NaN where the network has no edge."""
        return self.by_node.set_index("node")[column].reindex(range(1, self.result.n_nodes + 1)).to_numpy()

    @property
    def reliable(self) -> bool:
        """Whether the network predicts the score, and the map repeats in separate halves."""
        return self.stability_p < LEVEL and not caution(self.result, self.score, self.network)

    @property
    def named_nodes(self) -> list[int]:
        """The nodes at which the signal may be said to be, most prominent first."""
        nodes = self.by_node
        chosen = hubs.stands_out(nodes["prominence"].to_numpy(), nodes["repeats"].to_numpy())
        return nodes["node"][chosen].tolist() if self.reliable else []

    @property
    def where(self) -> str | None:
        """Where the signal is, in words. None unless the map is `reliable`."""
        if not self.reliable or not len(self.halves):
            return None
        pattern = np.nanmean(self.pattern, axis=0)
        general = (pattern @ self.overall) ** 2 > (pattern @ pattern) * (self.overall @ self.overall) / 2
        opening = (
            "Most of this map is the network's connections rising and falling together. " if general else ""
        )
        if not (named := self.named_nodes):
            return (
                f"{opening}No node stands out reliably in separate halves of the sample, so the signal "
                "cannot be narrowed to a region."
            )
        places = [self.nodes.title(node) for node in named[:_MOST_NAMED]]
        places += [f"and {len(named) - _MOST_NAMED} more"] if named[_MOST_NAMED:] else []
        return (
            f"{opening}The signal for {name_of(self.score)} is clearest in the connections of: "
            f"{'; '.join(places)}. Separate halves of the sample find this too. Other connections may carry "
            "it as well."
        )

    @property
    def stability_p(self) -> float:
        """How often shuffled scores give halves that agree as well. NaN without halves."""
        return float(permutation_p(self.agreement[0], self.agreement[1:])) if len(self.agreement) else np.nan

    @property
    def stability(self) -> str:
        if not len(self.agreement):
            return (
                "The map's stability is unknown: the sample cannot be split into halves that each have "
                f"{MIN_PARTICIPANTS} participants and two groups."
            )
        numbers = (
            f"r {self.agreement[0]:z.2f}; 95% of shuffled scores stay below "
            f"{np.quantile(self.agreement[1:], 0.95):z.2f}; p {self.stability_p:.2g}"
        )
        if self.stability_p < LEVEL:
            return f"Maps from separate halves of the sample agree better than chance ({numbers})."
        return (
            f"Maps from separate halves of the sample agree no better than chance ({numbers}), so do not "
            "rely on the edges shown."
        )

    @property
    def reading(self) -> str:
        doubt = caution(self.result, self.score, self.network)
        return " ".join(filter(None, [doubt, self.where, self.stability]))

    @property
    def settings(self) -> str:
        settings = replace(self.result.settings, tune=False)
        return (
            "The map is the Haufe pattern: each edge's covariance with the analysis's out-of-fold "
            "prediction, with the covariates removed, in SDs of the edge and the score, averaged over runs. "
            f"No single edge is tested. For stability, the sample was halved {SPLITS} times, and each half "
            f"fitted its own models (quick edge scaling, {model_words(settings)}); "
            f"{SHUFFLES} shuffles of the score went through the same steps. {self.nodes.source}"
        )

    def nifti(self) -> bytes:
        """The nodes' strengths as a `.nii.gz` file on the atlas's grid, 0 elsewhere."""
        if (atlas := reopen_atlas(self.result)) is None:
            raise InputError("This analysis has no atlas, so there is no image. Run it again with one.")
        image = node_image(atlas, np.nan_to_num(self.for_each_node("strength")))
        image.header["descrip"] = IMAGE_DESCRIPTION + (", simulated data" if self.result.simulated else "")
        return gzip.compress(image.to_bytes(), compresslevel=3, mtime=0)
