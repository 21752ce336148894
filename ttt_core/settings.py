"""The settings that a result depends on. The defaults are the paper's."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, get_args

from ttt_core.errors import InputError

METHOD_VERSION = 1
"""Part of every cache key. Raise it with any change that moves a number."""

EdgeScaling = Literal["fold", "cohort"]

RANGES: dict[str, tuple[float, float]] = {
    "repeats": (1, 1_000),
    "folds": (2, 1_000),
    "permutations": (0, 100_000),
    "seed": (0, 2**32 - 1),
    "sigma": (1e-4, 100.0),
    # Below this, a smaller ridge would magnify the rounding of the single-precision Gram matrices.
    "ridge": (1e-2, 1e6),
}


@dataclass(frozen=True)
class Settings:
    repeats: int = 100
    folds: int = 10
    permutations: int = 1_000
    seed: int = 0
    sigma: float = 0.2
    ridge: float = 1.0
    edge_scaling: EdgeScaling = "fold"

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            value, whole = getattr(self, name), isinstance(low, int)
            if not isinstance(value, Integral if whole else Real) or not low <= float(value) <= high:
                kind = "a whole number" if whole else "a number"
                raise InputError(f"'{name}' must be {kind} from {low:,} to {high:,}, but is {value!r}.")
            # 1 and 1.0, and NumPy's numbers, must all give one cache key.
            object.__setattr__(self, name, type(low)(float(value)))
        if self.edge_scaling not in get_args(EdgeScaling):
            raise InputError(f"'edge_scaling' must be 'fold' or 'cohort', but is {self.edge_scaling!r}.")

    def permutations_in(self, repeat: int) -> int:
        """How many permutations use this repeat's folds: permutation b uses those of b mod repeats."""
        return len(range(repeat, self.permutations, self.repeats))
