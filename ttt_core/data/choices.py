"""What a user chooses about a study's rows, columns and runs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ttt_core.base.errors import InputError

NO_GROUPS = "none"
OPERATORS = ("=", "!=", "<", "<=", ">", ">=")


@dataclass(frozen=True)
class Rule:
    """Which rows to keep. After `=` and `!=`, `A,B` is two values unless the column holds that very text."""

    column: str
    operator: str
    value: str

    def __post_init__(self) -> None:
        if self.operator not in OPERATORS:
            raise InputError(f"The filter '{self}' must compare with one of {', '.join(OPERATORS)}.")

    def __str__(self) -> str:
        return f"{self.column}{self.operator}{self.value}"

    @property
    def is_numeric(self) -> bool:
        return self.operator not in ("=", "!=")


@dataclass(frozen=True)
class Choices:
    """Which rows, columns and runs of a study make a cohort."""

    id_column: str | None = None
    """None takes the column that matches the connectomes' IDs."""
    match_by_order: bool = False
    where: tuple[Rule, ...] = ()
    """A row must meet every rule, except that the `=` rules of one column are alternatives."""
    exclude: tuple[str, ...] = ()
    """The IDs of participants to leave out."""
    tests: tuple[str, ...] | None = None
    """None takes every numeric column that has no other role."""
    covariates: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    """Covariates whose numbers are codes for categories."""
    quantities: tuple[str, ...] = ()
    """Covariates whose numbers are amounts, although they are named as sites or other categories are."""
    groups: str | None = None
    """None takes the family and person columns, if there are any. `NO_GROUPS` takes none."""
    fold_column: str | None = None
    runs: tuple[str, ...] | None = None
    """None takes all, or those of the rows' session."""
    subgroups: tuple[str, ...] = ()
    """Categories to describe results by. They change no model, and leave nobody out."""
    new_sites: str | None = None
    """The column of sites, each of which is held out in turn: it is the fold, the group and a category."""

    def __post_init__(self) -> None:
        """Python's callers may give one name for a list of them, and filters as text or as a dictionary."""
        for name in "exclude", "tests", "covariates", "categories", "quantities", "runs", "subgroups":
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, _texts(given))
        where: Any = [self.where] if isinstance(self.where, str | Rule) else self.where
        if isinstance(where, Mapping):
            where = [(column, value) for column, values in where.items() for value in _texts(values)]
        object.__setattr__(self, "where", tuple(dict.fromkeys(map(_rule, where))))
        if self.groups and self.groups.strip().casefold() == NO_GROUPS:
            object.__setattr__(self, "groups", NO_GROUPS)

    @property
    def group_column(self) -> str | None:
        """The column that was chosen for the groups, if one was."""
        return None if self.groups == NO_GROUPS else self.groups


@dataclass(frozen=True)
class Measure:
    """What a user has said about a test, beyond its scores.

    Parameters
    ----------
    label : str, optional
        The name that results show, in place of the column's.
    direction : {1, -1}
        −1 where a higher score is worse.
    minutes : float, optional
        How long the test takes to give.
    reliability : float, optional
        Above 0, and at most 1.
    instrument : str, optional
        Tests that name the same instrument come from one sitting, whose minutes count once.
    """

    label: str | None = None
    direction: int = 1
    minutes: float | None = None
    reliability: float | None = None
    instrument: str | None = None

    def __post_init__(self) -> None:
        if self.direction not in (1, -1):
            raise InputError(f"'direction' must be 1, or -1 where higher is worse, but is {self.direction}.")
        if self.minutes is not None and not 0 < self.minutes < np.inf:
            raise InputError(f"'minutes' must be above 0, but is {self.minutes}.")
        if self.reliability is not None and not 0 < self.reliability <= 1:
            raise InputError(f"'reliability' must be above 0 and at most 1, but is {self.reliability}.")
        object.__setattr__(self, "direction", int(self.direction))


def _texts(given: Any) -> tuple[str, ...]:
    return tuple(map(str, given)) if np.iterable(given) and not isinstance(given, str) else (str(given),)


def _rule(given: Rule | str | Sequence[Any]) -> Rule:
    """From `age<30`, ("age", "<", 30) or ("site", "A"). Only the first `=` can be an operator's."""
    if isinstance(given, Rule):
        return given
    if not isinstance(given, str):
        column, *operator, value = map(str, given)
        return Rule(column, "".join(operator) or "=", value)
    if not (parts := re.fullmatch(r"([^=]*?)([<>!]?=)(.*)|(.*)([<>])(.*)", given, re.DOTALL)):
        raise InputError(
            f"The filter '{given}' must be written COLUMN=VALUE, or with !=, <, <=, > or >=. In a command, "
            "put it in quotation marks."
        )
    return Rule(*(part.strip() for part in parts.groups() if part is not None))
