"""An array in a file, of which only the wanted part is read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Slicer = Callable[[int, int, int], NDArray[Any]]
"""(axis, start, stop) -> that slice of an array, with all its axes."""


@dataclass(frozen=True)
class Stored:
    shape: tuple[int, ...]
    part: Slicer
    slow_axes: tuple[int, ...] = ()
    """Axes along which any slice may cost a pass over the file, so slices should be few and large."""
    in_order: bool = False
    """Compressed: slices are cheap only one after another."""
    axes: tuple[str, ...] | None = None
    """What the axes are, where the format says so."""
    participants: tuple[str, ...] | None = None
    runs: tuple[str, ...] | None = None
    row_labels: tuple[str, ...] | None = None
    column_labels: tuple[str, ...] | None = None
    variable: str | None = None
    variables: tuple[str, ...] = ()
    simulated: bool = False

    def whole(self) -> NDArray[Any]:
        return self.part(0, 0, self.shape[0])


def along(axis: int, start: int, stop: int) -> tuple[slice, ...]:
    return (*[slice(None)] * axis, slice(start, stop))


def in_memory(array: NDArray[Any], **facts: Any) -> Stored:
    return Stored(array.shape, lambda axis, start, stop: array[along(axis, start, stop)], **facts)
