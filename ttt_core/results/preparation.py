"""From a user's inputs and choices to what is analysed, for the dashboard, the command and Python alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.names import fold, own_names
from ttt_core.data.choices import Choices, Measure
from ttt_core.data.cohort import Cohort, Connectomes
from ttt_core.data.network import Network
from ttt_core.data.provenance import AtlasInput, ConnectomeInput, Inputs, Provenance, TableInput
from ttt_core.data.settings import METHOD_VERSION
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.carrying import poor_match_warnings
from ttt_core.readers.matching.cohort import build_cohort
from ttt_core.readers.quality.report import quick_warnings
from ttt_core.readers.tables import Table
from ttt_core.readers.tables.measures import read_measures
from ttt_core.results.design import WITHIN_LEVELS, held_out_whole
from ttt_core.results.problem import usable_tests


@dataclass(frozen=True, eq=False)
class Prepared:
    """A cohort and its networks, ready to be analysed. A test goes by its label if it has one."""

    cohort: Cohort
    tests: tuple[str, ...]
    """Those that are worth modelling."""
    networks: tuple[Network, ...]
    measures: Mapping[str, Measure]
    centres: NDArray[np.float64] | None
    provenance: Provenance


def prepare(
    connectomes: Connectomes,
    tables: Sequence[Table],
    choices: Choices,
    networks: Sequence[Network],
    atlas: Atlas | None = None,
    measures: Mapping[str, Measure] | str | Path | None = None,
    *,
    set_aside: Iterable[int] = (),
    study: str | None = None,
    origin: ConnectomeInput | None = None,
) -> Prepared:
    """Match the tables with the connectomes, and record what was done.

    `measures` may be a file that lists them. `study` is the ID of the study that holds the inputs; without
    one, `origin` says where the connectomes can be read again.
    """
    cohort = build_cohort(connectomes, tables, choices, set_aside)
    on_measures: Sequence[str] = ()
    if isinstance(measures, str | Path):
        measures, on_measures = read_measures(Path(measures).expanduser(), list(cohort.scores))
    used = _choices_used(choices, cohort)
    cohort, measures = _labelled(cohort, measures or {})
    tests, tests_left_out = usable_tests(cohort.scores, cohort.people)
    on_networks = dict.fromkeys(note for network in networks for note in network.notes)
    provenance = Provenance(
        inputs=Inputs(
            origin or ConnectomeInput(connectomes.digest),
            tuple(_table_input(table, used) for table in tables),
            AtlasInput(atlas.name, atlas.source, atlas.orientation) if atlas else None,
            study,
            (atlas.names if atlas else None) or own_names(connectomes.node_names, connectomes.n_nodes),
        ),
        choices=used,
        selection=cohort.selection,
        notes=(
            *connectomes.notes,
            *cohort.notes,
            *([WITHIN_LEVELS.format(whole)] if (whole := held_out_whole(cohort)) else []),
            *(atlas.sentences if atlas else ()),
            *on_networks,
            *on_measures,
        ),
        warnings=(*quick_warnings(cohort), *poor_match_warnings(networks)),
        left_out=cohort.left_out,
        tests_left_out=tuple(tests_left_out),
        missing_edges=dict(cohort.counts),
        method=METHOD_VERSION,
    )
    return Prepared(
        cohort, tuple(tests), tuple(networks), measures, atlas.centres if atlas else None, provenance
    )


def _choices_used(choices: Choices, cohort: Cohort) -> Choices:
    """With the defaults filled in, and the columns as the tables spell them."""
    return replace(
        choices,
        tests=tuple(cohort.scores),
        covariates=tuple(cohort.covariates),
        categories=tuple(cohort.covariates.select_dtypes(exclude="number")),
        quantities=tuple(cohort.covariates.select_dtypes("number")),
        groups=None if cohort.groups is None else str(cohort.groups.name),
        fold_column=None if cohort.folds is None else str(cohort.folds.name),
        subgroups=() if cohort.subgroups is None else tuple(cohort.subgroups),
        new_sites=None if cohort.folds is None or not choices.new_sites else str(cohort.folds.name),
        runs=cohort.run_names,
    )


def _table_input(table: Table, used: Choices) -> TableInput:
    names_file = table.options.names_file
    options = replace(table.options, names_file=names_file and Path(names_file).name)
    own = set(map(fold, table.texts))
    names = (*(used.tests or ()), *used.covariates)
    columns = tuple(name for name in names if fold(name.removesuffix(f" ({table.name})")) in own)
    return TableInput(table.name, table.digest, options, columns)


def _labelled(cohort: Cohort, measures: Mapping[str, Measure]) -> tuple[Cohort, dict[str, Measure]]:
    names = {test: measures.get(test, Measure()).label or test for test in cohort.scores}
    scores = cohort.scores.rename(columns=names)
    if scores.columns.has_duplicates:
        twice = scores.columns[scores.columns.duplicated()][0]
        raise InputError(f"Two tests would both be shown as '{twice}'. Give them different names.")
    return replace(cohort, scores=scores), {names[test]: measures[test] for test in names if test in measures}
