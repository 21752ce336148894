"""The built-in sets, which are lists of Shen-268 nodes, carried over to another atlas in MNI space."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.wording import counted, listed
from ttt_core.data.network import Network
from ttt_core.networks.atlas import SHEN, Atlas, load_atlas
from ttt_core.networks.builtin import SETS, SHEN_NODES, builtin_networks
from ttt_core.networks.options import DEFAULTS, NetworkOptions
from ttt_core.networks.placement import as_affine
from ttt_core.networks.reading import node_numbers
from ttt_core.networks.shen import REACH_MM, nearest_shen_nodes, shen_centres
from ttt_core.networks.volume import Parcels, sample

CARRIED = "carried over from the Shen-268 atlas"
GOOD_DICE, FAIR_DICE = 0.5, 0.3
_CAUTION = "Its name may no longer fit it."
# Without the Shen volume, each point of this grid goes to the nearest centre within this radius.
_GRID_MM, _RADIUS_MM = 3, 13


@dataclass(frozen=True)
class Survival:
    """How well one network survived being carried over.

    Attributes
    ----------
    network : str
    shen_nodes, nodes : int
        Its size before and after. With no nodes it is lost.
    kept : float
        The share of the original's volume that the new network holds.
    inside : float
        The share of the new network's volume that lies in the original.
    """

    network: str
    shen_nodes: int
    nodes: int
    kept: float
    inside: float

    @property
    def dice(self) -> float:
        return 2 * self.kept * self.inside / (self.kept + self.inside) if self.kept else 0.0

    @property
    def match(self) -> str:
        if not self.nodes:
            return "lost"
        dice = round(self.dice, 2)  # as it is shown
        return "good" if dice >= GOOD_DICE else "fair" if dice >= FAIR_DICE else "poor"

    @property
    def sentence(self) -> str:
        if not self.nodes:
            return f"{self.network}: lost, and left out. No node of this atlas lies enough within it."
        caution = f" {_CAUTION}" if self.match == "poor" else ""
        return (
            f"{self.network}: a {self.match} match (Dice {self.dice:.2f}). {counted(self.nodes, 'node')} "
            f"for Shen's {self.shen_nodes}, with {self.kept:.0%} of the original kept and {self.inside:.0%} "
            f"of the new network inside it.{caution}"
        )


@dataclass(frozen=True)
class Carried:
    """A built-in set on another atlas.

    Attributes
    ----------
    networks : tuple of Network
        Those that survived. Their `source` and `notes` say how they were carried over.
    survival : tuple of Survival
        One for each network of the set, the lost ones included.
    method : str
        The rule, as a sentence.
    """

    networks: tuple[Network, ...]
    survival: tuple[Survival, ...]
    method: str


def carry_set(name: str, atlas: Atlas, options: NetworkOptions = DEFAULTS) -> Carried:
    """Carry a built-in set over to another atlas in MNI space.

    Parameters
    ----------
    name : {"constructs", "yeo7", "shen10", "lana"}
    atlas : Atlas
        With a volume, it is laid over the Shen-268 volume, which is downloaded on first need.
    options : NetworkOptions, optional
        `coverage` and `rule` apply. `by_centres` does without the Shen volume, as an atlas of coordinates
        always does; the networks' names then end in "(by centres)".

    Returns
    -------
    Carried
    """
    originals = builtin_networks(name, SHEN_NODES)
    members = np.array([np.isin(np.arange(1, SHEN_NODES + 1), one.nodes) for one in originals])
    by_centres = options.by_centres or not atlas.has_volume
    shen = _shen_from_centres() if by_centres else load_atlas(SHEN).volume()
    shared, sizes = _shared_volumes(atlas, shen)
    overlap = members @ shared[1:].T  # networks × the atlas's nodes, in mm³
    taken, rule = _assign(atlas, members, overlap / sizes, options.coverage)
    common = (overlap * taken).sum(axis=1)
    kept, inside = common / (members @ shared.sum(axis=0)), (common / (taken @ sizes).clip(1)).clip(0, 1)
    names = [f"{one.name} (by centres)" if by_centres else one.name for one in originals]
    survival = tuple(
        Survival(names[row], len(one.nodes), int(taken[row].sum()), float(kept[row]), float(inside[row]))
        for row, one in enumerate(originals)
    )
    if not taken.any():
        raise InputError(
            f"No network of '{name}' takes a node of {atlas.name}: its nodes are too large, or lie "
            "elsewhere. Check that the atlas is in MNI space, or lower the coverage."
        )
    way = "by node centres, which is approximate" if by_centres else "by overlap"
    estimated = " Its overlaps are estimates too." if by_centres else ""
    method = f"The set '{name}' was {CARRIED} to {atlas.name} {way}: {rule}.{estimated}"
    dice = ", ".join(
        f"{original.name} {f'{one.dice:.2f}' if one.nodes else 'lost'}"
        for original, one in zip(originals, survival, strict=True)
    )
    source = (
        f"{SETS[name].credit}, {CARRIED} {way} ({rule}; {'estimated ' if by_centres else ''}Dice overlap "
        f"with the originals: {dice})"
    )
    lost = [one.sentence for one in survival if not one.nodes]
    networks = tuple(
        Network(one.network, node_numbers(nodes), options.rule, None, source, (method, *lost, one.sentence))
        for one, nodes in zip(survival, taken, strict=True)
        if one.nodes
    )
    return Carried(networks, survival, method)


def poor_match_warnings(networks: Iterable[Network]) -> list[str]:
    """A verdict names its network, so one that was carried over badly must be flagged beside it."""
    poor = [one.name for one in networks if any(note.endswith(_CAUTION) for note in one.notes)]
    if not poor:
        return []
    return [
        f"Carrying over from the Shen-268 atlas gave a poor match (Dice overlap under {FAIR_DICE}) for "
        f"{listed(poor, len(poor))}. Such a network's name may no longer fit it."
    ]


def _assign(
    atlas: Atlas, members: NDArray[np.bool_], shares: NDArray[np.float64], coverage: float
) -> tuple[NDArray[np.bool_], str]:
    """Networks × nodes, and the rule in words. Networks that share no node on Shen-268 share none here."""
    if not atlas.has_volume:
        nearest = nearest_shen_nodes(atlas.centres)
        rule = f"each node joined the networks of the nearest Shen node within {REACH_MM} mm"
        return members[:, nearest - 1] & (nearest > 0), rule
    if len(members) == 1 or members.sum(axis=0).max() > 1:
        return shares >= coverage, f"each node joined every network that covered {coverage:.0%} of it"
    largest = np.arange(len(members))[:, None] == shares.argmax(axis=0)
    rule = f"each node joined the network that covered most of it, if the set covered {coverage:.0%}"
    return largest & (shares.sum(axis=0) >= coverage), rule


def _shared_volumes(atlas: Atlas, shen: Parcels) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """In mm³: (1 + nodes) × 268, whose first row is what the atlas leaves out; and each node's volume."""
    own = atlas.volume() if atlas.has_volume else _parcels_around(atlas.centres)
    numbered = own.fill(np.arange(1, atlas.n_nodes + 1, dtype=np.int32))
    pairs = sample(numbered, own.affine, shen.points()) * SHEN_NODES + shen.nodes
    shared = np.bincount(pairs, minlength=(1 + atlas.n_nodes) * SHEN_NODES).reshape(-1, SHEN_NODES)
    sizes = np.bincount(own.nodes, minlength=atlas.n_nodes).clip(1)
    return shared * abs(np.linalg.det(shen.affine)), sizes * abs(np.linalg.det(own.affine))


@cache
def _shen_from_centres() -> Parcels:
    return _parcels_around(shen_centres())


def _parcels_around(centres: NDArray[np.float64]) -> Parcels:
    """A stand-in for the volume of an atlas of which only the centres are known."""
    from scipy.spatial import KDTree

    corner, shape = np.array([-81, -114, -72]), (55, 66, 55)
    voxels = np.indices(shape, dtype=np.int16).reshape(3, -1)
    located = np.flatnonzero(np.isfinite(centres[:, 0]))
    tree = KDTree(centres[located])
    distances, rows = tree.query(voxels.T * _GRID_MM + corner, distance_upper_bound=_RADIUS_MM)
    near = np.isfinite(distances)
    return Parcels(shape, as_affine(_GRID_MM * np.eye(3), corner), voxels[:, near], located[rows[near]])
