"""Making a map once, and finding it again."""

from dataclasses import dataclass
from pathlib import Path

from ttt_core.base.names import find_name
from ttt_core.base.progress import Progress, silent
from ttt_core.brain_map.pattern import compute
from ttt_core.brain_map.record import BrainMap, Score
from ttt_core.composites.composite import Composite
from ttt_core.composites.evaluate import check_composite
from ttt_core.workspace.tasks import Arrays, Context, DerivedTask


@dataclass(frozen=True)
class MapTask(DerivedTask):
    """Its arrays are the last fields of `BrainMap`."""

    name = "map"
    score: Composite
    network: str

    @classmethod
    def of(cls, score: Score, network: str) -> "MapTask":
        """A test is a composite of one."""
        return cls(Composite(((score, 1),)) if isinstance(score, str) else score.nameless, network)

    @property
    def title(self) -> str:
        return f"Map {'a composite' if self.score.tests[1:] else self.score.tests[0]} in {self.network}"

    def compute(self, context: Context) -> Arrays:
        network = context.result.network_names.index(self.network)
        step = self.steps(context)
        return compute(context.cohort, context.result, self.score, network, context.progress, step)


def run_brain_map(
    folder: str | Path,
    score: Score,
    network: str,
    *,
    connectomes: str | Path | None = None,
    progress: Progress = silent,
) -> BrainMap:
    """Map which of a network's edges go with its prediction of a score. The map is kept beside the result.

    Parameters
    ----------
    folder : str or Path
        A result's folder.
    score : str or Composite
        A test's name, or a composite.
    network : str
    connectomes : str or Path, optional
        Where the connectomes are, if they have moved or came from an array.
    progress : callable, optional
        Called with the share done and a few words. It may raise to cancel.

    Returns
    -------
    BrainMap
        Its `reading` in words, the tables `by_edge`, `by_node` and `by_run`, and `nifti()`.
    """
    context = Context(folder, connectomes=connectomes, progress=progress)
    result = context.result
    network = find_name(result.network_names, network, str(context.folder), "network")
    if isinstance(score, str):
        score = find_name(result.tests, score, str(context.folder), "test")
    else:
        check_composite(result, score)
    return BrainMap(result, score, network, **MapTask.of(score, network).run(context))
