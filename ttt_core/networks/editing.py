"""Changes to a study's list of networks. Each returns the new list, or refuses with the reason."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ttt_core.base.changes import Change, StudyChanged, with_changes
from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_NETWORKS, check_limit
from ttt_core.data.network import Network
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.resolve import check_has_edges, name_apart

Networks = tuple[Network, ...]
_SAME_PLACE_MM = 8  # a node's centre shifts by less between copies of one atlas on different grids


def added(networks: Sequence[Network], new: Iterable[Network], source: str) -> Networks:
    """Existing networks keep their names. One that is there already is not added twice."""
    names = {network.name.casefold() for network in networks}
    fresh = []
    for network in new:
        check_has_edges(network)
        apart = network if source == network.name else replace(network, name=f"{network.name} ({source})")
        if network not in networks and apart not in networks:
            fresh.append(apart if network.name.casefold() in names else network)
    check_limit("The study", len(networks) + len(fresh), MAX_NETWORKS, "networks", "Remove some first.")
    return name_apart([(network.name, network) for network in (*networks, *fresh)])


def changed(networks: Sequence[Network], name: str, /, **changes: Change) -> Networks:
    """With changes to the `nodes` or `rule` of the network called `name`."""
    return _replaced(networks, name, with_changes(_named(networks, name), changes))


def _named(networks: Sequence[Network], name: str) -> Network:
    for network in networks:
        if network.name == name:
            return network
    raise StudyChanged(f"the network '{name}' was renamed or removed")


def _replaced(networks: Sequence[Network], name: str, new: Network) -> Networks:
    new = replace(new, name=" ".join(new.name.split()), nodes=tuple(sorted(new.nodes)))
    if not new.name:
        raise InputError("A network needs a name. Type one.")
    for other in networks:
        if other.name != name and other.name.casefold() == new.name.casefold():
            raise InputError(f"There is a network named '{other.name}' already. Choose another name.")
    if not new.nodes:
        raise InputError(f"'{name}' must keep at least one node. To be rid of it, remove the network.")
    check_has_edges(new)
    if new.nodes != _named(networks, name).nodes:
        new = replace(new, source="", notes=())  # its file no longer accounts for its nodes
    return tuple(new if network.name == name else network for network in networks)


def renamed(networks: Sequence[Network], names: Mapping[str, str]) -> Networks:
    """From old names to new ones, all at once, so that two can swap their names."""
    moving = [_named(networks, name) for name in names]
    done = tuple(replace(one, name=f" {one.name}") if one in moving else one for one in networks)
    for network in moving:
        done = _replaced(done, f" {network.name}", replace(network, name=names[network.name]))
    return done


def without(networks: Sequence[Network], removed: Collection[Network]) -> Networks:
    """Each must be as the user saw it."""
    for network in removed:
        if _named(networks, network.name) != network:
            raise StudyChanged(f"the network '{network.name}' was edited elsewhere")
    return tuple(network for network in networks if network not in removed)


def displaced(networks: Sequence[Network], old: Atlas | None, new: Atlas | None, n_nodes: int) -> list[str]:
    """The networks whose node numbers would mean other places, or unknown ones, under the new atlas."""
    if old is None:
        return []
    centres = new.centres if new else np.full_like(old.centres, np.nan)
    stays = np.linalg.norm(centres - old.centres, axis=1) <= _SAME_PLACE_MM
    stays |= np.isnan(centres[:, 0]) & np.isnan(old.centres[:, 0])
    return [
        network.name
        for network in networks
        if not stays[np.array(network.nodes) - 1].all() and not network.edge_mask(n_nodes).all()
    ]
