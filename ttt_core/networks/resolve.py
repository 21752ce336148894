"""From `--networks` and `--atlas` to the networks of an analysis."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ttt_core.networks.builtin import DEFAULT_SET, SETS, builtin_networks
from ttt_core.networks.network import Network


@dataclass(frozen=True)
class ResolvedNetworks:
    networks: tuple[Network, ...]
    atlas: None
    notes: tuple[str, ...]


def resolve_networks(specs: Sequence[str], n_nodes: int, atlas: str | None = None) -> ResolvedNetworks:
    networks: list[Network] = []
    for spec in specs or [DEFAULT_SET]:
        if spec in SETS:
            networks += builtin_networks(spec, n_nodes)
            continue
        nodes: dict[str, list[int]] = {}
        for row in csv.DictReader(Path(spec).read_text(encoding="utf-8").splitlines()):
            nodes.setdefault(row["network"], []).append(int(row["node"]))
        networks += [Network(name, tuple(sorted(members))) for name, members in nodes.items()]
    return ResolvedNetworks(tuple(networks), None, ())
