"""How a networks file is to be read, and the questions that a file can raise."""

from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import Literal, get_args

from ttt_core.base.errors import InputError, Interface, NeedsAnswer
from ttt_core.data.network import EdgeRule
from ttt_core.data.provenance import Orientation

Numbering = Literal["nodes", "labels", "from-zero"]
ImageKind = Literal["mask", "labels", "map"]


@dataclass(frozen=True)
class NetworkOptions:
    """How to read a networks file. With None the file decides, or raises `NeedsAnswer` if it cannot.

    Parameters
    ----------
    coverage : float, default=0.25
        The share of a node that a mask, or an image's labels together, must cover.
    threshold : float, optional
        A map's voxels count from this value up, or from it down if it is negative.
    kind : {"mask", "labels", "map"}, optional
        What an image holds. With "labels", no label is taken for background.
    orientation, atlas_orientation : {"right-to-left", "left-to-right", "header"}, optional
        Which way the first axis runs in an image, or an atlas, that cannot be placed.
    by_centres : bool, default=False
        Whether to match by node centres alone, which needs no atlas volume and is approximate.
    numbering : {"nodes", "labels", "from-zero"}, optional
        What the numbers in a node list are.
    rule : {"touching", "within"}, default="touching"
        Whether a network's edges have at least one end in it, or both.
    atlas_labels : str or Path, optional
        The atlas's table of labels, which names its nodes.
    download : bool, default=False
        Whether an atlas given by name, or the Shen-268 volume for a built-in set, may be downloaded.
    """

    coverage: float = 0.25
    threshold: float | None = None
    kind: ImageKind | None = None
    orientation: Orientation | None = None
    atlas_orientation: Orientation | None = None
    by_centres: bool = False
    numbering: Numbering | None = None
    rule: EdgeRule = "touching"
    atlas_labels: str | Path | None = None
    download: bool = False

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


class NeedsDownload(NeedsAnswer):
    """A download that has not been allowed. With `or_centres`, node centres would do in its place."""

    def __init__(self, notice: str, or_centres: bool = False) -> None:
        self.notice, self.or_centres = notice, or_centres
        super().__init__(self.worded("python"), "download", {True: "Download it"})

    def worded(self, interface: Interface) -> str:
        if interface == "page":
            return self.notice
        allow, centres = (
            ("--download", "--by-centres") if interface == "command" else ("download=True", "by_centres=True")
        )
        other = f", or {centres} to match by node centres, which is approximate" if self.or_centres else ""
        return f"{self.notice} Add {allow} to allow that{other}."


def needs_centres(message: str) -> NeedsAnswer:
    """The offer to do without an atlas volume."""
    return NeedsAnswer(
        f"{message} Or choose to match by node centres, which is approximate.",
        "by_centres",
        {True: "Match by node centres (approximate)"},
    )
