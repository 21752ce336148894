"""Networks given edge by edge: a nodes × nodes matrix of 0 and 1, or a list of pairs."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_NODES, check_limit
from ttt_core.base.wording import counted, dimensions
from ttt_core.data.network import Network
from ttt_core.networks.numbering import node_of_number
from ttt_core.networks.options import NetworkOptions
from ttt_core.networks.reading import Reading
from ttt_core.networks.table_columns import NETWORK, named, network_rows, values, whole_values
from ttt_core.readers.tables.table import Table

ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
_ENDS = (("(node|roi)[1ai]", "(node|roi)[2bj]"), ("source|from", "target|to"), ("i|row", "j|col(umn)?"))


def read_array(path: Path) -> NDArray[Any]:
    from ttt_core.readers.connectomes.files import on_disk
    from ttt_core.readers.connectomes.formats import open_file

    with ExitStack() as stack:
        stored = open_file(on_disk(path), None, stack)
        check_limit(path.name, int(np.prod(stored.shape)), MAX_NODES**2, "values", "Give one edge mask.")
        return np.atleast_1d(np.squeeze(stored.whole())).astype(float)


def find_matrix(table: Table, n_nodes: int) -> NDArray[np.float64] | None:
    """A square table's cells, without a row or column that names or numbers the nodes."""
    n_rows, n_columns = table.cells.shape
    if abs(n_rows - n_columns) > 1 or min(n_rows, n_columns) < min(n_nodes, 20) or named(table, NETWORK):
        return None
    names = list(table.texts)
    if len(set(table.texts[names[0]])) >= n_rows - 1 and len(set(table.texts[names[1]])) <= 4:
        names = names[1:]
    matrix = np.column_stack([values(table, column) for column in names])
    return matrix[1:] if len(matrix) == len(names) + 1 and (np.diff(matrix[0]) > 0).all() else matrix


def read_edge_mask(source: str, matrix: NDArray[Any], name: str, n_nodes: int) -> Reading:
    """Either triangle or both may be filled. A mask of −1 and 1 gives a network for each sign."""
    if matrix.shape != (n_nodes, n_nodes):
        raise InputError(
            f"{source}: an edge mask must be {n_nodes} × {n_nodes}, as the connectomes are, but this is "
            f"{dimensions(matrix.shape)}. Use a mask that was made for the connectomes' atlas."
        )
    marks = np.where(np.eye(n_nodes, dtype=bool) | np.isnan(matrix), 0, matrix)
    if len(other := marks[~np.isin(marks, (-1, 0, 1))]):
        raise InputError(
            f"{source}: an edge mask holds only 0, 1 and −1, but this has {other[0]:g}. Threshold it first."
        )
    if not marks.any():
        raise InputError(f"{source}: the edge mask marks no edge. Write 1 for each edge of the network.")
    both_signs = marks.min() < 0 < marks.max()
    parts = (
        {f"{name} positive": marks > 0, f"{name} negative": marks < 0} if both_signs else {name: marks != 0}
    )
    networks = tuple(_edge_network(key, np.argwhere(marked) + 1) for key, marked in parts.items())
    return Reading("edge mask", networks, _counts(source, networks))


def read_edge_list(table: Table, name: str, labels: Sequence[int], options: NetworkOptions) -> Reading | None:
    """None unless the table has a column for each end of an edge."""
    found = ([column for end in ends if (column := named(table, end, True))] for ends in _ENDS)
    if not (ends := next((columns for columns in found if len(columns) == 2), None)):
        return None
    numbers = np.column_stack([whole_values(table, column) for column in ends]).astype(int)
    if len(loops := np.flatnonzero(numbers[:, 0] == numbers[:, 1])):
        raise InputError(
            f"{table.place(ends[1], int(loops[0]))}: an edge needs two different nodes. Correct it."
        )
    node, notes = node_of_number(table.name, set(numbers.ravel().tolist()), labels, options.numbering)
    pairs = np.vectorize(node.get)(numbers)
    groups, skipped = network_rows(table, named(table, NETWORK), name)
    networks = tuple(_edge_network(key, pairs[rows]) for key, rows in groups.items())
    return Reading("edge list", networks, (*skipped, *notes, *_counts(table.name, networks)))


def _edge_network(name: str, pairs: NDArray[np.intp]) -> Network:
    distinct = np.unique(np.sort(pairs, axis=1), axis=0)
    return Network(name, tuple(np.unique(distinct).tolist()), pairs=tuple(map(tuple, distinct.tolist())))


def _counts(source: str, networks: Sequence[Network]) -> tuple[str, ...]:
    return tuple(
        f"{source}: '{network.name}' is exactly the {counted(len(network.pairs or ()), 'edge')} marked."
        for network in networks
    )
