"""The values of the columns that an analysis uses, with notes on what was recoded."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_TESTS, check_limit
from ttt_core.base.questions import Question, ask
from ttt_core.base.wording import counted, listed
from ttt_core.readers.matching.joined_column import JoinedColumn, is_numeric
from ttt_core.readers.matching.joining import Joined
from ttt_core.readers.matching.roles import Roles
from ttt_core.readers.tables.columns import Numbers, no_codes, raise_problems

Codes = dict[str, Counter[str]]
"""For each column, how many cells each missing-value code accounts for."""


@dataclass(frozen=True, eq=False)
class Values:
    scores: pd.DataFrame
    covariates: pd.DataFrame
    folds: pd.Series | None
    notes: list[str]


def lacking_values(roles: Roles, places: Sequence[int], codes: Codes) -> dict[int, str]:
    """The reason for each participant who lacks a covariate, a group or a fold. Codes go into `codes`."""
    needed = [("covariate", column) for column in roles.covariates]
    needed += [(role, column) for role, column in (("group", roles.groups), ("fold", roles.folds)) if column]
    lacking = defaultdict(list)
    for role, column in needed:
        texts, codes[column.name] = column.levels(places)
        absent = [not text for text in texts]
        if role == "covariate" and column.name not in roles.categories:
            read = column.numbers(places)
            codes[column.name] = Counter(read.codes)
            # An unreadable cell is not a missing one. It is refused later, if its owner stays.
            absent = (np.isnan(read.values) & ~read.unreadable).tolist()
        for place in np.compress(absent, places).tolist():
            lacking[place].append(f"{role} {column.name}")
    return {place: "missing " + ", ".join(names) for place, names in lacking.items()}


def read_values(joined: Joined, roles: Roles, places: Sequence[int], index: pd.Index, codes: Codes) -> Values:
    notes: list[str] = []
    if roles.tests is None:
        tests = _default_tests(joined, roles, places, notes)
    else:
        tests = {column.name: column.numbers(places) for column in roles.tests}
    check_limit(joined.source, len(tests), MAX_TESTS, "tests", "Choose fewer tests.")
    # Whoever had a code in a covariate is gone, and among those who remain no other value may become one.
    numeric = {
        c.name: c.numbers(places, no_codes) for c in roles.covariates if c.name not in roles.categories
    }
    for read in tests.values():
        raise_problems(read.problems)
    for read in numeric.values():
        raise_problems([f"{problem} If it holds categories, mark it so." for problem in read.problems])
    ask(_questions(joined, tests | numeric, places))
    covariates = {
        column.name: numeric[column.name].values
        if column.name in numeric
        else _category(column, places, notes)
        for column in roles.covariates
    }
    notes += _code_notes(codes | {name: Counter(read.codes) for name, read in tests.items()})
    notes += _true_value_notes(joined, tests | numeric)
    folds = roles.folds and pd.Series(roles.folds.texts(places), index, name=roles.folds.name, dtype="str")
    scores = pd.DataFrame({name: read.values for name, read in tests.items()}, index=index)
    return Values(scores, pd.DataFrame(covariates, index=index), folds, notes)


def read_subgroups(columns: Sequence[JoinedColumn], places: Sequence[int], index: pd.Index) -> pd.DataFrame:
    levels = {column.name: _levels(column, places, "subgroup", "Leave it out.") for column in columns}
    return pd.DataFrame(levels, index, dtype="str")


def _default_tests(
    joined: Joined, roles: Roles, places: Sequence[int], notes: list[str]
) -> dict[str, Numbers]:
    taken = {*roles.covariates, *roles.subgroups, roles.groups, roles.folds}
    tests = {}
    passed_over = defaultdict(list)
    for name, column in joined.columns.items():
        if column in taken or column.is_among(roles.filters):
            continue
        if column.is_bookkeeping:
            passed_over["IDs, dates or row numbers"].append(name)
        elif column.is_form_mark:
            passed_over["events, form states or checkboxes"].append(name)
        elif column.is_categorical or name in roles.categories:
            passed_over["categories"].append(name)
        elif is_numeric(read := column.numbers(places)):
            tests[name] = read
        else:
            passed_over["text" if read.n_words else "no values for these participants"].append(name)
    notes += [f"Not taken as tests ({why}): {listed(names, 30)}." for why, names in passed_over.items()]
    if not tests:
        raise InputError(
            f"{joined.source}: no column of numbers is left to use as a test. {' '.join(notes)} Check the "
            "header row, or add a table of scores."
        )
    return tests


def _category(column: JoinedColumn, places: Sequence[int], notes: list[str]) -> list[str]:
    texts = _levels(column, places, "covariate", "Write it as plain numbers, or leave it out.")
    names = sorted(set(texts))
    notes.append(
        f"The covariate '{column.name}' has {counted(len(names), 'category', 'categories')}: {listed(names)}."
    )
    return texts


def _levels(column: JoinedColumn, places: Sequence[int], role: str, remedy: str) -> list[str]:
    texts = column.texts(places)
    if len(names := sorted(set(texts) - {""})) > max(len(texts) / 2, 10):
        raise InputError(
            f"{column.sources[0][0].table.name}: the {role} '{column.name}' has {len(names):,} different "
            f"values, such as {listed(names[:2])}, among {len(texts):,} participants. That is too many for "
            f"categories. {remedy}"
        )
    return texts


def _code_notes(codes: Codes) -> list[str]:
    by_code: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for column, counts in codes.items():
        for code, count in counts.items():
            by_code[code][column] = count
    return [
        f"Read {code} as missing in {counted(sum(counts.values()), 'cell')}: {_per_column(counts)}."
        for code, counts in sorted(by_code.items())
    ]


def _questions(joined: Joined, columns: Mapping[str, Numbers], places: Sequence[int]) -> list[Question]:
    """A table's decimal mark is asked once, however many of its columns need it."""
    by_answer: dict[object, Question] = {}
    for name, read in columns.items():
        for question in joined.columns[name].questions(places, read):
            answers = frozenset((answer.option, answer.value) for answer in question.answers)
            by_answer.setdefault((question.tables, answers), question)
    return list(by_answer.values())


def _true_value_notes(joined: Joined, columns: Mapping[str, Numbers]) -> list[str]:
    return [
        f"'{name}' holds {value:g} in {counted(count, 'cell')}, which was stated to be a true value."
        for name, read in columns.items()
        for value in joined.columns[name].true_values
        if (count := int((read.values == value).sum()))
    ]


def _per_column(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{column} ({count:,})" for column, count in counts.items())
