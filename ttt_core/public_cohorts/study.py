"""From a folder of a public cohort's files to a study that is set up."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.base.progress import Progress, silent
from ttt_core.base.table_files import csv_text
from ttt_core.base.wording import counted
from ttt_core.composites.saved import write_into_study
from ttt_core.networks.atlas import load_atlas, match_atlas
from ttt_core.networks.builtin import DEFAULT_SET
from ttt_core.networks.carrying import carry_set
from ttt_core.networks.options import NetworkOptions
from ttt_core.networks.shen import find_shen_volume
from ttt_core.public_cohorts.catalogue import PublicCohort
from ttt_core.readers.matching.cohort import join
from ttt_core.readers.matching.filters import own_column
from ttt_core.readers.tables import Table, read_table
from ttt_core.workspace.importing import import_study
from ttt_core.workspace.studies import Study, TableFile, keep_file
from ttt_core.workspace.study_columns import with_expected
from ttt_core.workspace.study_tables import fitted_matching


def import_cohort(
    cohort: PublicCohort, source: Path, notes: Sequence[str] = (), progress: Progress = silent
) -> Study:
    """The files may lie anywhere in `source`, under their published names. `notes` say where it came from."""
    if not source.is_dir():
        raise InputError(f"{source} is not a folder. Give the folder that holds the files of {cohort.name}.")
    tables = [path for name in cohort.tables if (path := _find(source, name))]
    atlas = _find(source, cohort.atlas) if cohort.atlas else None
    if not tables:
        raise InputError(
            f"{source} has none of the tables of {cohort.name}, such as {cohort.tables[0]}. Give the folder "
            "that holds both them and the connectomes."
        )

    def set_up(study: Study, folder: Path) -> Study:
        said = [f"Data: {cohort.name} ({cohort.licence}). Cite {cohort.citation}.", *notes]
        if (runs := len(study.connectomes.runs)) != cohort.runs:
            said.append(f"{counted(cohort.runs, 'run')} were expected, and the files hold {runs}.")
        if atlas:
            study = _with_atlas(study, folder, atlas)
        elif cohort.atlas:
            said.append(f"The atlas {cohort.atlas} was not among the files. Add it on the Networks page.")
        for scale in cohort.scales:
            write_into_study(folder, scale)
        connectomes = replace(study.connectomes, notes=(*said, *study.connectomes.notes))
        return _with_tables(replace(study, connectomes=connectomes), folder, cohort, tables)

    return import_study(cohort.name, source, cohort.reading, progress, set_up, cohort.id)


def _find(folder: Path, name: str) -> Path | None:
    found = sorted(folder.rglob(name))
    if len({path.read_bytes() for path in found}) > 1:
        raise InputError(f"{found[0]} and {found[-1]} differ. Give a folder that holds only the right one.")
    return next(iter(found), None)


def _with_atlas(study: Study, folder: Path, path: Path) -> Study:
    """Nothing is downloaded here, so without the Shen volume the networks are carried over by centres."""
    atlas = match_atlas(load_atlas(path), study.connectomes.n_nodes)
    carried = carry_set(DEFAULT_SET, atlas, NetworkOptions(by_centres=find_shen_volume() is None))
    return replace(study, atlas=keep_file(folder, path.name, path.read_bytes()), networks=carried.networks)


def _with_tables(study: Study, folder: Path, cohort: PublicCohort, paths: Sequence[Path]) -> Study:
    """A column gets its role only where its table has that very name. The Data page asks for the others."""
    files, tables = [], {}

    def add(name: str, content: bytes) -> None:
        files.append(TableFile(keep_file(folder, name, content), cohort.table_options))
        with suppress(InputError):  # the Data page shows why, with the options for reading it
            tables[name] = read_table(folder / files[-1].file, cohort.table_options)

    for path in paths:
        add(path.name, path.read_bytes())
    choices = fitted_matching(replace(cohort.choices, tests=()), list(tables.values()))[0]
    for words in cohort.words:
        for table in list(tables.values()):
            if {choices.id_column, words.column} <= table.texts.keys():
                rows = table.cells[table.cells[choices.id_column].isin(study.connectomes.participants or ())]
                named = {
                    choices.id_column: rows[choices.id_column],
                    words.title: rows[words.column].map(words.codes),
                }
                add(words.table, csv_text(pd.DataFrame(named)).encode())
    study = replace(study, tables=tuple(files), choices=choices, expected=cohort.columns)
    joined_names = _joined_names(study, list(tables.values()))
    for expected in cohort.columns:
        table_of = tables.get(expected.table)
        if table_of and expected.name and (own := own_column(table_of, expected.name)):
            study = with_expected(study, expected, joined_names.get((expected.table, own), own))
    return study


def _joined_names(study: Study, tables: Sequence[Table]) -> dict[tuple[str, str], str]:

    with suppress(InputError):  # the Data page asks how the rows are to be matched
        return join(study.connectomes, tables, study.choices).names
    return {}
