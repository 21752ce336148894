"""What was understood from a networks file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ttt_core.data.network import Network


@dataclass(frozen=True, eq=False)
class Reading:
    """`kind` says what the file was taken for, in plain words. The networks carry the `notes` too.

    For an image, `coverage[name]` is the share of each node (0 to 1) that the network's voxels cover.
    """

    kind: str
    networks: tuple[Network, ...]
    notes: tuple[str, ...] = ()
    coverage: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        noted = tuple(replace(network, notes=self.notes) for network in self.networks)
        object.__setattr__(self, "networks", noted)


def node_numbers(taken: NDArray[np.bool_]) -> tuple[int, ...]:
    return tuple((np.flatnonzero(taken) + 1).tolist())
