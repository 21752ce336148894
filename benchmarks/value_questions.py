"""How often simulated scores with no code or slip in them raise a question.

python -m benchmarks.value_questions
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.readers.tables.missing_codes import doubtful_values

SCORES: dict[str, Callable[[np.random.Generator, int], NDArray[Any]]] = {
    "IQ": lambda rng, n: rng.normal(100, 15, n).round(),
    "rating 1-5": lambda rng, n: rng.normal(3, 1.1, n).round().clip(1, 5),
    "change": lambda rng, n: rng.normal(3, 3, n).round(),
    "percentile": lambda rng, n: rng.integers(1, 100, n),
    "motion": lambda rng, n: rng.lognormal(-2.4, 0.75, n),
    "log-normal": lambda rng, n: rng.lognormal(0, 1, n),
    "log-normal, whole": lambda rng, n: rng.lognormal(2, 1, n).round(),
    "log-normal plus age": lambda rng, n: rng.lognormal(0, 0.6, n) + rng.normal(0, 0.5, n),
    "reaction time": lambda rng, n: rng.lognormal(6.7, 0.3, n).round(),
    "exponential": lambda rng, n: rng.exponential(1, n),
    "half zeros": lambda rng, n: rng.lognormal(0, 1, n) * (rng.random(n) > 0.5),
    "90% zeros": lambda rng, n: rng.exponential(5, n) * (rng.random(n) > 0.9),
    "zeros apart": lambda rng, n: rng.normal(50, 10, n).round() * (rng.random(n) > 0.3),
    "rare count": lambda rng, n: rng.poisson(0.2, n),
    "overdispersed count": lambda rng, n: rng.negative_binomial(0.5, 0.4, n),
    "binary": lambda rng, n: rng.random(n) < 0.1,
    "ceiling": lambda rng, n: rng.normal(29, 3, n).round().clip(max=30),
    "ceiling, long tail": lambda rng, n: (30 - rng.exponential(2, n).round()).clip(0),
}


def question_rate(kind: str, n: int, repeats: int = 2_000) -> float:
    rng = np.random.default_rng(n)
    return float(np.mean([bool(doubtful_values(SCORES[kind](rng, n).astype(float))) for _ in range(repeats)]))


if __name__ == "__main__":
    rates = {n: {kind: 100 * question_rate(kind, n) for kind in SCORES} for n in (40, 100, 300, 3_000)}
    print("Simulated columns that raise a question (%), by the number of participants")
    print(pd.DataFrame(rates).to_string(float_format="%.2f"))
