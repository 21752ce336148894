"""The columns that an analysis uses as tests, covariates, groups and folds."""

from dataclasses import dataclass

from ttt_core.base.errors import InputError
from ttt_core.base.names import fold
from ttt_core.base.wording import listed
from ttt_core.data.choices import Choices
from ttt_core.readers.matching.joined_column import JoinedColumn, is_numeric
from ttt_core.readers.matching.joining import Joined


@dataclass(frozen=True)
class Roles:
    tests: tuple[JoinedColumn, ...] | None
    covariates: tuple[JoinedColumn, ...]
    categories: frozenset[str]
    groups: JoinedColumn | None
    folds: JoinedColumn | None
    filters: frozenset[str]


def find_roles(joined: Joined, choices: Choices) -> Roles:
    covariates = tuple(dict.fromkeys(map(joined.column, choices.covariates)))
    tests = None if choices.tests is None else tuple(dict.fromkeys(map(joined.column, choices.tests)))
    if tests == ():
        raise InputError("No test is selected. Choose at least one.")
    if both := [column.name for column in tests or () if column in covariates]:
        raise InputError(
            f"{joined.source}: {listed(both)} cannot be both a test and a covariate, because nothing would "
            "be left to predict. Give each column one role."
        )
    categories = {joined.column(name).name for name in choices.categories}
    everyone = list(joined.participants)
    for column in covariates:
        read = column.numbers(everyone)
        if column.is_categorical or (read.n_words and not is_numeric(read)):
            categories.add(column.name)
    return Roles(
        tests=tests,
        covariates=covariates,
        categories=frozenset(categories),
        groups=joined.column(choices.groups) if choices.groups else None,
        folds=joined.column(choices.fold_column) if choices.fold_column else None,
        filters=frozenset(fold(name) for name, _ in choices.where),
    )
