"""Networks from lists of nodes, in the layouts that people write them in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ttt_core.base.errors import InputError
from ttt_core.base.wording import listed
from ttt_core.data.network import Network
from ttt_core.networks.numbering import node_of_number
from ttt_core.networks.options import NetworkOptions, Numbering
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
from ttt_core.readers.matching.id_columns import is_row_counter
from ttt_core.readers.tables.table import Table

_REMEDY = "Save it with the two columns 'network' and 'node', and a row for each node of each network."
_SEVERAL = re.compile(r"\[?\d+([,; ]+\d+)*\]?")


@dataclass(frozen=True)
class _Lists:
    """Each network's numbers as written. Lists with a row for every node are numbered by their order."""

    numbers: dict[str, list[int]]
    notes: Sequence[str] = ()
    header: Numbering | None = None
    by_order: bool = False


def read_node_list(table: Table, name: str, labels: Sequence[int], options: NetworkOptions) -> Reading:
    """`name` is for a network that the table does not name; `labels` are the atlas's, one per node."""
    lists = _find_lists(table, name, len(labels))
    if empty := [network for network, numbers in lists.numbers.items() if not numbers]:
        raise InputError(f"{table.name}: the network '{empty[0]}' has no node. Fill it in or remove it.")
    used = {number for numbers in lists.numbers.values() for number in numbers}
    answer = "nodes" if lists.by_order else options.numbering
    node, notes = node_of_number(table.name, used, labels, answer, lists.header)
    networks = tuple(
        Network(network, tuple(sorted({node[number] for number in numbers})), options.rule)
        for network, numbers in lists.numbers.items()
    )
    return Reading("node list", networks, (*lists.notes, *notes))


def _find_lists(table: Table, name: str, n_nodes: int) -> _Lists:
    network = named(table, NETWORK)
    if (lists := named(table, "nodes")) and network and _has_several_in_a_cell(table, lists):
        groups, notes = network_rows(table, network, name)
        cells = [[int(number) for number in re.findall(r"\d+", text)] for text in table.texts[lists]]
        return _Lists({key: [n for row in rows for n in cells[row]] for key, rows in groups.items()}, notes)
    if node := named(table, NODE, True) or named(table, LABEL, True):
        return _with_node_column(table, node, network, name)
    kept = [column for column in table.texts if not _is_counter(table, column, network)]
    numeric = [column for column in kept if column != network and holds_numbers(table, column)]
    words = [column for column in kept if column not in numeric]
    if len(table.cells) == n_nodes and (one_each := _row_for_each_node(table, numeric, words, name)):
        return one_each
    has_words = any(any(table.texts[column]) for column in words)
    if len(words) == 1 and has_words and numeric and (len(numeric) == 1 or not has_header(table)):
        return _by_row(table, numeric, words[0], name)
    if numeric and not words and not has_header(table) and 1 in (len(numeric), len(table.cells)):
        return _by_row(table, numeric, None, name)
    if numeric and has_header(table) and not has_words:
        return _Lists({column: _column_of_nodes(table, column) for column in kept})
    raise InputError(f"{table.name}: it is not clear which column holds the nodes. {_REMEDY}")


def _has_several_in_a_cell(table: Table, column: str) -> bool:
    texts = table.texts[column]
    return all(map(_SEVERAL.fullmatch, texts)) and not all(map(str.isdecimal, texts))


def _is_counter(table: Table, column: str, network: str | None) -> bool:
    """Whether a column is an index that pandas or R added. Beside a network's name alone, it is the nodes."""
    others = len(table.texts) - 1 - bool(network)
    return has_header(table) and others > 0 and is_row_counter(table, column)


def _with_node_column(table: Table, node: str, network: str | None, name: str) -> _Lists:
    numbers = whole_values(table, node).astype(int)
    header: Numbering = "nodes" if node == named(table, NODE, True) else "labels"
    others = [column for column in table.texts if column != node and not is_row_counter(table, column)]
    if network is None:
        if ticked := [column for column in others if _holds_ticks(table, column)]:
            return _Lists({c: numbers[values(table, c) == 1].tolist() for c in ticked}, header=header)
        # Coordinates and regions' names differ from row to row. A network's name repeats.
        grouping = [c for c in others if len(set(table.texts[c])) < len(numbers) and not _is_axis(table, c)]
        if len(grouping) > 1:
            raise InputError(f"{table.name}: {listed(grouping)} could each name the networks. {_REMEDY}")
        network = grouping[0] if grouping else None
    groups, notes = network_rows(table, network, name)
    if network != named(table, NETWORK):
        notes.append(f"{table.name}: column '{network}' was taken to name the networks.")
    elif network is None and others:
        notes.append(f"{table.name}: no column is named 'network', so all its nodes make one network.")
    return _Lists({key: numbers[rows].tolist() for key, rows in groups.items()}, notes, header)


def _is_axis(table: Table, column: str) -> bool:
    return holds_numbers(table, column) and bool((values(table, column) < 0).any())


def _holds_ticks(table: Table, column: str) -> bool:
    return holds_numbers(table, column) and set(np.nan_to_num(values(table, column)).tolist()) <= {0, 1}


def _row_for_each_node(table: Table, numeric: list[str], words: list[str], name: str) -> _Lists | None:
    """Columns of 0 and 1, or one column that gives each node's network."""
    note = f"{table.name}: it has as many rows as there are nodes, so row 1 was read as node 1, and so on."
    if numeric and all(_holds_ticks(table, column) for column in numeric):
        names = numeric if has_header(table) else [f"{name} {n + 1}" for n in range(len(numeric))]
        nodes = [(np.flatnonzero(values(table, column) == 1) + 1).tolist() for column in numeric]
        return _Lists(dict(zip(names, nodes, strict=True)), [note], by_order=True)
    column, *more = numeric + words
    if more or len(set(table.texts[column])) > len(table.cells) / 2:
        return None
    groups, notes = network_rows(table, column, name)
    return _Lists({key: [r + 1 for r in rows] for key, rows in groups.items()}, [note, *notes], by_order=True)


def _by_row(table: Table, numeric: list[str], network: str | None, name: str) -> _Lists:
    """Each row holds one node or several, beside their network's name if there is one."""
    cells = np.column_stack([whole_values(table, column, blanks=len(numeric) > 1) for column in numeric])
    groups, notes = network_rows(table, network, name)
    lists = {key: cells[rows][np.isfinite(cells[rows])].astype(int).tolist() for key, rows in groups.items()}
    if network is None:
        _check_distinct(table.name, lists[name])
    return _Lists(lists, notes)


def _column_of_nodes(table: Table, column: str) -> list[int]:
    cells = whole_values(table, column, blanks=True)
    numbers = cells[np.isfinite(cells)].astype(int).tolist()
    _check_distinct(f"{table.name}, column '{column}'", numbers)
    return numbers


def _check_distinct(source: str, numbers: list[int]) -> None:
    """Many repeats mean codes for networks, perhaps for another atlas's nodes. A few are slips."""
    if len(set(numbers)) < 0.6 * len(numbers):
        raise InputError(
            f"{source}: its {len(numbers)} numbers take only {len(set(numbers))} values, so they are no list "
            f"of nodes, and there is not one row for each node either. {_REMEDY}"
        )
