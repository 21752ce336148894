"""A small study in which every feature has been used."""

import numpy as np

from tests.cohorts import analysed, simulate, update_study
from ttt_core import Measure, Network, load_result, replicate, verdicts
from ttt_core.brain_map import run_brain_map
from ttt_core.composites.composite import Composite
from ttt_core.composites.refit import PermutationTask
from ttt_core.composites.saved import save_composite
from ttt_core.composites.split_store import open_splits
from ttt_core.composites.subscores import Scale
from ttt_core.confirmation import record as confirmation
from ttt_core.confirmation.task import ConfirmationTask
from ttt_core.controls import run_control
from ttt_core.data.choices import Choices
from ttt_core.workspace.studies import keep_file
from ttt_core.workspace.tasks import Context


def full_study(study_name, names):
    """The three `names` are its tests, and also name its networks, composites, covariate and sites."""
    cohort, (first, second, third) = simulate(n=120, signal=2), names
    cohort.table["site"] = cohort.table["site"].map(dict(zip(["east", "north", "west"], names, strict=True)))
    renamed = {"memory": first, "speed": second, "noise": third, "site": f"{first} site"}
    cohort.table = cohort.table.rename(columns=renamed).assign(**{f"{second} group": [first, second] * 60})
    study = cohort.study(
        study_name,
        choices=Choices(
            tests=tuple(names), covariates=("age", renamed["site"]), subgroups=(f"{second} group",)
        ),
        networks=tuple(map(Network, names, [(1, 2, 3), (3, 10, 11), (5, 12)])),
        measures={name: Measure(minutes=5, reliability=0.8) for name in names},
    )
    centres = np.random.default_rng(0).uniform(-45, 45, (12, 3)).round(1)
    atlas = "node,x,y,z\n" + "".join(f"{node},{x},{y},{z}\n" for node, (x, y, z) in enumerate(centres, 1))
    update_study(study.id, atlas=keep_file(study.folder, "centres.csv", atlas.encode()))
    analysis = analysed(confirmation.set_aside(study.id), repeats=2, folds=5)
    folder, result = analysis.folder, load_result(analysis.folder)
    pair = Composite(((first, 1), (second, 0.5)))
    save_composite(folder, result, pair, first)
    save_composite(folder, result, Scale(Composite(tuple((name, 1) for name in names)), None), second)
    PermutationTask(pair, 99).run(Context(folder))
    ConfirmationTask(pair, first).run(Context(folder))
    open_splits(folder, repeats=1)
    for kind in "random", "whole-brain", "grid":
        run_control(folder, kind)
    run_brain_map(folder, first, first)
    verdicts(folder)
    others = simulate(seed=1, n=40, signal=2)
    table = others.table.rename(columns=renamed)
    replicate(folder, others.matrices, table, participants=table["id"], name=third)
    return analysis
