"""Everything that a report draws on: a result, and what has been saved or run on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.brain_map.record import BrainMap, Score
from ttt_core.brain_map.running import MapTask
from ttt_core.composites.composite import Composite
from ttt_core.composites.evaluate import evaluate_composite
from ttt_core.composites.saved import declared_scales
from ttt_core.composites.search_sentences import apart_sentences
from ttt_core.composites.searches import search_headlines
from ttt_core.composites.sentences import between_notes, cautions, formula
from ttt_core.composites.totals import totals_of
from ttt_core.controls import finished_controls
from ttt_core.controls.record import Control
from ttt_core.replication.record import Replication
from ttt_core.replication.task import finished_replications
from ttt_core.report.comparisons import named_composites
from ttt_core.results.result import Result
from ttt_core.workspace.tasks import Context


@dataclass(frozen=True, eq=False)
class ReportedComposite:
    name: str
    composite: Composite
    about: str
    table: pd.DataFrame | None
    """None where it cannot be evaluated on this result; `about` then says why."""


@dataclass(frozen=True, eq=False)
class Contents:
    """Each part is computed when it is first wanted."""

    folder: Path
    result: Result
    saved: Sequence[Composite]
    for_visitor: bool = False

    @cached_property
    def replications(self) -> list[Replication]:
        return finished_replications(Context(self.folder, self.result), self.for_visitor)

    @cached_property
    def composites(self) -> list[ReportedComposite]:
        saved = named_composites(self.result, self.saved)
        return [_reported(self.result, name, composite) for name, composite in saved.items()]

    @cached_property
    def searches(self) -> pd.DataFrame | None:
        return search_headlines(self.folder, self.result)

    @cached_property
    def kept_apart(self) -> list[str]:
        return apart_sentences(self.result, totals_of(self.result, declared_scales(self.folder, self.result)))

    @cached_property
    def controls(self) -> list[Control]:
        """But for the random networks, which the verdicts hold."""
        return [
            control for control in finished_controls(self.folder, self.result) if control.kind != "random"
        ]

    @cached_property
    def maps(self) -> list[BrainMap]:
        """Those that have been made, with a saved composite under its name."""
        context = Context(self.folder, self.result)
        names: dict[Composite, Score] = {one.nameless: one for one in self.saved}
        names |= {MapTask.of(test, "").score: test for test in self.result.tests}
        return [
            BrainMap(self.result, names.get(task.score, task.score), task.network, **arrays)
            for task in MapTask.finished(context)
            if (arrays := task.stored(context))
        ]


def _reported(result: Result, name: str, composite: Composite) -> ReportedComposite:
    try:
        evaluation = evaluate_composite(result, composite)
    except InputError as error:
        return ReportedComposite(name, composite, f"{formula(composite)}. {error}", None)
    notes = [*between_notes(evaluation, evaluation.best_network), *cautions(evaluation)]
    about = " ".join([f"{formula(composite)}.", *notes])
    return ReportedComposite(name, composite, about, evaluation.table)
