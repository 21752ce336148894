"""What a user chooses about a study's rows, columns and runs."""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class Measure:
    """What a user has said about a test, beyond its scores."""

    label: str | None = None
    direction: int = 1
    """−1 where a higher score is worse."""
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
