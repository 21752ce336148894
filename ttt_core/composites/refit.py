"""A composite's own permutation test: the engine is run again with the composite as the one score."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.base.progress import Progress, silent
from ttt_core.composites.composite import Composite, residual_sds
from ttt_core.composites.evaluate import check_composite
from ttt_core.data.cohort import Cohort
from ttt_core.results.analysis import analyse
from ttt_core.results.result import Result


def permutation_test(
    result: Result, cohort: Cohort, composite: Composite, permutations: int, progress: Progress = silent
) -> pd.DataFrame:
    """`network, r2_refit, p, q_networks`, on the result's folds. `cohort` is its sample with the edges."""
    if permutations < 1:
        raise InputError(
            f"A permutation test needs at least 1 permutation, but {permutations} were asked for."
        )
    check_composite(result, composite)
    per_point = np.array([weight for _, weight in composite.weights])
    if not composite.raw_points:
        per_point /= residual_sds(result, composite.tests)
    score = cohort.scores[list(composite.tests)].to_numpy(np.float64) @ per_point
    refit = analyse(
        replace(cohort, scores=pd.DataFrame({"composite": score}, cohort.scores.index)),
        result.networks,
        replace(result.settings, permutations=permutations),
        progress=progress,
    )
    return refit.summary[["network", "r2", "p", "q_networks"]].rename(columns={"r2": "r2_refit"})
