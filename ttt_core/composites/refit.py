"""A composite's own permutation test: the engine is run again with the composite as the one score."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.composites.composite import Composite, residual_sds
from ttt_core.composites.evaluate import check_composite
from ttt_core.results.analysis import analyse
from ttt_core.results.preparation import Prepared
from ttt_core.results.result import Result
from ttt_core.workspace.cache import cache_for
from ttt_core.workspace.tasks import Arrays, Context, DerivedTask


@dataclass(frozen=True)
class PermutationTask(DerivedTask):
    """Its arrays are the columns `network`, `r2_refit`, `p` and `q_networks`, from the result's own folds."""

    name = "composite-test"
    title = "Test a composite against chance"
    composite: Composite
    permutations: int

    def __post_init__(self) -> None:
        if self.permutations < 1:
            raise InputError(
                f"A permutation test needs at least 1 permutation, but {self.permutations} were asked for."
            )
        object.__setattr__(self, "composite", self.composite.nameless)

    def compute(self, context: Context) -> Arrays:
        result, composite = context.result, self.composite
        check_composite(result, composite)
        per_point = composite.weight_array
        if not composite.raw_points:
            per_point /= residual_sds(result, composite.tests)
        score = result.sample.scores[list(composite.tests)].to_numpy(np.float64) @ per_point
        cohort = replace(
            context.cohort, scores=pd.DataFrame({"composite": score}, result.sample.scores.index)
        )
        refit = analyse(
            Prepared(cohort, ("composite",), result.networks, {}, None, result.provenance),
            replace(result.settings, permutations=self.permutations),
            cache=cache_for(cohort.connectomes),
            progress=context.progress,
        ).summary
        columns = {"r2_refit": refit["r2"], "p": refit["p"], "q_networks": refit["q_networks"]}
        arrays = {name: one.to_numpy() for name, one in columns.items()}
        return {"network": np.array(result.network_names), **arrays}


def enough_permutations(result: Result) -> int:
    """So many that one network can pass clearly, with a q of 0.01, after allowing for all the others."""
    return max(1_000, 100 * len(result.networks), result.settings.permutations)
