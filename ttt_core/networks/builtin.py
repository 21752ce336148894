"""The network sets that ship in the package, and unions of networks."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ttt_core.base.errors import InputError
from ttt_core.data.network import Network

DATA = Path(__file__).parent / "data"
SHEN_NODES = 268
DEFAULT_SET = "constructs"
WHOLE_BRAIN = "whole-brain"


@dataclass(frozen=True)
class NetworkSet:
    """How a built-in set is presented. `n_nodes` is None where any atlas will do."""

    title: str
    credit: str
    n_nodes: int | None = SHEN_NODES


SETS = {
    "constructs": NetworkSet("Six cognitive constructs", "Samardzija et al. 2026"),
    "yeo7": NetworkSet("Seven resting-state networks", "Yeo et al. 2011, as in Samardzija et al. 2026"),
    "shen10": NetworkSet("Ten networks of the Shen atlas", "Shen et al. 2013, as in Samardzija et al. 2026"),
    "lana": NetworkSet("Language network (LanA)", "The LanA atlas, as in Samardzija et al. 2026"),
    WHOLE_BRAIN: NetworkSet("Whole brain", "Every edge of any atlas", None),
}


def builtin_networks(name: str, n_nodes: int) -> tuple[Network, ...]:
    """The networks of one of `SETS`, for connectomes of `n_nodes` nodes."""
    if name not in SETS:
        raise InputError(f"There is no built-in network set '{name}'. Choose from {', '.join(SETS)}.")
    if name == WHOLE_BRAIN:
        return (Network("Whole brain", tuple(range(1, n_nodes + 1))),)
    if n_nodes != SHEN_NODES:
        raise InputError(
            f"The network set '{name}' is for the {SHEN_NODES}-node Shen atlas, but the connectomes have "
            f"{n_nodes} nodes. Carry it over to their atlas."
        )
    return _shen_networks(name)


@cache
def _shen_networks(name: str) -> tuple[Network, ...]:
    nodes: dict[str, list[int]] = {}
    for row in csv.DictReader((DATA / "network_nodes.csv").read_text(encoding="utf-8").splitlines()):
        if row["set"] == name:
            nodes.setdefault(row["network"], []).append(int(row["node"]))
    return tuple(Network(network, tuple(sorted(members))) for network, members in nodes.items())


def union(networks: Sequence[Network], n_nodes: int, name: str | None = None) -> Network:
    """One network from several.

    Node sets under one rule pool their nodes. Any other mixture pools its edges, because no single rule
    would keep them all.
    """
    if not networks:
        raise InputError("A union needs at least one network. Choose the networks to join.")
    name = name or " + ".join(network.name for network in networks)
    nodes = tuple(sorted({node for network in networks for node in network.nodes}))
    if all(network.pairs is None and network.rule == networks[0].rule for network in networks):
        return Network(name, nodes, networks[0].rule)
    taken = np.logical_or.reduce([network.edge_mask(n_nodes) for network in networks])
    pairs = np.column_stack(np.triu_indices(n_nodes, 1))[taken] + 1
    return Network(name, nodes, pairs=tuple(map(tuple, pairs.tolist())))
