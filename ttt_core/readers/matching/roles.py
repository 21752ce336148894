"""The columns that an analysis uses as tests, covariates, groups and folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ttt_core.base.errors import InputError
from ttt_core.base.names import fold
from ttt_core.base.questions import Answer, Question, ask
from ttt_core.base.wording import listed
from ttt_core.data.choices import Choices
from ttt_core.readers.matching.column_names import ends_in_id, names_category, names_covariate
from ttt_core.readers.matching.joined_column import JoinedColumn, is_numeric
from ttt_core.readers.matching.joining import Joined
from ttt_core.readers.tables.columns import Numbers

_MOST_CODES = 30
"""More whole numbers than this may well be amounts, unless the column is named as an ID or a code."""


@dataclass(frozen=True)
class Roles:
    tests: tuple[JoinedColumn, ...] | None
    covariates: tuple[JoinedColumn, ...]
    categories: frozenset[str]
    groups: JoinedColumn | None
    """The column that was chosen. Default groups leave nobody out, so they need no role."""
    folds: JoinedColumn | None
    subgroups: tuple[JoinedColumn, ...]
    filters: frozenset[str]
    """The columns that are no tests by default, because they pick rows."""


def find_roles(joined: Joined, choices: Choices) -> Roles:
    if choices.new_sites:
        choices = _holding_out(joined, choices, choices.new_sites)
    covariates = tuple(dict.fromkeys(map(joined.column, choices.covariates)))
    tests = None if choices.tests is None else tuple(dict.fromkeys(map(joined.column, choices.tests)))
    if tests == ():
        raise InputError("No test is selected. Choose at least one.")
    if both := [column.name for column in tests or () if column in covariates]:
        raise InputError(
            f"{joined.source}: {listed(both)} cannot be both a test and a covariate, because nothing would "
            "be left to predict. Give each column one role."
        )
    return Roles(
        tests=tests,
        covariates=covariates,
        categories=_categories(joined, covariates, choices),
        groups=joined.column(choices.group_column) if choices.group_column else None,
        folds=joined.column(choices.fold_column) if choices.fold_column else None,
        subgroups=tuple(dict.fromkeys(map(joined.column, choices.subgroups))),
        # A score stays a test under a rule such as FIQ>70, but head motion does not become one.
        filters=frozenset(
            fold(rule.column) for rule in choices.where if not rule.is_numeric or names_covariate(rule.column)
        ),
    )


def _holding_out(joined: Joined, choices: Choices, site: str) -> Choices:
    """The site is removed too, or a handful of differences between sites would pass for a prediction."""
    if choices.fold_column and joined.column(choices.fold_column) != joined.column(site):
        raise InputError(
            f"The folds can come from '{choices.fold_column}' or from '{site}', but not from both."
        )
    covariates, categories = (*choices.covariates, site), (*choices.categories, site)
    return replace(choices, fold_column=site, covariates=covariates, categories=categories)


def looks_coded(column: JoinedColumn, read: Numbers) -> bool | None:
    """Whether a column's numbers stand for categories, as those of a site do. None if it cannot be told."""
    if not names_category(column.own_name):
        return False
    values = read.values[np.isfinite(read.values)]
    levels = np.unique(values)
    if len(levels) > max(len(values) / 2, 2):
        return False
    if (levels % 1).any():  # such as scanners of 1.5, 3 and 7 tesla
        return len(levels) <= 10
    return len(levels) <= _MOST_CODES or ends_in_id(column.own_name) or None


def _categories(joined: Joined, covariates: Sequence[JoinedColumn], choices: Choices) -> frozenset[str]:
    categories, quantities = (
        {joined.column(name).name for name in names} for names in (choices.categories, choices.quantities)
    )
    if both := sorted(categories & quantities):
        raise InputError(f"{listed(both)} cannot be both a category and a quantity. Choose one.")
    unclear = []
    for column in covariates:
        read = column.numbers(list(joined.participants))
        is_coded = column.name not in categories | quantities and looks_coded(column, read)
        if is_coded or column.is_categorical or (read.n_words and not is_numeric(read)):
            categories.add(column.name)
        elif is_coded is None:
            unclear.append(column.name)
    ask(
        Question(
            f"The covariate '{name}' is named as a category, but holds over {_MOST_CODES} different numbers. "
            "Are they codes, or amounts?",
            (
                Answer("They are codes", "categories", (name,)),
                Answer("They are amounts", "quantities", (name,)),
            ),
        )
        for name in unclear
    )
    return frozenset(categories)
