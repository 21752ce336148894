"""A finished map, its summaries, and what may be said of it."""

import gzip
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.brain_map.pattern import SHUFFLES, SPLITS
from ttt_core.composites.composite import Composite
from ttt_core.composites.evaluate import evaluate_composite
from ttt_core.model.covariates import Floats
from ttt_core.networks.atlas import node_image
from ttt_core.results.problem import MIN_PARTICIPANTS
from ttt_core.results.result import Result
from ttt_core.results.sentences import model_words
from ttt_core.stats.chance import LEVEL, permutation_p
from ttt_core.workspace.reopening import reopen_atlas

IMAGE_DESCRIPTION = "Haufe pattern, node strength"
Score = str | Composite
"""A test's name, or a composite."""


def name_of(score: Score) -> str:
    return score if isinstance(score, str) else score.name or "the composite"


def caution(result: Result, score: Score, network: str) -> str | None:
    """What to say first where the network has not been shown to predict the score."""
    if isinstance(score, str):
        table = result.statistics[result.statistics["test"] == score]
    else:
        table = evaluate_composite(result, score).table
    row = table[table["network"] == network].iloc[0]
    if np.isnan(q := row.get("q_tests", np.nan)):
        shown, evidence = row["r2_low"] > 0, f"95% interval {row['r2_low']:z.2f} to {row['r2_high']:z.2f}"
    else:
        shown, evidence = q < LEVEL, f"adjusted p {q:.2g}"
    if shown:
        return None
    return (
        f"{network} has not been shown to predict {name_of(score)} better than chance (R² {row['r2']:z.2f}, "
        f"{evidence}), so a map means little."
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

    @cached_property
    def by_edge(self) -> pd.DataFrame:
        """Strongest first. `covariance` is the mean over runs, each of which follows."""
        first, second = (ends[self.edges] + 1 for ends in np.triu_indices(self.result.n_nodes, 1))
        columns = {"node_a": first, "node_b": second, "covariance": np.nanmean(self.pattern, axis=0)}
        if len(self.pattern) > 1:
            columns |= {
                f"in {run}": own for run, own in zip(self.result.run_names, self.pattern, strict=True)
            }
        table = pd.DataFrame(columns).sort_values("covariance", key=abs, ascending=False, kind="stable")
        return table.reset_index(drop=True)

    @cached_property
    def by_node(self) -> pd.DataFrame:
        """Strongest first. `strength` is the mean size of the covariances of a node's mapped edges."""
        ends = self.by_edge.melt("covariance", ["node_a", "node_b"], value_name="node")
        table = ends.assign(size=ends["covariance"].abs()).groupby("node", as_index=False)
        table = table.agg(edges=("size", "size"), strength=("size", "mean"), mean=("covariance", "mean"))
        members = self.result.networks[self.result.network_names.index(self.network)].nodes
        table.insert(1, "in_network", table["node"].isin(members))
        if self.result.centres is not None:
            table[["x", "y", "z"]] = self.result.centres[table["node"] - 1].round(1)
        return table.sort_values("strength", ascending=False, kind="stable").reset_index(drop=True)

    @property
    def by_run(self) -> pd.DataFrame:
        runs = pd.DataFrame(self.pattern)
        columns = {
            "edges": runs.count(axis=1),
            "strength": runs.abs().mean(axis=1),
            "mean": runs.mean(axis=1),
        }
        return pd.DataFrame({"run": self.result.run_names} | columns)

    @property
    def node_strengths(self) -> Floats:
        """One for each node of the atlas; NaN where the network has no edge."""
        return (
            self.by_node.set_index("node")["strength"].reindex(range(1, self.result.n_nodes + 1)).to_numpy()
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
        return " ".join(filter(None, [caution(self.result, self.score, self.network), self.stability]))

    @property
    def settings(self) -> str:
        settings = replace(self.result.settings, tune=False)
        return (
            "The map is the Haufe pattern: each edge's covariance with the analysis's out-of-fold "
            "prediction, with the covariates removed, in SDs of the edge and the score, averaged over runs. "
            f"No single edge is tested. For stability, the sample was halved {SPLITS} times, and each half "
            f"fitted its own models (quick edge scaling, {model_words(settings)}); "
            f"{SHUFFLES} shuffles of the score went through the same steps."
        )

    def nifti(self) -> bytes:
        """The nodes' strengths as a `.nii.gz` file on the atlas's grid, 0 elsewhere."""
        if (atlas := reopen_atlas(self.result)) is None:
            raise InputError("This analysis has no atlas, so there is no image. Run it again with one.")
        image = node_image(atlas, np.nan_to_num(self.node_strengths))
        image.header["descrip"] = IMAGE_DESCRIPTION + (", simulated data" if self.result.simulated else "")
        return gzip.compress(image.to_bytes(), compresslevel=3, mtime=0)
