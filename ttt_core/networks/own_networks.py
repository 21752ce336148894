"""The networks that an atlas itself puts its nodes in, by its table of labels or its nodes' names."""

from collections.abc import Sequence

from ttt_core.base.limits import MAX_NETWORKS, check_limit
from ttt_core.base.wording import counted, listed
from ttt_core.data.network import EdgeRule, Network
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.name_parts import networks_in

OWN_SET = "atlas-networks"
OWN_SOURCE = "the atlas's own division into networks"


def own_networks(
    atlas: Atlas | None, node_names: Sequence[str] | None = None, rule: EdgeRule = "touching"
) -> tuple[Network, ...]:
    """The networks that the atlas's labels give, or else those that the connectomes' node names carry.

    Parameters
    ----------
    atlas : Atlas or None
    node_names : list of str, optional
        The names in the connectomes' headers.
    rule : {"touching", "within"}, default="touching"

    Returns
    -------
    tuple of Network
        Empty if neither names any network.
    """
    if atlas and atlas.networks:
        return group_nodes(atlas.networks, f"the labels of {atlas.name}", rule)
    return group_nodes(networks_in(node_names) or (), "the node names in the connectomes", rule)


def group_nodes(network_of_node: Sequence[str], origin: str, rule: EdgeRule) -> tuple[Network, ...]:
    """`network_of_node` has '' for a node in no network. `origin` says what gave it."""
    nodes: dict[str, list[int]] = {}
    for node, name in enumerate(network_of_node, 1):
        nodes.setdefault(name, []).append(node)
    loose = nodes.pop("", [])
    check_limit(origin, len(nodes), MAX_NETWORKS, "networks", "Check the column that names the networks.")
    note = f"{counted(len(nodes), 'network')} came from {origin}."
    if loose:
        note += f" {counted(len(loose), 'node')} joined none: {listed(map(str, loose), 10, quote=False)}."
    return tuple(Network(name, tuple(own), rule, None, OWN_SOURCE, (note,)) for name, own in nodes.items())
