"""Who must stay in one fold: relatives, and the scans of one person."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from ttt_core.base.wording import counted, listed
from ttt_core.data.choices import NO_GROUPS
from ttt_core.readers.matching.joined_column import JoinedColumn
from ttt_core.readers.matching.joining import Joined
from ttt_core.readers.tables.ids import id_key
from ttt_core.readers.tables.spelling import MISSING_AMONG_NUMBERS

_NO_FAMILY = MISSING_AMONG_NUMBERS | {"no", "single", "singleton", "unrelated"}
_PLACEHOLDERS = frozenset({"0", "-1", "-9", "-99", "99", "999", "9999", "99999"})


@dataclass(frozen=True, eq=False)
class Grouping:
    """Its series are indexed by the participants' places among the connectomes."""

    groups: pd.Series | None
    people: pd.Series | None
    """Whose scan each one is, if anybody has several."""
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def default_groups(joined: Joined, tests: Iterable[str] = ()) -> list[JoinedColumn]:
    """The family and person columns in which a value repeats. The first one gives the groups their name."""
    tests, places = set(tests), list(joined.participants)
    found = [
        column
        for column in joined.columns.values()
        if column.identifies
        and column.name not in tests
        and _keys(column, places).dropna().duplicated().any()
    ]
    return sorted(found, key=lambda c: (c.identifies == "person", "fam" not in c.name.casefold(), c.name))


def find_groups(joined: Joined, chosen: str | None, tests: Iterable[str]) -> Grouping:
    """Everyone who was matched is grouped at once, so that any two subsets agree on the groups' names."""
    places, kin = list(joined.participants), default_groups(joined, tests)
    persons = [column for column in kin if column.identifies == "person"]
    people = _merged(joined, persons) if persons else None
    column = None if chosen in (None, NO_GROUPS) else joined.column(str(chosen))
    if kin and (chosen is None or column in kin):
        groups = _merged(joined, list(dict.fromkeys([column or kin[0], *kin])))
        note = (
            f"Those who share a value of {listed(one.name for one in kin)} stay in one fold, which makes "
            f"{counted(groups.nunique(), 'group')}."
        )
        return Grouping(groups, people, (note,), ())
    groups = None if column is None else pd.Series(column.texts(places), places, name=column.name)
    own_group = pd.Series(places, places) if groups is None else groups[groups != ""]
    split = [one.name for one in kin if own_group.groupby(_keys(one, places)).nunique().max() > 1]
    warning = (
        f"Those who share a value of {listed(split)} were not kept in one fold. Relatives, or one person's "
        "scans, then predict each other, so a finding may be false."
    )
    return Grouping(groups, people, (), (warning,) if split else ())


def across_sites(groups: pd.Series | None, site: JoinedColumn, places: Sequence[int]) -> dict[int, str]:
    """Those who must go if sites are held out: a group stays whole, at its first member's site."""
    if groups is None:
        return {}
    sites = pd.Series(site.texts(places), places)
    elsewhere = sites.index[sites != sites.groupby(groups).transform("first")]
    return dict.fromkeys(elsewhere.tolist(), f"shares a {groups.name} with someone of another {site.name}")


def linked(keys: Sequence[pd.Series]) -> pd.Series:
    """For each entry, the first position that a chain of shared keys joins it to. NaN joins nobody."""
    first = pd.Series(range(len(keys[0])), keys[0].index)
    while True:
        before = first
        for key in keys:
            first = first.groupby(key).transform("min").fillna(first).astype(int)
        if first.equals(before):
            return first


def _merged(joined: Joined, columns: Sequence[JoinedColumn]) -> pd.Series:
    """Groups that keep every column's values whole, each named by its first member's value or else ID."""
    places = list(joined.participants)
    keys = [_keys(column, places) for column in columns]
    names = pd.Series(columns[0].texts(places), places).where(keys[0].notna())
    names = names.fillna(pd.Series({place: f"({name})" for place, name in joined.participants.items()}))
    return pd.Series(names.to_numpy()[linked(keys)], places, name=columns[0].name, dtype="str")


def _keys(column: JoinedColumn, places: Sequence[int]) -> pd.Series:
    """One spelling for each family or person, and NaN for whoever has none."""
    keys = ["" if text.casefold() in _NO_FAMILY else text for text in column.texts(places)]
    sizes = Counter(filter(None, keys))
    largest = max((size for key, size in sizes.items() if key not in _PLACEHOLDERS), default=1)
    # Pedigree files write 0 for "no family", but 0 may also be the first family's number.
    blank = {"", *(key for key in _PLACEHOLDERS if sizes[key] > max(2 * largest, 6))}
    return pd.Series([None if key in blank else id_key(key) for key in keys], places, dtype=object)
