"""What a user chooses about a study's rows, columns and runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ttt_core.base.errors import InputError


@dataclass(frozen=True)
class Choices:
    """Which rows, columns and runs of a study make a cohort."""

    id_column: str | None = None
    """None takes the column that matches the connectomes' IDs."""
    match_by_order: bool = False
    where: tuple[tuple[str, str], ...] = ()
    """(column, value) pairs. Values of one column are alternatives; every column must match."""
    tests: tuple[str, ...] | None = None
    """None takes every numeric column that has no other role."""
    covariates: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    """Covariates whose numbers are codes for categories."""
    groups: str | None = None
    fold_column: str | None = None
    runs: tuple[str, ...] | None = None
    """None takes all."""

    def __post_init__(self) -> None:
        """Python's callers may give one name for a list of them, and filters as text or as a dictionary."""
        for name in "tests", "covariates", "categories", "runs":
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, _texts(given))
        if isinstance(self.where, Mapping):
            where = [
                (str(column), value) for column, values in self.where.items() for value in _texts(values)
            ]
        else:
            where = [_condition(one) for one in ([self.where] if isinstance(self.where, str) else self.where)]
        object.__setattr__(self, "where", tuple(where))

    def filter_text(self, most_values: float = np.inf) -> str:
        """`visit = baseline and site = A or B`. A column with more values than `most_values` shows none."""
        values: dict[str, list[str]] = {}
        for column, value in self.where:
            values.setdefault(column, []).append(value)
        return " and ".join(
            f"{column} = {' or '.join(own)}" if len(own) <= most_values else column
            for column, own in values.items()
        )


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
    """

    label: str | None = None
    direction: int = 1
    minutes: float | None = None
    reliability: float | None = None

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


def _condition(given: str | tuple[str, Any]) -> tuple[str, str]:
    if not isinstance(given, str):
        return str(given[0]), str(given[1])
    column, equals, value = given.partition("=")
    if not equals:
        raise InputError(f"The filter '{given}' must be written COLUMN=VALUE.")
    return column.strip(), value.strip()
