"""What was understood from a networks file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ttt_core.data.network import Network


@dataclass(frozen=True, eq=False)
class Reading:
    """What was understood from a networks file.

    Attributes
    ----------
    kind : str
        What the file was taken for, in plain words.
    networks : tuple of Network
        The networks in it.
    notes : tuple of str
        What was assumed or changed on the way. The networks carry these too.
    coverage : mapping of str to ndarray
        For an image, the share of each node (0 to 1) that each network's voxels cover.
    """

    kind: str
    networks: tuple[Network, ...]
    notes: tuple[str, ...] = ()
    coverage: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        noted = tuple(replace(network, source=self.kind, notes=self.notes) for network in self.networks)
        object.__setattr__(self, "networks", noted)


def node_numbers(taken: NDArray[np.bool_]) -> tuple[int, ...]:
    return tuple((np.flatnonzero(taken) + 1).tolist())
