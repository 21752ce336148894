"""Atlases: which part of the brain each node of a connectome is."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_NODES, check_limit
from ttt_core.data.provenance import Orientation
from ttt_core.networks import shen
from ttt_core.networks.builtin import SHEN_NODES
from ttt_core.networks.options import needs_centres
from ttt_core.networks.placement import Affine, as_affine, orientations, place
from ttt_core.networks.volume import Image, Parcels, filled_voxels, is_image, read_image, whole_numbers

if TYPE_CHECKING:
    from nibabel import Nifti1Image

SHEN = "shen268"
# Copies of the Shen atlas on other grids keep their centres this close, on average.
_SAME_ATLAS_MM = 4


@dataclass(frozen=True, eq=False)
class Atlas:
    """Which part of the brain each node of a connectome is. Node k, from 1, is row k − 1.

    Attributes
    ----------
    name : str
        The name to show.
    source, orientation : str
        What `load_atlas` takes to give this atlas again.
    centres : ndarray of shape (nodes, 3)
        Each node's centre in MNI millimetres, NaN if it has no voxel.
    labels : tuple of int
        Each node's value in the label image.
    notes : tuple of str
        How the file was read.
    parcels : Parcels or None
        The nodes' voxels, where the atlas came from an image.
    names : tuple of str or None
        The nodes' own names, where a file gives them.
    """

    name: str
    source: str
    centres: NDArray[np.float64] = field(repr=False)
    labels: tuple[int, ...] = field(repr=False)
    notes: tuple[str, ...] = ()
    parcels: Parcels | None = field(default=None, repr=False)
    orientation: Orientation | None = None
    names: tuple[str, ...] | None = field(default=None, repr=False)

    @property
    def sentences(self) -> tuple[str, ...]:
        """What an analysis's record says of its atlas."""
        if self.source == SHEN:
            return (f"Atlas: {SHEN}, assumed for {SHEN_NODES} nodes unless another is given.",)
        return f"Atlas: {self.name}, {self.n_nodes} nodes.", *self.notes

    @property
    def n_nodes(self) -> int:
        return len(self.labels)

    @property
    def has_gaps(self) -> bool:
        """Whether label values differ from node numbers."""
        return self.labels != tuple(range(1, self.n_nodes + 1))

    @property
    def has_volume(self) -> bool:
        return self.parcels is not None or self.source == SHEN

    @property
    def is_shen(self) -> bool:
        """Whether the built-in sets' node numbers mean the same places here."""
        return self.n_nodes == SHEN_NODES and _distance_to_shen(self.centres) < _SAME_ATLAS_MM

    def volume(self) -> Parcels:
        """The atlas's voxels. Shen-268's are fetched on first need."""
        if self.source == SHEN:
            return _shen_parcels(shen.fetch_shen_volume())
        if self.parcels is None:
            raise needs_centres(f"The atlas {self.name} has node centres only. Give it as a label image.")
        return self.parcels


def load_atlas(source: str | Path, orientation: Orientation | None = None) -> Atlas:
    """Load the Shen-268 atlas, or one from a file.

    Parameters
    ----------
    source : str or Path
        ``"shen268"``, a label image, or a table of node coordinates.
    orientation : {"right-to-left", "left-to-right", "header"}, optional
        Which way the first axis runs, for an image that cannot be placed otherwise.

    Returns
    -------
    Atlas
        Its nodes are numbered from 1 in the order of their labels.
    """
    if str(source).lower() == SHEN:
        return Atlas("Shen-268", SHEN, shen.shen_centres(), tuple(range(1, SHEN_NODES + 1)))
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(
            f"The atlas '{source}' is not a file. Give '{SHEN}', a label image or a table of coordinates."
        )
    atlas = _from_image(path, orientation) if is_image(path) else _from_table(path)
    if not atlas.has_gaps:
        return atlas
    note = (
        f"{atlas.name}: its {atlas.n_nodes} labels run from {atlas.labels[0]} to {atlas.labels[-1]}. "
        f"Nodes are numbered 1 to {atlas.n_nodes} in the order of their labels."
    )
    return replace(atlas, notes=(*atlas.notes, note))


def match_atlas(atlas: Atlas, n_nodes: int) -> Atlas:
    """The atlas for connectomes of `n_nodes` nodes, or an error if it cannot be theirs.

    Some pipelines keep an empty row for each absent label; the atlas then gains those nodes.
    """
    if atlas.n_nodes == n_nodes:
        return atlas
    if atlas.labels[-1] != n_nodes or atlas.labels[0] < 1:
        raise InputError(
            f"The atlas {atlas.name} has {atlas.n_nodes} nodes, but the connectomes have {n_nodes}. Give the "
            "atlas that the connectomes were made with."
        )
    rows = np.array(atlas.labels) - 1
    centres = np.full((n_nodes, 3), np.nan)
    centres[rows] = atlas.centres
    parcels = atlas.parcels and replace(atlas.parcels, nodes=rows[atlas.parcels.nodes])
    note = (
        f"{atlas.name} has {atlas.n_nodes} labels, the highest being {n_nodes}, and the connectomes have "
        f"{n_nodes} nodes. So each node's number is its label, and absent labels are nodes with no position."
    )
    notes = (*atlas.notes[:-1], note)  # in place of the note on gaps, which no longer holds
    labels, known = tuple(range(1, n_nodes + 1)), dict(zip(atlas.labels, atlas.names or (), strict=False))
    names = atlas.names and tuple(known.get(label, "") for label in labels)
    return replace(atlas, centres=centres, labels=labels, notes=notes, parcels=parcels, names=names)


def node_image(atlas: Atlas, values: ArrayLike) -> "Nifti1Image":
    """An image on the atlas's grid in which each node's voxels hold its value, and all others 0."""
    from nibabel import Nifti1Image

    per_node = np.asarray(values, dtype=np.float32)
    if per_node.shape != (atlas.n_nodes,):
        raise InputError(f"The atlas {atlas.name} needs {atlas.n_nodes} values; got {per_node.size}.")
    parcels = atlas.volume()
    image = Nifti1Image(parcels.fill(per_node), parcels.affine)
    image.set_sform(parcels.affine, "mni")
    image.set_qform(parcels.affine, "mni")
    image.header.set_xyzt_units("mm")
    return image


@lru_cache(maxsize=1)
def _shen_parcels(path: Path) -> Parcels:
    return _labelled_voxels(read_image(path))[0]


def _labelled_voxels(image: Image) -> tuple[Parcels, tuple[int, ...]]:
    volume = image.data[..., 0]
    voxels = filled_voxels(volume)
    values = volume[tuple(voxels)]
    if image.data.shape[3] > 1 or not values.size or values.min() < 0 or not whole_numbers(values):
        raise InputError(
            f"{image.name} is not a label atlas: that is one volume with a whole number above 0 for each "
            "node. If it was resampled, do that again with nearest-neighbour interpolation."
        )
    values = np.rint(values).astype(np.int32)
    labels = np.unique(values)
    check_limit(image.name, len(labels), MAX_NODES, "nodes", "Check that this image is the atlas.")
    if len(labels) < 3:
        raise InputError(
            f"{image.name} looks like a mask, not an atlas. Give an image with a label per node."
        )
    return Parcels(image.shape, image.affine, voxels, np.searchsorted(labels, values)), tuple(labels.tolist())


def _from_image(path: Path, orientation: Orientation | None) -> Atlas:
    image = read_image(path)
    parcels, labels = _labelled_voxels(image)
    sums = np.column_stack([np.bincount(parcels.nodes, axis) for axis in parcels.voxels])
    in_voxels = sums / np.bincount(parcels.nodes)[:, None]
    affine = _misplaced_shen(image, in_voxels)
    notes: tuple[str, ...] = (
        f"{path.name} is the Shen-268 atlas, but its header does not place it in MNI space. It was aligned "
        "by its node centres, which fit one way only.",
    )
    if affine is None:
        affine, notes = place(image, None, orientation, "atlas_orientation")
    centres = in_voxels @ affine[:3, :3].T + affine[:3, 3]
    placed = replace(parcels, affine=affine)
    return Atlas(path.name, str(path.absolute()), centres, labels, notes, placed, orientation)


def _misplaced_shen(image: Image, in_voxels: NDArray[np.float64]) -> Affine | None:
    """The true affine of a copy of the Shen atlas whose header is wrong, as BioImage Suite's is."""
    if len(in_voxels) != SHEN_NODES:
        return None
    stated = in_voxels @ image.affine[:3, :3].T + image.affine[:3, 3]
    if image.oriented and _distance_to_shen(stated) < _SAME_ATLAS_MM:
        return None
    target = shen.shen_centres()
    for linear in orientations(image):
        scale = np.linalg.norm(target.std(axis=0)) / np.linalg.norm((in_voxels @ linear.T).std(axis=0))
        scaled = linear * scale.round(2)
        turned = in_voxels @ scaled.T
        shift = (target - turned).mean(axis=0).round(1)  # the packaged centres have one decimal
        if _distance_to_shen(turned + shift) < _SAME_ATLAS_MM:
            return as_affine(scaled, shift)
    return None


def _distance_to_shen(centres: NDArray[np.float64]) -> float:
    return float(np.nanmean(np.linalg.norm(centres - shen.shen_centres(), axis=1)))


def _from_table(path: Path) -> Atlas:
    from ttt_core.networks.coordinates import read_centres  # needs pandas

    centres, labels, names = read_centres(path)
    return Atlas(path.name, str(path.absolute()), centres, labels, names=names)
