"""Everything that a report draws on: a result, and what has been saved or run on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.composites.composite import Composite
from ttt_core.composites.evaluate import evaluate_composite
from ttt_core.composites.searches import search_headlines
from ttt_core.composites.sentences import cautions, formula
from ttt_core.controls import finished_controls
from ttt_core.controls.record import Control
from ttt_core.report.comparisons import named_composites
from ttt_core.results.result import Result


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

    @cached_property
    def composites(self) -> list[ReportedComposite]:
        saved = named_composites(self.result, self.saved)
        return [_reported(self.result, name, composite) for name, composite in saved.items()]

    @cached_property
    def searches(self) -> pd.DataFrame | None:
        return search_headlines(self.folder, self.result)

    @cached_property
    def controls(self) -> list[Control]:
        return finished_controls(self.folder, self.result)


def _reported(result: Result, name: str, composite: Composite) -> ReportedComposite:
    try:
        evaluation = evaluate_composite(result, composite)
    except InputError as error:
        return ReportedComposite(name, composite, f"{formula(composite)}. {error}", None)
    about = " ".join([f"{formula(composite)}.", *cautions(evaluation)])
    return ReportedComposite(name, composite, about, evaluation.table)
