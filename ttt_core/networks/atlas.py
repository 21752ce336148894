"""Atlases: which part of the brain each node of a connectome is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_NODES, check_limit
from ttt_core.base.wording import listed
from ttt_core.data.provenance import Orientation
from ttt_core.networks import shen
from ttt_core.networks.builtin import SHEN_NODES
from ttt_core.networks.common_atlases import COMMON_ATLASES, copied_from, fetch_common_atlas
from ttt_core.networks.name_parts import first_conflict, side_in
from ttt_core.networks.options import needs_centres
from ttt_core.networks.placement import Affine, as_affine, orientations, place
from ttt_core.networks.volume import Image, Parcels, filled_voxels, is_image, read_image, whole_numbers

if TYPE_CHECKING:
    from nibabel import Nifti1Image

SHEN = "shen268"
# Copies of the Shen atlas on other grids keep their centres this close, on average.
_SAME_ATLAS_MM = 4
# A centre this far from the midline is on one side, and so many names may be wrong about their side.
_SIDE_MM, _WRONG_SIDES = 5, 0.1


@dataclass(frozen=True, eq=False)
class Atlas:
    """Which part of the brain each node of a connectome is. Node k, from 1, is row k − 1.

    Attributes
    ----------
    name : str
        The name to show.
    source, orientation, labels_file : str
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
    networks : tuple of str or None
        Each node's network, or '', where the atlas's labels give any.
    """

    name: str
    source: str
    centres: NDArray[np.float64] = field(repr=False)
    labels: tuple[int, ...] = field(repr=False)
    notes: tuple[str, ...] = ()
    parcels: Parcels | None = field(default=None, repr=False)
    orientation: Orientation | None = None
    names: tuple[str, ...] | None = field(default=None, repr=False)
    networks: tuple[str, ...] | None = field(default=None, repr=False)
    labels_file: str | None = None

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


def load_atlas(
    source: str | Path,
    orientation: Orientation | None = None,
    labels_file: str | Path | None = None,
    download: bool = False,
) -> Atlas:
    """Load an atlas by its name, or from a file.

    Parameters
    ----------
    source : str or Path
        ``"shen268"``, a name in `COMMON_ATLASES`, a label image, or a table of node coordinates.
    orientation : {"right-to-left", "left-to-right", "header"}, optional
        Which way the first axis runs, for an image that cannot be placed otherwise.
    labels_file : str or Path, optional
        The atlas's table of labels, which names its nodes and may give their networks.
    download : bool, default=False
        Whether nilearn may download an atlas that is given by name. If not, that raises `NeedsDownload`.

    Returns
    -------
    Atlas
        Its nodes are numbered from 1 in the order of their labels.
    """
    if common := COMMON_ATLASES.get(str(source).lower()):
        fetch_common_atlas(common, download)
        source, labels_file = common.path, labels_file or common.labels_path
    if str(source).lower() == SHEN:
        atlas = Atlas("Shen-268", SHEN, shen.shen_centres(), tuple(range(1, SHEN_NODES + 1)))
    elif (path := Path(source).expanduser()).is_file():
        atlas = _from_image(path, orientation) if is_image(path) else _from_table(path)
    else:
        raise _unknown(str(source))
    if common := copied_from(source):
        atlas = replace(
            atlas,
            name=common.title,
            notes=(f"The atlas is that of {common.citation}. It came from nilearn.",),
        )
    if labels_file is not None:
        atlas = _with_labels(atlas, Path(labels_file).expanduser())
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
        raise wrong_size(atlas.name, atlas.n_nodes, n_nodes)
    rows = np.array(atlas.labels) - 1
    centres = np.full((n_nodes, 3), np.nan)
    centres[rows] = atlas.centres
    parcels = atlas.parcels and replace(atlas.parcels, nodes=rows[atlas.parcels.nodes])
    note = (
        f"{atlas.name} has {atlas.n_nodes} labels, the highest being {n_nodes}, and the connectomes have "
        f"{n_nodes} nodes. So each node's number is its label, and absent labels are nodes with no position."
    )
    notes = (*atlas.notes[:-1], note)  # in place of the note on gaps, which no longer holds
    labels = tuple(range(1, n_nodes + 1))

    def spread(texts: tuple[str, ...] | None) -> tuple[str, ...] | None:
        known = dict(zip(atlas.labels, texts or (), strict=False))
        return texts and tuple(known.get(label, "") for label in labels)

    atlas = replace(atlas, names=spread(atlas.names), networks=spread(atlas.networks))
    return replace(atlas, centres=centres, labels=labels, notes=notes, parcels=parcels)


def wrong_size(name: str, size: int, n_nodes: int) -> InputError:
    return InputError(
        f"The atlas {name} has {size} nodes, but the connectomes have {n_nodes}. Give the atlas that the "
        "connectomes were made with."
    )


def check_node_names(atlas: Atlas, node_names: Sequence[str] | None) -> None:
    """Refuse an atlas of the right size that the names in the connectomes' headers contradict."""
    if not node_names:
        return
    if atlas.names and (row := first_conflict(atlas.names, node_names)) is not None:
        raise InputError(
            f"Node {row + 1} is '{node_names[row]}' in the connectomes, but '{atlas.names[row]}' in "
            f"{atlas.name}. Give the atlas that the connectomes were made with, with its nodes in that order."
        )
    _check_sides(atlas, node_names, "the connectomes")


def _check_sides(atlas: Atlas, names: Sequence[str], origin: str) -> None:
    signs = np.array([{"left": -1, "right": 1, "": 0}[side_in(name)] for name in names])
    offsets = signs * atlas.centres[:, 0]
    wrong, sided = np.flatnonzero(offsets < -_SIDE_MM), np.count_nonzero(np.abs(offsets) > _SIDE_MM)
    if len(wrong) > max(1, _WRONG_SIDES * sided):
        raise InputError(
            f"{len(wrong)} nodes of the atlas {atlas.name} lie on the other side of the brain than their "
            f"names in {origin} say, such as node {wrong[0] + 1}, '{names[wrong[0]]}'. Either the names are "
            "those of another atlas or order, or the atlas is mirrored. Give the files that belong together."
        )


def _with_labels(atlas: Atlas, path: Path) -> Atlas:
    from ttt_core.networks.label_tables import read_node_labels  # needs pandas

    found = read_node_labels(path, atlas.labels)
    _check_sides(atlas, found.names, path.name)
    notes = () if copied_from(path) else (f"{path.name} names the atlas's nodes.", *found.notes)
    atlas = replace(atlas, names=found.names, networks=found.networks or atlas.networks)
    return replace(atlas, notes=(*atlas.notes, *notes), labels_file=str(path.absolute()))


def _unknown(source: str) -> InputError:
    start = source.lower()
    meant = [name for name in COMMON_ATLASES if name.startswith(f"{start}-")]
    if meant := meant or [name for name in COMMON_ATLASES if len(start) > 2 and name.startswith(start)]:
        return InputError(
            f"The atlas '{source}' is not a file or a full name. Choose from {listed(meant, 20)}: the "
            "nodes must be those of the connectomes, in the same order."
        )
    return InputError(
        f"The atlas '{source}' is not a file. Give a label image, a table of coordinates, or a name such as "
        f"'{SHEN}', 'schaefer400-7', 'aal116', 'harvard-oxford96', 'dosenbach160-numbered' or 'power264'."
    )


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

    return read_centres(path)
