"""How a newer table differs from the one that it replaces, among the participants who have a connectome."""

from dataclasses import dataclass

from ttt_core.base.wording import counted, listed
from ttt_core.readers.matching.rows import TableRows

_SAME_SHARE = 0.9  # a newer file may also correct some cells
_FEWEST_CELLS = 5

Cells = dict[int, str]
"""A column's filled cells, by their participant's place among the connectomes."""


@dataclass(frozen=True)
class TableDifference:
    before: TableRows
    after: TableRows

    @property
    def renamed(self) -> dict[str, str]:
        """Old names to new ones, where a column that has gone has the values of just one that has come."""
        old, new = _columns(self.before), _columns(self.after)
        pairs = [
            (gone, come)
            for gone in old.keys() - new.keys()
            for come in new.keys() - old.keys()
            if _are_alike(old[gone], new[come])
        ]
        names = [name for pair in pairs for name in pair]
        return {gone: come for gone, come in sorted(pairs) if names.count(gone) == names.count(come) == 1}

    def sentences(self) -> list[str]:
        """They quote no score, because some participants may be set aside."""
        before, after = self.before, self.after
        old, new, renamed = _columns(before), _columns(after), self.renamed
        both = before.positions.keys() & after.positions.keys()
        kept = {name: (old[name], new[now]) for name in old if (now := renamed.get(name, name)) in new}
        emptied = [name for name, (was, now) in kept.items() if was and not now]
        columns = {
            "Columns gone": [name for name in old if name not in kept],
            "Columns emptied": emptied,
            "Columns with fewer values": [
                name for name, (was, now) in kept.items() if now and (was.keys() & both) - now.keys()
            ],
            "Columns with changed values": [
                name
                for name, (was, now) in kept.items()
                if any(now.get(at, was[at]) != was[at] for at in was)
            ],
            "New columns": [name for name in new if name not in old and name not in renamed.values()],
        }
        sentences = [
            f"It has rows for {counted(len(after.positions), 'participant')}, where the old one has "
            f"{len(before.positions):,}."
        ]
        for title, rows in ("Lost", before), ("Gained", after):
            if people := [_name(rows, place) for place in rows.positions if place not in both]:
                sentences.append(f"{title}: {counted(len(people), 'participant')} ({listed(people, 4)}).")
        sentences += [
            f"'{gone}' seems to be named '{come}' now, and keeps its role." for gone, come in renamed.items()
        ]
        return sentences + [f"{title}: {listed(names, 12)}." for title, names in columns.items() if names]


def _columns(rows: TableRows) -> dict[str, Cells]:
    return {
        column: {place: _plain(texts[at]) for place, at in rows.positions.items() if texts[at]}
        for column, texts in rows.table.texts.items()
        if column != rows.id_column
    }


def _plain(text: str) -> str:
    """A spreadsheet and a text file spell the same number differently."""
    try:
        return f"{float(text.replace(',', '.')):.6g}"
    except ValueError:
        return text.casefold()


def _are_alike(old: Cells, new: Cells) -> bool:
    shared = old.keys() & new.keys()
    same = [old[place] for place in shared if old[place] == new[place]]
    return len(same) >= max(_FEWEST_CELLS, _SAME_SHARE * len(shared)) and len(set(same)) > 1


def _name(rows: TableRows, place: int) -> str:
    position = rows.positions[place]
    return rows.table.texts[rows.id_column][position] if rows.id_column else f"connectome {place + 1}"
