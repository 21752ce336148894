"""A newer file in the place of one of a study's tables: what it would change, and making the change."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ttt_core.base.errors import InputError
from ttt_core.base.wording import listed
from ttt_core.data.choices import Choices
from ttt_core.readers.matching.cohort import join
from ttt_core.readers.matching.differences import TableDifference
from ttt_core.readers.matching.groups import default_groups
from ttt_core.readers.matching.joining import Joined
from ttt_core.readers.tables import Table, TableOptions, read_table
from ttt_core.workspace.studies import Study, TableFile
from ttt_core.workspace.study_tables import (
    Changed,
    columns_of,
    edit_tables,
    fitted_matching,
    keep_table,
    place_of,
    with_column_names,
    with_tables,
)


@dataclass(frozen=True)
class Comparison:
    sentences: list[str]
    renamed: Mapping[str, str]
    """From the study's old names for columns to its new ones."""
    choices: Choices
    """With the roles that a renamed column had only by its name spelt out."""


def newer_options(old: TableOptions, path: Path) -> TableOptions:
    """The same sheet or variable if the file has it, and the same missing values. Its layout may differ."""
    codes = TableOptions(missing_codes=old.missing_codes, true_values=old.true_values)
    same = replace(codes, sheet=old.sheet, variable=old.variable)
    for options in same, codes:
        with suppress(InputError):
            return options if read_table(path, options).parts else codes
    return same


def compare_tables(study: Study, stored: TableFile, newer: Table) -> Comparison:
    place, choices = place_of(study, stored), study.choices
    try:
        tables = study.read_tables()
    except InputError:
        return Comparison(["The study's tables cannot all be read, so they cannot be compared."], {}, choices)
    old, others = tables[place], [*tables[:place], newer, *tables[place + 1 :]]
    matching, on_matching = fitted_matching(choices, others)
    sentences = [*_on_sheets(old, newer), *on_matching]
    if choices.match_by_order:
        sentences.append("You will be asked again whether its rows are in the order of the connectomes.")
    try:
        before, after = join(study.connectomes, tables, choices), join(study.connectomes, others, matching)
    except InputError as error:
        sentences.append(f"Participants cannot be compared, because the rows cannot be matched yet. {error}")
        if gone := [column for column in old.texts if column not in newer.texts]:
            sentences.append(f"Columns gone: {listed(gone, 12)}.")
        return Comparison(sentences, {}, choices)
    difference = TableDifference(before.rows[place], after.rows[place])
    old_names, new_names, renamed = _names(before, old), _names(after, newer), difference.renamed
    moved = {
        name: new_names[renamed.get(own, own)]
        for own, name in old_names.items()
        if renamed.get(own, own) in new_names and name not in after.columns
    }
    return Comparison([*sentences, *difference.sentences()], moved, _spelt_out(study, before, moved))


def replace_table(study_id: str, stored: TableFile, path: Path, options: TableOptions) -> Changed:
    """Renamed columns keep their roles, and new ones get none."""
    newer = read_table(path, options)

    def edit(study: Study) -> Study:
        tables, found = list(study.tables), compare_tables(study, stored, newer)
        tables[place_of(study, stored)] = keep_table(study, path, options)
        if tuple(tables) == study.tables:
            return study
        study = replace(study, choices=found.choices)
        return with_tables(with_column_names(study, lambda name: found.renamed.get(name, name)), tables)

    return edit_tables(study_id, edit, suggest=False)


def _on_sheets(old: Table, newer: Table) -> list[str]:
    was, now = old.part, newer.part
    if not now:
        return []
    if not was or was == now:
        return [f"'{now}' is read from it."]
    return [f"'{now}' is read from it, and not '{was}' as before."]


def _names(joined: Joined, table: Table) -> dict[str, str]:
    """The study's name for each of the table's columns."""
    columns = joined.columns.values()
    return {
        own: column.name
        for column in columns
        for rows, own in column.sources
        if rows.table.digest == table.digest
    }


def _spelt_out(study: Study, before: Joined, moved: Mapping[str, str]) -> Choices:
    choices = study.choices
    unsaid = (moved.keys() & set(choices.covariates)) - {*choices.quantities, *choices.categories}
    coded = [info.name for info in columns_of(study, before) if info.looks_coded and info.name in unsaid]
    groups = [column.name for column in default_groups(before, choices.tests or ())]
    group = groups[0] if groups and groups[0] in moved else None
    return replace(choices, categories=(*choices.categories, *coded), groups=choices.groups or group)
