"""Nodes in words.

`node_regions.csv` gives each Shen-268 node's side, and the region of the AAL atlas (Tzourio-Mazoyer et al.
2002) that overlaps it most. Twelve nodes that AAL lacks are named from their position.
"""

import csv
from dataclasses import dataclass
from functools import cache

import numpy as np

from ttt_core.networks.atlas import Atlas
from ttt_core.networks.builtin import DATA
from ttt_core.networks.shen import REACH_MM, nearest_shen_nodes

_AAL = "its side and the AAL region that overlaps it most (Tzourio-Mazoyer et al. 2002)"


@dataclass(frozen=True)
class NodeNames:
    names: tuple[str, ...]
    """One for each node; empty where there is only its number."""
    source: str
    """A sentence on where the names come from."""

    def title(self, node: int) -> str:
        """`left insula (node 169)`, or `node 169`. Several nodes may share a name."""
        return f"{self.names[node - 1]} (node {node})" if self.names[node - 1] else f"node {node}"


def name_nodes(atlas: Atlas) -> NodeNames:
    """By side and region on Shen-268; else by the atlas's own names, the nearest Shen node, or number."""
    located = np.isfinite(atlas.centres[:, 0])
    if located.any() and atlas.is_shen:
        return NodeNames(_shen_regions(), f"Each node is named by {_AAL}.")
    if atlas.names:
        return NodeNames(atlas.names, "Nodes are named as in the atlas or the connectomes.")
    if not located.any():
        return NodeNames(("",) * atlas.n_nodes, "Nodes have only numbers, because there is no atlas.")
    nearest = nearest_shen_nodes(atlas.centres)
    names = tuple(f"near {_shen_regions()[node - 1]}" if node else "" for node in nearest)
    source = (
        f"The atlas names no nodes, so 'near' gives the nearest Shen-268 node within {REACH_MM} mm, by "
        f"{_AAL}. This is approximate."
    )
    return NodeNames(names, source)


@cache
def _shen_regions() -> tuple[str, ...]:
    rows = csv.DictReader((DATA / "node_regions.csv").read_text("utf-8").splitlines())
    return tuple(_in_words(row["side"], row["region"]) for row in rows)


def _in_words(side: str, region: str) -> str:
    return f"{side} side, {region}" if region.startswith("beside") else f"{side} {region}"
