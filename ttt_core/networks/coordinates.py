"""Tables of MNI coordinates: as networks, and as an atlas's node centres."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_NODES, MAX_POINTS, check_limit
from ttt_core.base.names import own_names
from ttt_core.base.wording import counted, listed
from ttt_core.data.network import Network
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.label_tables import NAME_COLUMNS, node_networks, read_label_table
from ttt_core.networks.options import NetworkOptions
from ttt_core.networks.placement import in_brain_box
from ttt_core.networks.reading import Reading
from ttt_core.networks.table_columns import (
    LABEL,
    NETWORK,
    NODE,
    has_header,
    holds_numbers,
    named,
    network_rows,
    values,
    whole_values,
)
from ttt_core.networks.volume import TIE_BREAK_MM, Parcels
from ttt_core.readers.tables.table import Table

# Peaks often lie just beyond the grey matter. A node's centre is further off than its border.
_REACH_MM, _CENTRE_REACH_MM = 5, 20
_WORDS = r"(mni(152)?|mm|peak|coord(inate)?s?|cent(re|er|roid))*"


def find_points(table: Table) -> NDArray[np.float64] | None:
    """The table's points (rows × 3), or None if it is no table of coordinates."""
    if not (axes := _axes(table)):
        return None
    check_limit(table.name, len(table.cells), MAX_POINTS, "coordinates", "Give a mask in their place.")
    points = np.column_stack([values(table, axis) for axis in axes])
    if len(blank := np.argwhere(np.isnan(points))):
        row, axis = blank[0]
        raise InputError(f"{table.place(axes[axis], row)}: the coordinate is missing. Fill in x, y and z.")
    if in_brain_box(points).mean() < 0.75 or (len(points) > 9 and points.min() >= 0):
        raise InputError(
            f"{table.name}: these do not look like MNI millimetres (they run from {points.min():g} to "
            f"{points.max():g}). If they are voxel indices, convert them to MNI coordinates."
        )
    return points


def read_coordinates(
    table: Table, points: NDArray[np.float64], name: str, atlas: Atlas, options: NetworkOptions
) -> Reading:
    """Each point takes the node that it lies in, or the nearest one within reach."""
    if options.by_centres:
        found = np.array([_nearest_centre(atlas, point) for point in points])
        rule = f"the nearest node centre within {_CENTRE_REACH_MM} mm, as you chose. This is approximate"
    else:
        found = _nearest_parcels(atlas.volume(), points)
        rule = f"the node that it lies in, or the nearest within {_REACH_MM} mm"
    groups, notes = network_rows(table, named(table, NETWORK), name)
    if not named(table, NETWORK) and len(table.texts) > 3:
        notes.append(f"{table.name}: no column is named 'network', so all its points make one network.")
    notes.append(f"{table.name}: read {counted(len(points), 'MNI coordinate')}. Each took {rule}.")
    if not found.all():
        rows = listed(map(str, table.cells.index[found == 0]), 20)
        notes.append(f"{table.name}: the points in these rows are near no node and were left out: {rows}.")
    networks = []
    for network, members in groups.items():
        if not (nodes := tuple(sorted(set(found[members].tolist()) - {0}))):
            raise InputError(
                f"{table.name}: no point of '{network}' is in or near a node of {atlas.name}. Check that the "
                "coordinates are MNI millimetres, in the order x, y, z."
            )
        networks.append(Network(network, nodes, options.rule))
    return Reading("MNI coordinates", tuple(networks), tuple(notes))


def read_centres(path: Path) -> Atlas:
    """An atlas of centres, with its nodes in the order of its node column or else its rows."""
    table = read_label_table(path)
    if (centres := find_points(table)) is None:
        raise InputError(
            f"{path.name}: an atlas table needs columns x, y and z, and a row for each node. A table of "
            "labels goes with its label image, or can be given as networks if it names them."
        )
    check_limit(path.name, len(centres), MAX_NODES, "nodes", "Check that this table is the atlas.")
    column = named(table, NODE, True) or named(table, LABEL, True) or named(table, "index|id", True)
    labels = whole_values(table, column).astype(int) if column else np.arange(len(centres))
    distinct, rows, counts = np.unique(labels, return_index=True, return_counts=True)
    if counts.max() > 1:
        raise InputError(f"{path.name}: node {distinct[counts.argmax()]} has several rows. Keep one of them.")
    counted_from_zero = np.array_equal(distinct, np.arange(len(centres)))
    worded = [table.texts[column] for pattern in NAME_COLUMNS if (column := named(table, pattern))]
    names = next(filter(None, (own_names([texts[row] for row in rows], len(rows)) for texts in worded)), None)
    numbers = tuple((distinct + counted_from_zero).tolist())
    networks = node_networks(table, rows.tolist(), names)
    return Atlas(path.name, str(path.absolute()), centres[rows], numbers, names=names, networks=networks)


def _axes(table: Table) -> list[str]:
    if not has_header(table):
        numeric = [column for column in table.texts if holds_numbers(table, column)]
        # Without names, only signs and fractions tell coordinates from three columns of nodes.
        cells = (text for column in numeric for text in table.texts[column])
        return numeric if len(numeric) == 3 and any(re.search(r"[-−]|[.,]\d*[1-9]", t) for t in cells) else []
    for letters in ("xyz", "ras"):
        axes = [axis for letter in letters if (axis := named(table, _WORDS + letter + _WORDS))]
        if len(axes) == 3:
            return axes
    if named(table, "tal(airach)?x|xtal(airach)?"):
        raise InputError(f"{table.name}: these are Talairach coordinates. Convert them to MNI first.")
    return []


def _nearest_centre(atlas: Atlas, point: NDArray[np.float64]) -> int:
    distances = np.linalg.norm(atlas.centres - point, axis=1)
    return int(np.nanargmin(distances)) + 1 if np.nanmin(distances) <= _CENTRE_REACH_MM else 0


def _nearest_parcels(parcels: Parcels, points: NDArray[np.float64]) -> NDArray[np.intp]:
    """The node number of the labelled voxel nearest to each point, 0 where none is within reach."""
    volume = parcels.fill(np.arange(1, parcels.nodes.max() + 2, dtype=np.int16))
    linear, origin = parcels.affine[:3, :3], parcels.affine[:3, 3]
    sizes = np.linalg.norm(linear, axis=0)
    reach = max(_REACH_MM, np.linalg.norm(sizes) / 2)
    radius = np.ceil(reach / sizes).astype(int) + 1
    around = np.indices(2 * radius + 1).reshape(3, -1).T - radius
    found = []
    for point in points + TIE_BREAK_MM:
        voxels = around + np.rint(np.linalg.solve(linear, point - origin)).clip(-1e6, 1e6).astype(int)
        voxels = voxels[((voxels >= 0) & (voxels < volume.shape)).all(axis=1)]
        nodes, distances = volume[tuple(voxels.T)], np.linalg.norm(voxels @ linear.T + origin - point, axis=1)
        near = (nodes > 0) & (distances <= reach + 0.01)
        found.append(nodes[near][distances[near].argmin()] if near.any() else 0)
    return np.array(found, dtype=np.intp)
