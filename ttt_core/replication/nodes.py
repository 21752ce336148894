"""Which nodes of two cohorts are the same parts of the brain."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.names import fold, own_names
from ttt_core.base.wording import counted, listed
from ttt_core.networks.atlas import Atlas

_LEAST_SHARED = 0.8
_SAME_PLACE_MM = 6


@dataclass(frozen=True, eq=False)
class Nodes:
    """What is known of one cohort's nodes."""

    count: int
    headers: tuple[str, ...] | None
    """What the connectomes' files call them."""
    atlas: Atlas | None

    @property
    def names(self) -> tuple[str, ...] | None:
        return own_names(self.headers, self.count) or (self.atlas.names if self.atlas else None)

    @property
    def numbers(self) -> tuple[int, ...] | None:
        """Their labels in the atlas, which headers such as `#10, #11, #13` give too."""
        digits = [re.sub(r"\D", "", text) for text in self.headers or ()]
        if len(digits) == self.count and all(digits) and not own_names(self.headers, self.count):
            numbers = tuple(map(int, digits))
            if numbers not in (tuple(range(self.count)), tuple(range(1, self.count + 1))):
                return numbers
        return self.atlas.labels if self.atlas else None


@dataclass(frozen=True, eq=False)
class Alignment:
    first: NDArray[np.intp]
    """The shared nodes' places in the first cohort, ascending from 0; `second` has the same nodes'."""
    second: NDArray[np.intp]
    notes: list[str]


def align_nodes(first: Nodes, second: Nodes) -> Alignment:
    """By names, or else by atlas labels. Where neither cohort says which its nodes are, by their order."""
    for way, keys in _ways(first, second):
        own, other = (pd.Index(one) for one in keys)
        if not (own.is_unique and other.is_unique):
            continue
        places = other.get_indexer(own)
        shared = np.flatnonzero(places >= 0)
        enough = len(shared) >= _LEAST_SHARED * max(first.count, second.count)
        if enough and _in_the_same_places(first, second, shared, places[shared]):
            notes = [f"Nodes were paired by {way}: {len(shared):,} are in both cohorts."]
            for nodes, kept, side in (first, shared, "first"), (second, places[shared], "second"):
                if dropped := [_name(nodes, at) for at in np.setdiff1d(range(nodes.count), kept).tolist()]:
                    notes.append(
                        f"Dropped, because only the {side} cohort has them: nodes {listed(dropped, 30)}."
                    )
            return Alignment(shared, places[shared], notes)
    raise InputError(
        f"The cohorts are on different atlases: the first has {_described(first)}, and the second "
        f"{_described(second)}. Make both cohorts' connectomes on one atlas. If these are two releases of "
        "one, give each its atlas, or files that name their nodes."
    )


def _ways(first: Nodes, second: Nodes) -> Iterator[tuple[str, Sequence[Sequence[Hashable]]]]:
    if first.names and second.names:
        yield "their names", [list(map(fold, names)) for names in (first.names, second.names)]
    if first.numbers and second.numbers:
        yield "their atlas labels", (first.numbers, second.numbers)
    elif (
        first.count != second.count and first.headers and second.headers and (first.numbers or second.numbers)
    ):
        yield "their numbers", [one.numbers or range(1, one.count + 1) for one in (first, second)]
    elif first.count == second.count and not (first.names and second.names):
        yield "their order, taking it that both cohorts used one atlas", [range(first.count)] * 2


def _in_the_same_places(first: Nodes, second: Nodes, own: NDArray[np.intp], other: NDArray[np.intp]) -> bool:
    if not (first.atlas and second.atlas):
        return True
    distances = np.linalg.norm(first.atlas.centres[own] - second.atlas.centres[other], axis=1)
    return bool(np.mean(distances > _SAME_PLACE_MM) < 0.1)


def _name(nodes: Nodes, place: int) -> str:
    return (nodes.names and nodes.names[place]) or str(nodes.numbers[place] if nodes.numbers else place + 1)


def _described(nodes: Nodes) -> str:
    about = (
        f" of '{nodes.atlas.name}'" if nodes.atlas else f", such as '{nodes.names[0]}'" if nodes.names else ""
    )
    return counted(nodes.count, "node") + about
