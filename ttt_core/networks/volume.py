"""Brain images as arrays with a position, and atlases as lists of voxels."""

import zlib
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_VOXELS, check_limit

IMAGE_SUFFIXES = (".nii.gz", ".nii", ".hdr", ".img", ".mgz")

# A point on the border of two voxels goes to the left, anterior or superior one, however the image is
# stored. That is what nearest-neighbour resampling does on the standard MNI grids.
TIE_BREAK_MM = np.array([-1e-3, 1e-3, 1e-3])


@dataclass(frozen=True, eq=False)
class Image:
    """`data` is i × j × k × volumes, with 0 for anything missing. `affine` takes voxels to millimetres."""

    name: str
    data: NDArray[Any]
    affine: NDArray[np.float64]
    oriented: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape[:3]


@dataclass(frozen=True, eq=False)
class Parcels:
    """An atlas's labelled voxels: their `voxels` (3 × n) on a grid, and the node of each, from 0."""

    shape: tuple[int, ...]
    affine: NDArray[np.float64]
    voxels: NDArray[np.int16]
    nodes: NDArray[np.intp]

    def points(self, step: int = 1) -> NDArray[np.float32]:
        """Every `step`-th voxel's centre in millimetres, 3 × n."""
        return transform(self.affine, self.voxels[:, ::step])

    def fill(self, per_node: NDArray[Any]) -> NDArray[Any]:
        """The grid, with each node's value in its voxels and 0 elsewhere."""
        volume = np.zeros(self.shape, dtype=per_node.dtype, order="F")
        volume[tuple(self.voxels)] = per_node[self.nodes]
        return volume


def is_image(path: Path) -> bool:
    return path.name.lower().endswith(IMAGE_SUFFIXES)


def stem(path: Path) -> str:
    """A file's name without its ending, `.nii.gz` included."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def read_image(path: Path) -> Image:
    import nibabel

    try:
        image: Any = nibabel.load(path)
        if not hasattr(image, "affine") or len(image.shape) < 3 or min(image.shape[:3]) < 2:
            raise InputError(
                f"{path.name} is not a volume: it holds surface data or a single slice. Give a 3D NIfTI "
                "image in MNI space."
            )
        check_limit(path.name, prod(image.shape), MAX_VOXELS, "voxels", "Save it at 1 mm or coarser.")
        data = np.asanyarray(image.dataobj)
    except InputError:
        raise
    except (
        OSError,
        EOFError,
        ValueError,
        zlib.error,
        nibabel.filebasedimages.ImageFileError,
        nibabel.spatialimages.HeaderDataError,
    ) as error:
        raise InputError(
            f"{path.name} cannot be read as a brain image: it is empty, cut short or of another format. "
            "Copy it again, or save it as NIfTI (.nii or .nii.gz)."
        ) from error
    if data.dtype.kind not in "iuf":
        raise InputError(f"{path.name} holds colours or complex numbers. Save it with one number a voxel.")
    if data.dtype.kind == "f" and not (finite := np.isfinite(data)).all():
        data = np.where(finite | np.isinf(data), data, 0).clip(-1e30, 1e30)
    data = data.reshape(*data.shape[:3], -1, order="F")
    return Image(path.name, data, np.array(image.affine, dtype=float), _is_oriented(image))


def _is_oriented(image: Any) -> bool:
    """Whether the header states a position. For Analyze files and codes of 0, nibabel makes one up."""
    header = image.header
    stated = "Mdc" in header or ("sform_code" in header and (header["sform_code"] or header["qform_code"]))
    return bool(stated and np.isfinite(image.affine).all() and abs(np.linalg.det(image.affine)) > 1e-6)


def whole_numbers(values: NDArray[Any]) -> bool:
    if values.dtype.kind in "iu":
        return True
    # A header's scale factor leaves labels slightly off.
    rounded = np.rint(values)
    return bool((np.abs(values - rounded) < 0.01).all() and rounded.all() and np.abs(rounded).max() < 2**31)


def filled_voxels(volume: NDArray[Any]) -> NDArray[np.int16]:
    """The indices (3 × n) of the voxels that are not 0."""
    flat = np.flatnonzero(volume.ravel(order="F") != 0)
    return np.array(np.unravel_index(flat, volume.shape, order="F"), dtype=np.int16)


def transform(affine: NDArray[Any], points: NDArray[Any]) -> NDArray[np.float32]:
    """Apply an affine to points (3 × n)."""
    matrix = affine.astype(np.float32)
    moved = matrix[:3, :3] @ points.astype(np.float32, copy=False)
    moved += matrix[:3, 3:]
    return moved


def sample(volume: NDArray[Any], affine: NDArray[np.float64], points: NDArray[Any]) -> NDArray[Any]:
    """The value of the voxel that holds each point (3 × n, in millimetres); 0 beyond the image."""
    to_voxels = np.linalg.inv(affine)
    to_voxels[:3, 3] += to_voxels[:3, :3] @ TIE_BREAK_MM + 0.5
    position = transform(to_voxels, points)
    inside = ((position >= 0) & (position < np.array(volume.shape, dtype=np.float32)[:, None])).all(axis=0)
    flat = np.ravel_multi_index(tuple(position.astype(np.intp)), volume.shape, mode="clip", order="F")
    return volume.ravel(order="F")[flat] * inside
