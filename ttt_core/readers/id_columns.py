"""Which column of a table holds the participants' IDs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ttt_core.errors import InputError
from ttt_core.readers.ids import IdIndex, id_key, id_order, is_id_name, number_key
from ttt_core.readers.spelling import is_number
from ttt_core.readers.table import Table
from ttt_core.readers.wording import listed

_COUNTER_NAME = re.compile(
    r"column \d+|unnamed: ?\d+(\.\d+)?|\.\.\.\d+|x(\.\d+)?|index|level_0|row( ?(number|names?|no\.?))?|#|n[or]\.?",
    re.IGNORECASE,
)
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")


@dataclass(frozen=True)
class _Candidate:
    column: str
    places: dict[str, list[int]]
    n_matched: int
    evidence: tuple[bool, bool]
    """Whether it is spelled as the connectomes' IDs are, letters and all; and whether it is named as IDs are."""


def is_row_counter(table: Table, column: str) -> bool:
    """Whether a column is an index that pandas, R or a typist added."""
    texts = [text for text in table.texts[column] if text]
    if not _COUNTER_NAME.fullmatch(column) or not texts or not all(map(str.isdecimal, texts)):
        return False
    return len(set(texts)) == len(texts) and max(map(float, texts)) <= 2 * len(texts) and len(texts) > 2


def named_id_column(table: Table) -> str | None:
    """The first column that is named as IDs are and has a different value in every row."""
    for column, texts in table.texts.items():
        if is_id_name(column) and all(texts) and len(set(texts)) == len(texts):
            return column
    return None


def find_id_column(table: Table, ids: Sequence[str], column: str | None) -> tuple[str, IdIndex] | None:
    """The column that matches `ids`, or `column` if that does, with the index that matches it."""
    columns = [column] if column else [name for name in table.texts if _may_hold_ids(table, name)]
    for key in (id_key, number_key):
        index = IdIndex(ids, key)
        candidates = [
            candidate
            for name in columns
            if key is id_key or _may_match_by_number(table.texts[name], ids, chosen=bool(column))
            if (candidate := _candidate(table, name, index, chosen=bool(column)))
        ]
        if candidates:
            return _best(table, candidates), index
    return None


def no_match(table: Table, ids: Sequence[str], column: str | None) -> InputError:
    shown = column or next(filter(is_id_name, table.texts), next(iter(table.texts)))
    examples = listed([text for text in dict.fromkeys(table.texts[shown]) if text][:3]) or "nothing"
    cause = f"no ID in column '{column}' matches" if column else "no column matches"
    return InputError(
        f"{table.name}: {cause} the connectomes' IDs, such as {listed(sorted(ids, key=id_order)[:3])}. "
        f"Column '{shown}' holds {examples}. Choose the ID column, or spell the IDs alike in both."
    )


def _may_hold_ids(table: Table, column: str) -> bool:
    """Row numbers would match `sub-001` onwards, and so pair people by order without anyone's yes."""
    if is_id_name(column):
        return True
    sample = [text for text in table.texts[column][:50] if text]
    has_fractions = sum(_FRACTION.fullmatch(text) is not None for text in sample) > len(sample) / 2
    return not has_fractions and not is_row_counter(table, column)


def _may_match_by_number(texts: Sequence[str], ids: Sequence[str], chosen: bool) -> bool:
    """`NYU_0050952` may be 50952, but `A01` is not `B01`, and a low number proves nothing."""
    for side in (texts, ids):
        bare = [key for key in map(id_key, set(side)) if key.isdecimal()]
        if len(bare) > 0.9 * len(set(side) - {""}) and (chosen or min(map(len, bare)) >= 3):
            return True
    return False


def _candidate(table: Table, column: str, index: IdIndex, chosen: bool) -> _Candidate | None:
    texts = [text for text in table.texts[column] if text]
    places = index.match(texts)
    n_matched = len({found[0] for found in places.values()})
    has_letters = sum(not is_number(text) for text in places) > len(places) / 2
    is_named = is_id_name(column)
    # Ages and scores also equal low IDs now and then, but they do not cover the list.
    covers = n_matched >= 0.9 * min(len(index.ids), len(texts))
    is_long = all(len(id_key(text)) >= 4 for text in places) and n_matched >= len(set(texts)) / 10
    if n_matched and (chosen or has_letters or is_named or covers or is_long):
        return _Candidate(column, places, n_matched, (has_letters, is_named))
    return None


def _best(table: Table, candidates: list[_Candidate]) -> str:
    most = max(candidate.n_matched for candidate in candidates)
    strong = [c for c in candidates if c.n_matched >= most / 2 or c.evidence == (True, True)]
    best = max(strong, key=lambda c: (c.evidence, c.n_matched))
    agreeing = []
    for other in strong:
        pairs = zip(table.texts[best.column], table.texts[other.column], strict=True)
        if all(best.places[a] == other.places[b] for a, b in pairs if a in best.places and b in other.places):
            agreeing.append(other)
        elif other.evidence == best.evidence and other.n_matched >= 0.9 * best.n_matched:
            raise InputError(
                f"{table.name}: columns '{best.column}' and '{other.column}' both match the connectomes' IDs, "
                "but they pair the rows with different people. Choose the ID column."
            )
    fuller = [c for c in agreeing if c is best or _overlap(table, best, c)]
    return max(fuller, key=lambda c: (c.n_matched, c.evidence[1], c.evidence[0])).column


def _overlap(table: Table, one: _Candidate, other: _Candidate) -> bool:
    pairs = zip(table.texts[one.column], table.texts[other.column], strict=True)
    return any(a in one.places and b in other.places for a, b in pairs)
