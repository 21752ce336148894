"""Which node each column of a file is, where the files label their nodes."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.wording import listed

_SAME_ATLAS = 0.9
"""A file with no more than this share of the nodes may be of a coarser atlas that uses the same names."""


@dataclass(frozen=True)
class Labelled:
    """One file's numbers, with the nodes or edges on the last axis."""

    name: str
    values: NDArray[Any]
    is_matrix: bool
    labels: tuple[str, ...] | None

    def take(self, places: list[int], labels: tuple[str, ...]) -> "Labelled":
        """The nodes at these places, where −1 stands for one that the file lacks."""
        values, absent = self.values.astype(float)[:, places], np.array(places) < 0
        values[:, absent] = np.nan
        if self.is_matrix:
            values = values[places]
            values[absent] = np.nan
        return replace(self, values=values, labels=labels)


def without_background(file: Labelled) -> Labelled:
    """Label 0 of an atlas is what lies outside its parcels. As a node, it would shift the others."""
    labels = file.labels or ()
    places = [place for place, label in enumerate(labels) if label.casefold() != "background"]
    return file if len(places) == len(labels) else file.take(places, tuple(labels[place] for place in places))


def can_align(file: Labelled, model: Labelled) -> bool:
    """Whether the file's labels are all or nearly all of the model's."""
    ours, theirs = file.labels, model.labels
    if not ours or not theirs or len(set(ours)) < len(ours) or len(set(theirs)) < len(theirs):
        return False
    return set(ours) <= set(theirs) and len(ours) > _SAME_ATLAS * len(theirs) and not _both_count(file, model)


def aligned(file: Labelled, model: Labelled) -> Labelled:
    """The file with the model's nodes in their order. Labels that tell nothing leave it as it is."""
    ours, theirs = file.labels, model.labels
    if not ours or not theirs or ours == theirs or _both_count(file, model):
        return file
    if can_align(file, model):
        places = {label: place for place, label in enumerate(ours)}
        return file.take([places.get(label, -1) for label in theirs], theirs)
    shared = set(ours) & set(theirs)
    is_shifted = any(a != b and a in shared for a, b in zip(ours, theirs, strict=False))
    if len(shared) > len(theirs) / 2 and is_shifted and len(ours) >= len(theirs):
        extra = [label for label in ours if label not in shared]
        cause = f"has {listed(extra, 3)}, unlike" if extra else "repeats labels, in another order than"
        raise InputError(
            f"{file.name}: its header {cause} {model.name}. Save every file with all nodes of the atlas in "
            "one order, with NaN for empty ones."
        )
    return file


def _both_count(*files: Labelled) -> bool:
    """`V1, V2, …` are written anew for whichever nodes are left, so they do not say which those are."""

    def counts(labels: tuple[str, ...]) -> bool:
        numbers = [re.sub(r"\D", "", label).lstrip("0") or "0" for label in labels]
        return any(numbers == [str(first + place) for place in range(len(labels))] for first in (0, 1))

    return all(counts(file.labels or ()) for file in files)
