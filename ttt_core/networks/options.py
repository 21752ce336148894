"""How a networks file is to be read, and the questions that a file can raise."""

from dataclasses import dataclass
from math import isfinite
from typing import Literal, get_args

from ttt_core.base.errors import InputError, NeedsAnswer
from ttt_core.data.network import EdgeRule
from ttt_core.data.provenance import Orientation

Numbering = Literal["nodes", "labels", "from-zero"]
ImageKind = Literal["mask", "labels", "map"]


@dataclass(frozen=True)
class NetworkOptions:
    """The user's choices. None means that the file decides, or raises `NeedsAnswer` if it cannot.

    coverage: the share of a node that a mask, or an image's labels together, must cover.
    threshold: a map's voxels count from this value up, or from it down if it is negative.
    kind: what an image holds. With `labels`, no label is taken for background.
    orientation, atlas_orientation: which way the first axis runs in an image that cannot be placed.
    by_centres: match by node centres alone, which needs no atlas volume and is approximate.
    numbering: what the numbers in a node list are.
    rule: a network's edges have one end in it (`touching`) or both (`within`).
    """

    coverage: float = 0.25
    threshold: float | None = None
    kind: ImageKind | None = None
    orientation: Orientation | None = None
    atlas_orientation: Orientation | None = None
    by_centres: bool = False
    numbering: Numbering | None = None
    rule: EdgeRule = "touching"

    def __post_init__(self) -> None:
        if not 0 < self.coverage <= 1:
            raise InputError(
                f"coverage must be above 0 and at most 1 (a quarter is 0.25); got {self.coverage}."
            )
        if self.threshold is not None and not isfinite(self.threshold):
            raise InputError(f"threshold must be a finite number; got {self.threshold}.")
        for name, allowed in _CHOICES.items():
            value = getattr(self, name)
            if value not in allowed and (value is not None or name == "rule"):
                raise InputError(f"{name} must be one of {', '.join(allowed)}; got {value!r}.")


_CHOICES = {
    "kind": get_args(ImageKind),
    "orientation": get_args(Orientation),
    "atlas_orientation": get_args(Orientation),
    "numbering": get_args(Numbering),
    "rule": get_args(EdgeRule),
}
DEFAULTS = NetworkOptions()


def needs_centres(message: str) -> NeedsAnswer:
    """The offer to do without an atlas volume."""
    return NeedsAnswer(
        f"{message} Or choose to match by node centres, which is approximate.",
        "by_centres",
        {True: "Match by node centres (approximate)"},
    )
