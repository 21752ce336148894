"""A network, and the edges that it stands for."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError

EdgeRule = Literal["touching", "within"]


@dataclass(frozen=True)
class Network:
    """A named set of nodes, numbered from 1.

    Its edges are the pairs with at least one end in the set (`touching`) or both ends (`within`), unless
    `pairs` lists them.

    Parameters
    ----------
    name : str
    nodes : tuple of int
    rule : {"touching", "within"}
    pairs : tuple of (int, int), optional
        The edges themselves, for a network that is an edge mask.
    source : str
        What kind of file it was read from, in plain words, for the methods paragraph.
    notes : tuple of str
        How it was read from its file. They go into the record of every analysis that uses it.
    """

    name: str
    nodes: tuple[int, ...]
    rule: EdgeRule = "touching"
    pairs: tuple[tuple[int, int], ...] | None = None
    source: str = field(default="", compare=False, repr=False)
    notes: tuple[str, ...] = field(default=(), compare=False, repr=False)

    def edge_mask(self, n_nodes: int) -> NDArray[np.bool_]:
        """Which of one run's edges belong to the network, in the order of `numpy.triu_indices(n, 1)`."""
        named = np.array([*self.nodes, *(node for pair in self.pairs or () for node in pair)])
        if len(outside := named[(named < 1) | (named > n_nodes) | (named % 1 != 0)]):
            raise InputError(
                f"Network '{self.name}' has node {outside[0]}, but the connectomes' nodes are numbered 1 to "
                f"{n_nodes}. Count nodes from 1, and use networks made for the connectomes' atlas."
            )
        if self.pairs is None:
            inside = np.isin(np.arange(1, n_nodes + 1), self.nodes)
            matrix = inside[:, None] | inside if self.rule == "touching" else inside[:, None] & inside
        else:
            matrix = np.zeros((n_nodes, n_nodes), dtype=bool)
            first, second = np.array(self.pairs, dtype=np.intp).reshape(-1, 2).T - 1
            matrix[first, second] = matrix[second, first] = True
        return matrix[~np.tri(n_nodes, dtype=bool)]
