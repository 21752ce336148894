"""Changing a study's tables and their matching, so that the columns' roles stay valid. No edge is read."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ttt_core.base.changes import Change, Record, StudyChanged, with_changes
from ttt_core.base.errors import InputError
from ttt_core.base.questions import Answer
from ttt_core.data.choices import Choices
from ttt_core.readers.matching.cohort import join
from ttt_core.readers.matching.descriptions import ColumnInfo, describe_joined
from ttt_core.readers.matching.filters import own_column
from ttt_core.readers.matching.joining import Joined
from ttt_core.readers.matching.sessions import pairing
from ttt_core.readers.tables import Table, TableOptions, read_table
from ttt_core.workspace.studies import DEMOS, Study, TableFile, edit_study, keep_file, open_study, study_lock

MOST_SUGGESTED_TESTS = 30
"""More numeric columns than this are a whole database, from which the user will want to pick."""
_MOST_MISSING = 0.05  # whoever lacks a covariate is left out, which a suggestion must not do to many
_OPPOSITES = {
    "missing_codes": "true_values",
    "true_values": "missing_codes",
    "categories": "quantities",
    "quantities": "categories",
}

Changed = tuple[Study, list[str]]
"""The study as saved, and sentences on what else had to change."""


def add_tables(study_id: str, files: Sequence[tuple[Path, TableOptions]]) -> Changed:
    """Copy tables into the study, after its others. All are added, or none."""
    for path, options in files:
        read_table(path, options)
    known = []

    def edit(study: Study) -> Study:
        kept = [keep_table(study, path, options) for path, options in files]
        if all(table in study.tables for table in kept):
            known.append("The study has this table already.")
            return study
        return with_tables(study, [*study.tables, *kept])

    study, notes = edit_tables(study_id, edit)
    return study, known + notes


def remove_table(study_id: str, table: TableFile) -> Changed:
    def edit(study: Study) -> Study:
        place = place_of(study, table)
        return replace(study, tables=study.tables[:place] + study.tables[place + 1 :])

    return edit_tables(study_id, edit)


def set_table_options(study_id: str, table: TableFile, **changes: Change) -> Changed:
    """Change fields of its `TableOptions`. A new `names_file` is a path, and is copied into the study."""

    def edit(study: Study) -> Study:
        tables, place = list(study.tables), place_of(study, table)
        if (names := changes.get("names_file")) and names.new:
            changes["names_file"] = Change(names.old, _keep(study, Path(names.new)))
        tables[place] = replace(table, options=with_changes(tables[place].options, changes))
        return with_tables(study, tables)

    return edit_tables(study_id, edit)


def save_answers(drawn: Study, answers: Sequence[tuple[TableFile | None, Answer]]) -> Changed:
    """Add each answer to its table's options, or without a table to the study's choices.

    The rows stay as they were, so a yes to their order holds.
    """

    def edit(study: Study) -> Study:
        tables, choices = list(study.tables), study.choices
        for table, answer in answers:
            if table is not None:
                place = place_of(study, table)
                tables[place] = replace(table, options=_answered(tables[place].options, answer))
            elif answer.option in ("runs", "where"):  # it holds only for the rows and runs that were shown
                shown = drawn.choices, _answered(drawn.choices, answer)
                if (choices.runs, choices.where) not in [(one.runs, one.where) for one in shown]:
                    raise StudyChanged("its runs or rows were chosen elsewhere")
                choices = replace(choices, runs=shown[1].runs, where=shown[1].where)
            else:
                choices = _answered(choices, answer)
        return replace(study, tables=tuple(tables), choices=choices)

    return edit_tables(drawn.id, edit)


def _answered(record: Record, answer: Answer) -> Record:
    """Options or choices with this answer, unless they hold another to the same question."""
    if isinstance(answer.value, str):
        return with_changes(record, {answer.option: Change(None, answer.value)})
    if (opposite := _OPPOSITES.get(answer.option)) and set(answer.value) & set(getattr(record, opposite)):
        raise StudyChanged("that question was answered differently elsewhere")
    earlier = () if answer.option == "runs" else getattr(record, answer.option)
    return replace(record, **{answer.option: tuple(dict.fromkeys([*earlier, *answer.value]))})


def set_matching(study_id: str, **changes: Change) -> Changed:
    """Change fields of `Choices` that decide which rows are taken, such as `id_column` and `where`."""
    return edit_tables(study_id, lambda study: replace(study, choices=with_changes(study.choices, changes)))


def place_of(study: Study, table: TableFile) -> int:
    """Where the study now has a table that a page showed."""
    if table in study.tables:
        return study.tables.index(table)
    for place, stored in enumerate(study.tables):
        if stored.source == table.source:
            return place
    raise StudyChanged(f"{Path(table.file).name} was replaced or removed")


def edit_tables(study_id: str, edit: Callable[[Study], Study], suggest: bool = True) -> Changed:
    """`edit_study` for the tables and their matching: roles follow, and files no longer used are deleted.

    Without `suggest`, new columns get roles only if no test is left.
    """
    if study_id in DEMOS:
        raise InputError("Visitors can see the demo, so its data cannot be changed. Start a new study.")
    with study_lock():
        old = open_study(study_id)
        new, notes = _fitted(old, edit(old), suggest)
        saved = edit_study(study_id, lambda _: new)
        for file in _files(old) - _files(saved) - {saved.atlas, saved.atlas_labels}:
            saved.path(file).unlink(missing_ok=True)
            with suppress(OSError):  # the same content may be there under another name
                saved.path(file).parent.rmdir()
    return saved, notes


def columns_of(study: Study, joined: Joined) -> tuple[ColumnInfo, ...]:
    """The columns, described without those who are set aside."""
    aside = set(study.set_aside)
    shown = {place: name for place, name in joined.participants.items() if place not in aside}
    return describe_joined(replace(joined, participants=shown))


def with_tables(study: Study, tables: Sequence[TableFile]) -> Study:
    # A yes to matching by order was given for the old rows.
    choices = replace(study.choices, match_by_order=False)
    return replace(study, tables=tuple(dict.fromkeys(tables)), choices=choices)


def _keep(study: Study, path: Path) -> str:
    return keep_file(study.folder, path.name, path.read_bytes())


def keep_table(study: Study, path: Path, options: TableOptions) -> TableFile:
    names_file = options.names_file and _keep(study, Path(options.names_file))
    return TableFile(_keep(study, path), replace(options, names_file=names_file))


def _files(study: Study) -> set[str]:
    return {file for table in study.tables for file in (table.file, table.options.names_file) if file}


def _fitted(old: Study, new: Study, suggest: bool) -> Changed:
    matching, notes = fitted_matching(new.choices, new.read_tables())
    new = replace(new, choices=matching)
    joined = try_join(new)
    if joined or not new.tables:  # otherwise the roles wait until the rows can be matched
        before = try_join(old)
        new, on_roles = _fit_roles(new, before, joined, suggest)
        notes += on_roles
        # Runs that were chosen for one session's scores must not be kept for another's.
        sessions = joined and new.choices.runs and pairing(new.connectomes, joined, new.choices)
        if sessions and sessions != (before and pairing(old.connectomes, before, old.choices)):
            new = replace(new, choices=replace(new.choices, runs=None))
            notes.append("The scores' session has changed, so the runs now follow it again.")
    return replace(new, choices=replace(new.choices, tests=new.choices.tests or ())), notes


def try_join(study: Study) -> Joined | None:
    try:
        return join(study.connectomes, study.read_tables(), study.choices)
    except InputError:
        return None


def fitted_matching(choices: Choices, tables: Sequence[Table]) -> tuple[Choices, list[str]]:
    """Without an ID column or filters that these tables lack, and a sentence on each."""
    named = {rule.column for rule in choices.where} | set(filter(None, [choices.id_column]))
    gone = {name for name in named if not any(own_column(table, name) for table in tables)}
    choices = replace(
        choices,
        id_column=None if choices.id_column in gone else choices.id_column,
        where=tuple(rule for rule in choices.where if rule.column not in gone),
    )
    notes = [f"No table has the column '{name}' now, so it no longer picks rows." for name in sorted(gone)]
    return choices, notes


def _fit_roles(study: Study, before: Joined | None, after: Joined | None, suggest: bool) -> Changed:
    """Roles follow their columns, and new columns get the suggested ones."""
    choices, now = study.choices, _names_now(before, after)
    had = [*(choices.tests or ()), *choices.covariates, *choices.subgroups]
    had += filter(None, [choices.group_column, choices.fold_column])
    study = with_column_names(study, now.get)
    choices = study.choices
    notes = []
    if after and (lost := [f"'{name}'" for name in had if name not in now]):
        notes.append(f"These columns had a role and are no longer there: {', '.join(lost)}.")
    if after and (before or not had) and (suggest or not choices.tests):
        known = {now[name] for name in before.columns if name in now} if before else set()
        suggested = _suggest(choices, [info for info in columns_of(study, after) if info.name not in known])
        if suggested != choices:
            notes.append("Roles were suggested from the new columns' names and values. Check them below.")
        choices = suggested
    return replace(study, choices=choices), notes


def with_column_names(study: Study, now: Callable[[str], str | None]) -> Study:
    """Roles and descriptions follow each column to its name `now`, which is None for one that has gone."""

    def carried(names: Sequence[str] | None) -> tuple[str, ...]:
        return tuple(filter(None, map(now, names or ())))

    old = study.choices
    choices = replace(
        old,
        tests=carried(old.tests),
        covariates=carried(old.covariates),
        categories=carried(old.categories),
        quantities=carried(old.quantities),
        subgroups=carried(old.subgroups),
        groups=now(old.group_column) if old.group_column else old.groups,
        fold_column=now(old.fold_column) if old.fold_column else None,
    )
    measures = {name: measure for test, measure in study.measures.items() if (name := now(test))}
    latest = {**study.renamed_tests, **{test: test for test in old.tests or ()}}
    renamed = {was: name for was, last in latest.items() if (name := now(last) or last) != was}
    return replace(study, choices=choices, measures=measures, renamed_tests=renamed)


def _names_now(before: Joined | None, after: Joined | None) -> dict[str, str]:
    """A column gains its table's name when another table has one like it, and loses it again."""
    if after is None:
        return {}
    homes = after.names
    moved = {
        column.name: homes[rows.table.name, own]
        for column in (before.columns.values() if before else ())
        for rows, own in column.sources
        if (rows.table.name, own) in homes
    }
    return moved | {name: name for name in after.columns}


def _suggest(choices: Choices, columns: Sequence[ColumnInfo]) -> Choices:
    """Groups and categories need no suggestion, because the analysis has defaults for them."""
    filters = {rule.column for rule in choices.where if not rule.is_numeric}
    tests = [info.name for info in columns if info.role == "test" and info.name not in filters]
    full = [info for info in columns if info.n_missing <= _MOST_MISSING * (info.n_values + info.n_missing)]
    covariates = [info for info in full if info.role == "covariate"]
    return replace(
        choices,
        tests=(*(choices.tests or ()), *(tests if len(tests) <= MOST_SUGGESTED_TESTS else ())),
        covariates=(*choices.covariates, *(info.name for info in covariates)),
        subgroups=(*choices.subgroups, *(info.name for info in columns if info.role == "subgroup")),
    )
