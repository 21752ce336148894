"""What each column holds and the role that it probably has, for choosing columns on a page."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ttt_core.readers.matching.column_names import mentions_occasion, names_covariate, names_subgroup, words
from ttt_core.readers.matching.groups import default_groups
from ttt_core.readers.matching.joined_column import JoinedColumn, is_numeric
from ttt_core.readers.matching.joining import Joined
from ttt_core.readers.matching.roles import looks_coded
from ttt_core.readers.tables.ids import id_order
from ttt_core.readers.tables.spelling import is_date

Kind = Literal["numeric", "category", "text", "date", "empty"]
Role = Literal["test", "covariate", "subgroup", "group", "fold", "filter", "unused"]

_MOST_LEVELS = 50
_FOLD = re.compile(r"(cv )?folds?")
_ADMINISTRATIVE = re.compile(r".* (id|complete|version|type|status)")


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    kind: Kind
    role: Role
    """A suggestion, from the column's name and values."""
    n_values: int
    n_missing: int
    levels: tuple[str, ...]
    """Every different value, where there are at most 50."""
    codes: Mapping[str, int]
    """How many cells each missing-value code accounts for."""
    problems: tuple[str, ...]
    """A message for each cell that keeps a numeric column from being used."""
    label: str | None
    """The file's own description of the column."""
    looks_coded: bool
    """Whether its numbers seem to stand for categories, as those of a site do."""


def describe_joined(joined: Joined) -> tuple[ColumnInfo, ...]:
    """Every column but the IDs, over the participants who were matched."""
    places, groups = list(joined.participants), default_groups(joined)
    return tuple(_describe(column, places, column in groups) for column in joined.columns.values())


def _describe(column: JoinedColumn, places: Sequence[int], is_group: bool) -> ColumnInfo:
    read = column.numbers(places)
    texts, codes = column.levels(places)
    numeric = is_numeric(read) and not column.is_categorical
    if numeric:
        texts = np.compress(np.isfinite(read.values) | read.unreadable, np.array(texts, object)).tolist()
    counts = Counter(filter(None, texts))
    kind = "numeric" if numeric else _text_kind(counts, column.is_categorical)
    is_coded = numeric and bool(looks_coded(column, read))
    rows, own_name = column.sources[0]
    return ColumnInfo(
        name=column.name,
        kind=kind,
        role="group" if is_group else _role(column, kind, len(counts), is_coded),
        n_values=counts.total(),
        n_missing=len(places) - counts.total(),
        levels=tuple(sorted(counts, key=id_order)) if len(counts) <= _MOST_LEVELS else (),
        codes=dict(read.codes if numeric else codes),
        problems=read.problems if numeric else (),
        label=rows.table.labels.get(own_name),
        looks_coded=is_coded,
    )


def _text_kind(counts: Counter[str], is_categorical: bool) -> Kind:
    if not counts:
        return "empty"
    if is_categorical:
        return "category"
    if sum(map(is_date, counts)) > len(counts) / 2:
        return "date"
    return "category" if len(counts) <= min(_MOST_LEVELS, max(counts.total() / 2, 2)) else "text"


def _role(column: JoinedColumn, kind: Kind, n_distinct: int, is_coded: bool) -> Role:
    name = words(column.own_name)
    if column.is_bookkeeping or kind in ("empty", "date"):
        return "unused"
    if _FOLD.fullmatch(name):
        return "fold"
    if kind == "text" or n_distinct < 2:
        return "unused"
    if names_covariate(name):
        return "covariate"
    if names_subgroup(name) and (kind == "category" or n_distinct <= 10):
        return "subgroup"
    if mentions_occasion(name) and (kind == "category" or (n_distinct <= 5 and len(name.split()) <= 2)):
        return "filter"
    is_score = kind == "numeric" and not is_coded and not _ADMINISTRATIVE.fullmatch(name)
    return "test" if is_score and not column.is_form_mark else "unused"
