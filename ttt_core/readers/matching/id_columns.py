"""Which column of a table holds the participants' IDs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ttt_core.base.errors import InputError
from ttt_core.base.wording import listed
from ttt_core.readers.tables.ids import IdIndex, id_key, id_order, is_id_name, number_key
from ttt_core.readers.tables.spelling import is_number, is_word
from ttt_core.readers.tables.table import Table

_COUNTER_NAME = re.compile(
    r"column \d+|unnamed: ?\d+(\.\d+)?|\.\.\.\d+|x(\.\d+)?|index|level_0"
    r"|row( ?(number|names?|no\.?))?|#|n[or]\.?",
    re.IGNORECASE,
)
FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")


@dataclass(frozen=True)
class _Candidate:
    column: str
    index: IdIndex
    places: dict[str, list[int]]
    n_matched: int
    evidence: tuple[bool, bool]
    """Whether its matches have letters, which rules out chance; and whether it is named as IDs are."""


def is_row_counter(table: Table, column: str) -> bool:
    """Whether a column is an index that pandas, R or a typist added."""
    texts = [text for text in table.texts[column] if text] if _COUNTER_NAME.fullmatch(column) else []
    if len(texts) < 3 or not all(map(str.isdecimal, texts)):
        return False
    return len(set(texts)) == len(texts) and max(map(float, texts)) <= 2 * len(texts)


def named_id_column(table: Table) -> str | None:
    """The first column that is named as IDs are and has a different value in every row."""
    for column, texts in table.texts.items():
        if is_id_name(column) and all(texts) and len(set(texts)) == len(texts):
            return column
    return None


def find_id_column(table: Table, ids: Sequence[str], column: str | None) -> tuple[str, IdIndex] | None:
    """The column that matches `ids`, or `column` if that does, with the index that matches it."""
    columns = [column] if column else [name for name in table.texts if _may_hold_ids(table, name)]
    by_key, by_number = IdIndex(ids), IdIndex(ids, number_key)
    ids_are_bare = _are_bare_numbers(ids, chosen=bool(column))
    candidates: list[_Candidate] = []
    for name in sorted(columns, key=lambda name: not is_id_name(name)):
        all_matched = any(c.n_matched == len(ids) for c in candidates)
        if all_matched and not is_id_name(name) and _is_numeric(table, name):
            continue  # it could not win, and there may be a thousand of them
        candidate = _candidate(table, name, by_key, chosen=bool(column))
        # `NYU_0050952` may be 50952, but `A01` is not `B01`.
        if not candidate and ids_are_bare != _are_bare_numbers(table.texts[name], chosen=bool(column)):
            candidate = _candidate(table, name, by_number, chosen=bool(column))
        if candidate:
            candidates.append(candidate)
    if not candidates:
        return None
    best = _best(table, candidates)
    if not any(map(is_word, best.places)):
        # A record number matches sub-001 onwards by luck, where the true IDs are spelled P001.
        for name in filter(is_id_name, columns):
            _refuse_rival(table, best, _candidate(table, name, by_number, chosen=False))
    return best.column, best.index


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
    has_fractions = sum(FRACTION.fullmatch(text) is not None for text in sample) > len(sample) / 2
    return not has_fractions and not is_row_counter(table, column)


def _is_numeric(table: Table, column: str) -> bool:
    return not any(map(is_word, table.texts[column][:20]))


def _are_bare_numbers(texts: Sequence[str], chosen: bool) -> bool:
    """Low numbers count only in a column that the user chose, because any numbering starts with them."""
    keys = [id_key(text) for text in set(texts) if text]
    bare = [key for key in keys if key.isdecimal()]
    return len(bare) > 0.9 * len(keys) and (chosen or min(map(len, bare)) >= 3)


def _candidate(table: Table, column: str, index: IdIndex, chosen: bool) -> _Candidate | None:
    texts = [text for text in table.texts[column] if text]
    places = index.match(texts)
    n_matched = len({found[0] for found in places.values()})
    has_letters = index.key is id_key and sum(not is_number(text) for text in places) > len(places) / 2
    is_named = is_id_name(column)
    # Ages and scores also equal low IDs now and then, but they do not come first and cover the list.
    is_first = column == next((name for name in table.texts if not is_row_counter(table, name)), None)
    covers = is_first and n_matched >= 0.9 * min(len(index.ids), len(texts))
    is_long = all(len(id_key(text)) >= 4 for text in places) and n_matched >= len(set(texts)) / 10
    if n_matched and (chosen or has_letters or is_named or covers or is_long):
        return _Candidate(column, index, places, n_matched, (has_letters, is_named))
    return None


def _best(table: Table, candidates: list[_Candidate]) -> _Candidate:
    most = max(candidate.n_matched for candidate in candidates)
    strong = [c for c in candidates if c.n_matched >= most / 2 or c.evidence == (True, True)]
    best = max(strong, key=lambda c: (c.evidence, c.n_matched))
    for other in strong:
        if other.evidence == best.evidence:
            _refuse_rival(table, best, other)
    fuller = [other for other in strong if _agreement(table, best, other) == {True}]
    return max(fuller, key=lambda c: (c.n_matched, c.evidence[1], c.evidence[0]))


def _agreement(table: Table, one: _Candidate, other: _Candidate) -> set[bool]:
    """For each row that both columns match: whether they match it to the same connectome."""
    pairs = zip(table.texts[one.column], table.texts[other.column], strict=True)
    return {one.places[a] == other.places[b] for a, b in pairs if a in one.places and b in other.places}


def _refuse_rival(table: Table, best: _Candidate, other: _Candidate | None) -> None:
    is_rival = other and other.column != best.column and other.n_matched >= best.n_matched / 2
    if other and is_rival and False in _agreement(table, best, other):
        raise InputError(
            f"{table.name}: columns '{best.column}' and '{other.column}' both match the connectomes' "
            "IDs, but they pair the rows with different people. Choose the ID column."
        )
