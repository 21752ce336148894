"""An atlas's table of labels: BIDS's `dseg.tsv`, a FreeSurfer or Schaefer LUT, AAL's and FSL's files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_TABLE_BYTES, check_limit
from ttt_core.base.wording import counted, listed
from ttt_core.networks.name_parts import network_in_words, networks_in
from ttt_core.networks.table_columns import LABEL, NETWORK, NODE, has_header, holds_numbers, named, values
from ttt_core.readers.tables import TableOptions, columns, read_table, table_from_frame
from ttt_core.readers.tables.spelling import is_word
from ttt_core.readers.tables.table import Table
from ttt_core.readers.tables.text import decode, guess_separator, split_rows

NAME_COLUMNS = r"(node|roi|parcel|region|label|area)?names?", LABEL, "region|area|anatomy", NODE
_INDEX_COLUMNS = "index|idx|id|value|number|no", LABEL, NODE
_BACKGROUND = re.compile(r"background\b.*|unknown|clear label|\?\?\?", re.IGNORECASE)
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)


@dataclass(frozen=True)
class NodeLabels:
    """For each node, its name and its network ('' for none). `networks` is None if no node has one."""

    names: tuple[str, ...]
    networks: tuple[str, ...] | None
    notes: tuple[str, ...]


def read_label_table(path: Path) -> Table:
    """As `read_table`, which knows neither XML nor the comments of a LUT."""
    suffix = path.suffix.lower()
    if path.is_file() and suffix in (".xml", ".txt", ".lut", ".ctab"):
        check_limit(path.name, path.stat().st_size, MAX_TABLE_BYTES, "bytes", "Check that this is the table.")
        if suffix == ".xml":
            return _from_xml(path)
        text = decode(path.read_bytes()) or ""
        if _COMMENT.search(text) and re.match(r"\s*\d+[ \t]", bare := _COMMENT.sub("", text)):
            separator = guess_separator([*filter(str.strip, bare.split("\n"))])
            frame = pd.DataFrame([row for row in split_rows(bare, separator, path.name) if any(row)])
            return table_from_frame(frame.rename(columns=lambda place: f"column {place + 1}"), path.name)
    return read_table(path)


def read_node_labels(path: Path, labels: Sequence[int]) -> NodeLabels:
    """What a table says of each node, whose values in the atlas are `labels`."""
    table = read_label_table(path)
    if len(table.texts) == 1 and not any(named(table, pattern) for pattern in NAME_COLUMNS):
        table = read_table(path, TableOptions(header_row=0))  # a bare list, whose first name is no header
    elif not has_header(table) and not table.cells.iat[0, 0]:
        table = read_table(path, TableOptions(header_row=int(table.cells.index[0])))  # as pandas writes it
    if not (column := name_column(table)):
        raise InputError(
            f"{table.name}: no column holds the nodes' names. A table of labels needs the columns 'index' "
            "and 'name'."
        )
    names = _tidy(table.texts[column])
    rows, notes = _rows_of_labels(table, names, labels)
    if blank := [row for row in rows if not names[row]]:
        raise InputError(f"{table.place(column, blank[0])}: the name is missing. Fill it in.")
    own = tuple(names[row] for row in rows)
    return NodeLabels(own, node_networks(table, rows, own), (*table.notes, *notes))


def name_column(table: Table) -> str | None:
    """The column that is named for names, or else the one with the most text that differs from row to row."""
    worded = [one for one in table.texts if not holds_numbers(table, one) and one != named(table, NETWORK)]
    worded = [one for one in worded if any(map(is_word, table.texts[one]))]
    only_words = replace(table, cells=table.cells[worded])
    by_name = next(filter(None, (named(only_words, pattern) for pattern in NAME_COLUMNS)), None)
    return by_name or max(worded, key=lambda one: sum(map(len, set(table.texts[one]))), default=None)


def node_networks(table: Table, rows: Sequence[int], names: Sequence[str] | None) -> tuple[str, ...] | None:
    """Each node's network, from the table's column for it or else from the node's name."""
    if column := named(table, NETWORK):
        cells = columns.one_spelling(_tidy(table.texts[column]))
        if any(networks := tuple(network_in_words(cells[row]) for row in rows)):
            return networks
    return networks_in(names)


def lists_an_atlas(table: Table, n_nodes: int) -> bool:
    """Whether a file given as networks is a table of labels, and not a list of chosen nodes."""
    column, network = name_column(table), named(table, NETWORK)
    if column is None or (named(table, f"{NODE}|{LABEL}", True) and (network or len(table.cells) < n_nodes)):
        return False
    return bool(networks_in(table.texts[column]) or (network and named(table, "index", True)))


def _tidy(texts: Sequence[str]) -> list[str]:
    return [" ".join(text.split()) for text in texts]


def _rows_of_labels(table: Table, names: Sequence[str], labels: Sequence[int]) -> tuple[list[int], list[str]]:
    """The row of each label, from 0, and notes."""
    regions = list(range(bool(_BACKGROUND.fullmatch(names[0])), len(names)))
    numberings = {one: values(table, one)[regions] for one in _index_columns(table)}
    for column, numbers in numberings.items():
        if np.isin(labels, numbers).all():
            distinct, counts = np.unique(numbers[np.isin(numbers, labels)], return_counts=True)
            if counts.max() > 1:
                raise InputError(
                    f"{table.name}: label {distinct[counts.argmax()]:.0f} has several rows in '{column}'. "
                    "Keep one of them."
                )
            row_of = dict(zip(numbers.tolist(), regions, strict=True))
            spare = len(regions) - len(labels)
            # A LUT for many atlases has gaps. One that only counts on is that of a larger atlas.
            if spare and max(labels) == len(labels) and np.nanmax(numbers) == len(regions):
                break
            note = f"{table.name}: the atlas lacks {spare:,} of the labels that it lists."
            return [row_of[label] for label in labels], [note] if spare else []
    counts_rows = not numberings or any((np.diff(numbers) == 1).all() for numbers in numberings.values())
    if len(regions) == len(labels) and counts_rows:
        return regions, [
            f"{table.name}: it does not give the atlas's label values but has a row for each node, so its "
            f"rows were taken in order, with '{names[regions[0]]}' as node 1."
        ]
    lacking = [str(one) for one in labels if one not in next(iter(numberings.values()), labels)]
    absent = f", with no row for label {listed(lacking, quote=False)}" if lacking else ""
    raise InputError(
        f"{table.name}: it lists {counted(len(regions), 'region')} and the atlas has {len(labels):,}"
        f"{absent}. Give the table that came with this atlas, with a row for each of its nodes."
    )


def _index_columns(table: Table) -> list[str]:
    """Those that could hold the labels. With no header: the first, and the last if it is no colour."""
    if by_name := [column for pattern in _INDEX_COLUMNS if (column := named(table, pattern, True))]:
        return by_name
    numeric = [column for column in table.texts if holds_numbers(table, column)]
    numeric = [column for column in numeric if not has_header(table) or column != named(table, NETWORK)]
    return numeric if len(numeric) < 3 else numeric[:1]


def _from_xml(path: Path) -> Table:
    try:
        root = ElementTree.parse(path).getroot()
        # In FSL's probabilistic atlases the index counts volumes from 0, and the label is one more.
        shift = root.findtext("header/type", "").strip().lower().startswith("prob")
        rows = [
            (int(one.findtext("index") or one.attrib["index"]) + shift, one.findtext("name") or one.text)
            for one in root.iter("label")
        ]
    except (ElementTree.ParseError, LookupError, ValueError):
        rows = []
    if not rows:
        raise InputError(
            f"{path.name}: this is not a list of labels in AAL's or FSL's XML, or it is damaged. Copy it "
            "again, or give a table with the columns 'index' and 'name'."
        )
    return table_from_frame(pd.DataFrame(rows, columns=["index", "name"]), path.name)
