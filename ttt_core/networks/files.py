"""Any networks file to networks."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_NETWORKS, check_limit
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.coordinates import find_points, read_coordinates
from ttt_core.networks.edge_masks import (
    ARRAY_SUFFIXES,
    find_matrix,
    read_array,
    read_edge_list,
    read_edge_mask,
)
from ttt_core.networks.images import read_image_networks
from ttt_core.networks.label_tables import lists_an_atlas, read_label_table, read_node_labels
from ttt_core.networks.node_lists import read_node_list
from ttt_core.networks.options import DEFAULTS, NetworkOptions
from ttt_core.networks.own_networks import group_nodes
from ttt_core.networks.reading import Reading
from ttt_core.networks.table_columns import NODE, named, values
from ttt_core.networks.volume import IMAGE_SUFFIXES, is_image, stem
from ttt_core.readers.tables import TABLE_SUFFIXES, table_from_frame
from ttt_core.readers.tables.table import Table

NETWORK_SUFFIXES = tuple(dict.fromkeys((*IMAGE_SUFFIXES, *TABLE_SUFFIXES, *ARRAY_SUFFIXES)))


def read_networks(path: str | Path, atlas: Atlas | int, options: NetworkOptions = DEFAULTS) -> Reading:
    """Read networks from a mask, map, label image, coordinate table, node list, edge mask or table of labels.

    Parameters
    ----------
    path : str or Path
        The file.
    atlas : Atlas or int
        The connectomes' atlas. For node lists and edge masks, the number of nodes will do.
    options : NetworkOptions, optional
        How to read the file.

    Returns
    -------
    Reading
        The `networks`, with `notes` on how the file was understood.

    Raises
    ------
    NeedsAnswer
        Where the file is ambiguous, and one of `options` must be set first.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    labels = atlas.labels if isinstance(atlas, Atlas) else tuple(range(1, atlas + 1))
    if is_image(path):
        return read_image_networks(path, _needed(atlas, path), options)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        array = read_array(path)
        if array.ndim > 1:
            return read_edge_mask(path.name, array, stem(path), len(labels))
        table = table_from_frame(pd.DataFrame({stem(path): array}), path.name)
    else:
        table = read_label_table(path)
    reading = _read_table(table, path, atlas, labels, options)
    check_limit(path.name, len(reading.networks), MAX_NETWORKS, "networks", "Keep those that you need.")
    return replace(reading, notes=tuple(dict.fromkeys((*table.notes, *reading.notes))))


def _read_table(
    table: Table, path: Path, atlas: Atlas | int, labels: tuple[int, ...], options: NetworkOptions
) -> Reading:
    name = stem(path)
    if (matrix := find_matrix(table, len(labels))) is not None:
        return read_edge_mask(table.name, matrix, name, len(labels))
    if (points := find_points(table)) is not None and not _describes_nodes(table, points, atlas):
        return read_coordinates(table, points, name, _needed(atlas, path), options)
    if edges := read_edge_list(table, name, labels, options):
        return edges
    if lists_an_atlas(table, len(labels)):
        return _read_labels(path, labels, options)
    return read_node_list(table, name, labels, options)


def _read_labels(path: Path, labels: tuple[int, ...], options: NetworkOptions) -> Reading:
    found = read_node_labels(path, labels)
    if not (networks := group_nodes(found.networks or (), path.name, options.rule)):
        raise InputError(f"{path.name}: this table of labels names no network. Add a column 'network'.")
    return Reading("table of labels", networks, (*found.notes, *networks[0].notes))


def _describes_nodes(table: Table, points: np.ndarray, atlas: Atlas | int) -> bool:
    """Whether coordinates are only the centres of the nodes listed beside them.

    The numbers then decide, because a curved parcel's centre can lie in its neighbour.
    """
    if not (column := named(table, NODE, True)):
        return False
    if not isinstance(atlas, Atlas):
        return column == named(table, "node")  # "ROI" often just counts the peaks
    rows = np.nan_to_num(values(table, column)).clip(1, atlas.n_nodes).astype(int) - 1
    return bool((np.linalg.norm(atlas.centres[rows] - points, axis=1) < 5).all())


def _needed(atlas: Atlas | int, path: Path) -> Atlas:
    if not isinstance(atlas, Atlas):
        raise InputError(
            f"{path.name}: masks and coordinates need the atlas that the {atlas} nodes come from. "
            "Give its label image as the atlas."
        )
    return atlas
