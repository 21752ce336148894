"""One runner and one store for all slow work."""

import pkgutil
import shutil
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from tests.cohorts import analysed, simulate
from ttt_core.brain_map.running import MapTask
from ttt_core.commands.worker import TASKS, carry_out
from ttt_core.composites.composite import Composite
from ttt_core.composites.refit import PermutationTask
from ttt_core.composites.split_store import SplitsTask
from ttt_core.controls import random_sets
from ttt_core.controls.running import ControlTask
from ttt_core.model.closed_form import LeaveOneOut
from ttt_core.model.crossval import FoldFitter
from ttt_core.workspace.tasks import Context
from ttt_core.workspace.transfer import exported_files

PAIR = Composite((("speed", -0.5), ("memory", 1)), name="Pair")
DERIVED = [
    SplitsTask(1, "cohort"),
    PermutationTask(PAIR, 9),
    ControlTask("runs", 1, 0, ("1",), ("2",)),
    MapTask.of(PAIR, "front"),
]


def test_every_task_is_listed_under_its_own_name():
    assert [pkgutil.resolve_name(f"ttt_core.{place}").name for place in TASKS.values()] == list(TASKS)


@pytest.mark.parametrize("task", DERIVED, ids=lambda task: task.name)
def test_a_job_stores_what_the_task_then_finds(task):
    analysis = analysed(simulate().study(), repeats=1, folds=3, permutations=0, kernel="linear")
    context = Context(analysis.folder)
    assert task.stored(context) is None
    carry_out(task.request(analysis.id, analysis.study))
    ((found, path),) = task.finished(context).items()
    assert found == task
    assert task.stored(context)

    later = replace(context.result.provenance, method=context.result.provenance.method + 1)
    assert task.stored(Context(analysis.folder, replace(context.result, provenance=later))) is None
    path.write_bytes(path.read_bytes()[:200])
    assert task.stored(context) is None


@pytest.mark.parametrize(
    "task",
    [
        SplitsTask(1, "cohort"),
        ControlTask("random", 1, 8),
        ControlTask("grid", 4, 0),
        MapTask.of(PAIR, "front"),
    ],
    ids=["splits", "random", "grid", "map"],
)
def test_an_interrupted_task_resumes_to_the_same_arrays_and_leaves_no_steps(task, monkeypatch):
    analysis = analysed(simulate().study(), repeats=4, folds=3, permutations=0, kernel="linear")
    context, derived = Context(analysis.folder, jobs=1), analysis.folder / "derived"
    monkeypatch.setattr(random_sets, "_DRAWS_IN_STEP", 1)
    fitter, method = (LeaveOneOut, "r2") if task == ControlTask("random", 1, 8) else (FoldFitter, "join")
    fit = getattr(fitter, method)

    def run(stop_at=None):
        """The arrays, and how many cross-validations they took."""
        fits = count()

        def counting(*arguments):
            if next(fits) == stop_at:
                raise KeyboardInterrupt
            return fit(*arguments)

        monkeypatch.setattr(fitter, method, counting)
        return task.run(context), next(fits)

    whole, needed = run()
    shutil.rmtree(derived)
    exported = exported_files(analysis.id)
    with pytest.raises(KeyboardInterrupt):
        run(stop_at=needed - 1)
    assert task.stored(context) is None
    assert exported_files(analysis.id) == exported
    min(derived.glob("*/*.npz")).write_bytes(b"damaged")

    resumed, fitted = run()
    assert fitted <= needed / 2
    np.testing.assert_equal(resumed, whole)
    assert list(derived.iterdir()) == list(task.finished(context).values())
