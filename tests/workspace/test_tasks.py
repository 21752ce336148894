"""One runner and one store for all slow work."""

import pkgutil
from dataclasses import replace

import pytest

from tests.cohorts import analysed, simulate
from ttt_core.brain_map.running import MapTask
from ttt_core.commands.worker import TASKS, carry_out
from ttt_core.composites.composite import Composite
from ttt_core.composites.refit import PermutationTask
from ttt_core.composites.split_store import SplitsTask
from ttt_core.controls.running import ControlTask
from ttt_core.workspace.tasks import Context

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
