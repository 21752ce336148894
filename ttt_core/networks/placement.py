"""Where an image lies in the brain: by its header if that can be believed, by its outline, or by asking."""

from collections.abc import Iterator
from itertools import permutations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError, NeedsAnswer
from ttt_core.data.provenance import Orientation
from ttt_core.networks.volume import Image, Parcels, filled_voxels, sample, transform

Affine = NDArray[np.float64]

_BRAIN_BOX = np.array([[-72.0, -107.0, -62.0], [73.0, 73.0, 83.0]])
_MARGIN_MM = 15
_OUTLINE_POINTS = 6000
# An outline proves an orientation when it fits this well (Dice), and this much better than in any other.
_PROOF_FIT, _PROOF_LEAD = 0.9, 0.06

# Shape -> voxel size, and the left, back, lowest voxel's position, for FSL's, SPM's and ICBM's MNI grids.
_MNI_GRIDS: dict[tuple[int, ...], tuple[float, tuple[float, ...]]] = {
    (181, 217, 181): (1, (-90, -126, -72)),
    (182, 218, 182): (1, (-91, -126, -72)),
    (193, 229, 193): (1, (-96, -132, -78)),
    (197, 233, 189): (1, (-98, -134, -72)),
    (121, 145, 121): (1.5, (-90, -126, -72)),
    (91, 109, 91): (2, (-90, -126, -72)),
    (97, 115, 97): (2, (-96.5, -132.5, -78.5)),
    (79, 95, 79): (2, (-78, -112, -70)),
    (61, 73, 61): (3, (-90, -126, -72)),
}
_ANSWERS: dict[object, str] = {
    "right-to-left": "The first axis runs from right to left (radiological order, as in FSL and SPM)",
    "left-to-right": "The first axis runs from left to right (neurological order)",
}
_HEADER_ANSWER: dict[object, str] = {"header": "The header is right as it is"}


def place(
    image: Image, parcels: Parcels | None, answer: Orientation | None, option: str = "orientation"
) -> tuple[Affine, tuple[str, ...]]:
    """The affine to use for an image, and notes on how it was found.

    `answer` is read only where header and outline leave the position open, so one answer can serve a folder
    without moving its sound images.
    """
    outline = (image.data != 0).any(axis=3)
    filled = filled_voxels(outline)
    if not filled.size:
        raise InputError(f"{image.name} is empty: every voxel is 0 or missing. Check how it was saved.")
    doubt = _doubt(image, filled)
    proof = _fit_outline(image, outline, filled, parcels) if parcels else None
    if proof and doubt:
        affine, fit, next_best = proof
        return affine, (
            f"{image.name}: its header does not place it in the brain ({doubt}), so it was aligned by its "
            f"outline, which matches the atlas one way only (overlap {fit:.2f}, next best {next_best:.2f}).",
        )
    contradicted = proof is not None and _distance(proof[0], image.affine, filled) > 5
    if contradicted:
        doubt = "its outline fits the atlas only when it is mirrored or moved"
    if not doubt:
        return image.affine, ()
    grid = _known_grid(image.shape, parcels)
    if answer == "header" and image.oriented:
        return image.affine, (f"{image.name}: placed by its header, as you chose, although {doubt}.",)
    if answer in _ANSWERS and grid is not None:
        affine = grid if answer == "left-to-right" else grid @ _mirror(image.shape)
        return affine, (
            f"{image.name}: its header does not place it in the brain ({doubt}), so it was laid on the "
            f"standard grid of its size, stored {answer}, as you chose. Check its side on the glass brain.",
        )
    choices = dict(_ANSWERS) if grid is not None else {}
    if image.oriented and (contradicted or grid is None):
        choices |= _HEADER_ANSWER
    problem = (
        f"{image.name}: its header does not place it in the brain ({doubt}), and a guess could swap left "
        "and right. Save it again in MNI space with a correct header"
    )
    if not choices:
        raise InputError(f"{problem}.")
    words = " or ".join(f"'{choice}'" for choice in choices)
    raise NeedsAnswer(f"{problem}, or set its orientation to {words}.", option, choices)


def orientations(image: Image) -> Iterator[NDArray[np.float64]]:
    """The 48 ways (3 × 3) to lay an image's axes along the brain's, at the header's voxel size."""
    sizes = np.linalg.norm(image.affine[:3, :3], axis=0)
    if not (np.isfinite(sizes) & (sizes > 0)).all():
        sizes = np.ones(3)
    for order, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        yield np.eye(3)[list(order)] * signs * sizes


def in_brain_box(points: NDArray[Any]) -> NDArray[np.bool_]:
    """Which points (n × 3) lie in or near the box around the MNI brain."""
    return ((points > _BRAIN_BOX[0] - _MARGIN_MM) & (points < _BRAIN_BOX[1] + _MARGIN_MM)).all(axis=1)


def as_affine(linear: NDArray[Any], shift: NDArray[Any]) -> Affine:
    return np.vstack([np.column_stack([linear, shift]), [0, 0, 0, 1]])


def _doubt(image: Image, filled: NDArray[np.int16]) -> str | None:
    """Why the header cannot be believed, if it cannot.

    Where the content lands is not enough: with a lost origin, a small mask can land inside the brain.
    """
    if not image.oriented:
        return "it states no orientation"
    corners = transform(image.affine, np.array(list(product(*[(0, n - 1) for n in image.shape]))).T)
    voxel = np.linalg.norm(image.affine[:3, :3], axis=0).max()
    if np.abs(corners).max(axis=0).min() <= 1.01 * voxel:
        return "its origin is a corner of the image"
    low, high, size = corners.min(axis=1), corners.max(axis=1), _BRAIN_BOX[1] - _BRAIN_BOX[0]
    shared = np.minimum(high, _BRAIN_BOX[1]) - np.maximum(low, _BRAIN_BOX[0])
    if (high - low >= 0.9 * size).all() and (shared < 0.75 * size).any():
        return "it is as large as a brain, but lies off centre"
    points = transform(image.affine, filled[:, :: 1 + filled.shape[1] // _OUTLINE_POINTS]).T
    holds_brain = (shared >= 0.75 * size).all()
    if in_brain_box(points).mean() < 0.5 and not holds_brain:
        return "most of it lies outside the brain"
    if image.shape in _MNI_GRIDS and not holds_brain:
        return "its voxel size does not suit its grid"
    return None


def _fit_outline(
    image: Image, outline: NDArray[np.bool_], filled: NDArray[np.int16], parcels: Parcels
) -> tuple[Affine, float, float] | None:
    """The one placement in which the outline is the atlas's, with its Dice overlap and the next best."""
    if filled.shape[1] < 1000:
        return None
    points = parcels.points(step=1 + len(parcels.nodes) // _OUTLINE_POINTS)
    atlas_centre = parcels.affine[:3] @ [*parcels.voxels.mean(axis=1), 1]
    voxel_volume = abs(np.linalg.det(parcels.affine)) * len(parcels.nodes) / filled.shape[1]
    centre, outline = filled.mean(axis=1), np.asfortranarray(outline)
    fits = []
    for linear in orientations(image):
        # Scaled to the atlas's volume, which restores a lost voxel size and makes the share of hits Dice's.
        scaled = linear * np.cbrt(voxel_volume / abs(np.linalg.det(linear)))
        affine = as_affine(scaled, atlas_centre - scaled @ centre)
        fits.append((float(sample(outline, affine, points).mean()), affine))
    (fit, affine), (next_best, _) = sorted(fits, key=lambda pair: -pair[0])[:2]
    return (affine, fit, next_best) if fit >= _PROOF_FIT and fit - next_best >= _PROOF_LEAD else None


def _distance(first: Affine, second: Affine, voxels: NDArray[np.int16]) -> float:
    """How far apart, on average, two affines put the same voxels."""
    return float(np.linalg.norm(transform(first - second, voxels[:, ::100]), axis=0).mean())


def _known_grid(shape: tuple[int, ...], parcels: Parcels | None) -> Affine | None:
    """The left-to-right affine of the atlas's grid or a standard one, if an image has its shape."""
    if parcels and shape == parcels.shape and (np.diag(parcels.affine)[1:3] > 0).all():
        return parcels.affine if parcels.affine[0, 0] > 0 else parcels.affine @ _mirror(shape)
    if shape in _MNI_GRIDS:
        size, corner = _MNI_GRIDS[shape]
        return as_affine(size * np.eye(3), np.array(corner))
    return None


def _mirror(shape: tuple[int, ...]) -> Affine:
    return as_affine(np.diag([-1, 1, 1]), np.array([shape[0] - 1, 0, 0]))
