"""The settings that a result depends on. The defaults are the paper's, but for curved covariates."""

from dataclasses import dataclass
from itertools import product
from numbers import Integral, Real
from typing import Literal, get_args

from ttt_core.base.errors import InputError

METHOD_VERSION = 2
"""Part of every cache key. Raise it with any change that moves a number."""

EdgeScaling = Literal["fold", "cohort"]
Kernel = Literal["gaussian", "linear"]
CovariateShape = Literal["curved", "linear"]

WORDS = {
    "edge_scaling": get_args(EdgeScaling),
    "kernel": get_args(Kernel),
    "covariate_shape": get_args(CovariateShape),
}
"""What each setting that is a word may be."""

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
    """How an analysis fits and cross-validates its models.

    Parameters
    ----------
    repeats, folds : int
        How often the participants are split afresh, and into how many parts.
    permutations : int
        Shuffles of each score for the test against chance. With 0 there are no p values.
    seed : int
        The same seed gives the same splits and shuffles.
    sigma, ridge : float
        The Gaussian kernel's scale σ, and the ridge penalty λ.
    edge_scaling : {"fold", "cohort"}
        Whether edges are divided by their SD in each fold's training rows, or once in everyone (quicker).
    tune : bool
        Choose σ and λ from their grids inside each training fold. Each score gets its own choice, so a sum of
        tests' predictions is then no longer what a model of their summed scores would predict.
    kernel : {"gaussian", "linear"}
        `exp(−σ · ‖a − b‖² / p)` or `a · b / p`, for two participants' p edges. The linear kernel has no σ.
    covariate_shape : {"curved", "linear"}
        Whether a numeric covariate is removed as a natural cubic spline, or as the paper's straight line.
    """

    repeats: int = 100
    folds: int = 10
    permutations: int = 1_000
    seed: int = 0
    sigma: float = 0.2
    ridge: float = 1.0
    edge_scaling: EdgeScaling = "fold"
    tune: bool = False
    kernel: Kernel = "gaussian"
    covariate_shape: CovariateShape = "curved"

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            value, whole = getattr(self, name), isinstance(low, int)
            if not isinstance(value, Integral if whole else Real) or not low <= float(value) <= high:
                kind = "a whole number" if whole else "a number"
                raise InputError(f"'{name}' must be {kind} from {low:,} to {high:,}, but is {value!r}.")
            # 1 and 1.0, and NumPy's numbers, must all give one cache key.
            object.__setattr__(self, name, type(low)(float(value)))
        for name, words in WORDS.items():
            if (value := getattr(self, name)) not in words:
                raise InputError(f"'{name}' must be {' or '.join(map(repr, words))}, but is {value!r}.")
        if self.tune not in (True, False):
            raise InputError(f"'tune' must be True or False, but is {self.tune!r}.")
        object.__setattr__(self, "tune", bool(self.tune))

    @property
    def sigma_grid(self) -> tuple[float, ...]:
        """What tuning chooses from, and the control of σ and λ tries; like `ridge_grid`."""
        return self._around("sigma", (0.25, 1, 4) if self.kernel == "gaussian" else (1,))

    @property
    def ridge_grid(self) -> tuple[float, ...]:
        return self._around("ridge", (0.1, 0.3, 1, 3, 10))

    @property
    def grid(self) -> list[tuple[float, float]]:
        """Every (σ, λ) of the two grids, with λ changing fastest."""
        return list(product(self.sigma_grid, self.ridge_grid))

    def _around(self, name: str, factors: tuple[float, ...]) -> tuple[float, ...]:
        low, high = RANGES[name]
        return tuple(sorted({min(max(getattr(self, name) * factor, low), high) for factor in factors}))

    def permutations_in(self, repeat: int) -> int:
        """How many permutations use this repeat's folds: permutation b uses those of b mod repeats."""
        return len(range(repeat, self.permutations, self.repeats))


AS_PUBLISHED = Settings(covariate_shape="linear")
"""The settings of Samardzija et al. 2026."""
