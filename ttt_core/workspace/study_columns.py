"""Edits to what a study says about its columns: their roles, and the tests' descriptions."""

from collections.abc import Mapping
from dataclasses import replace

from ttt_core.base.changes import Change, StudyChanged
from ttt_core.base.errors import InputError
from ttt_core.base.wording import listed
from ttt_core.data.choices import Choices, Measure
from ttt_core.workspace.studies import ExpectedColumn, Study, edit_study
from ttt_core.workspace.study_tables import try_join

TEST, COVARIATE, SUBGROUP, FOLD, UNUSED = ROLES = "Test", "Covariate", "Subgroup", "Fold", "Not used"


def roles_of(choices: Choices) -> dict[str, str]:
    """The columns that have a role. The group is none of them, because a site may be a covariate as well."""
    roles = dict.fromkeys(choices.tests or (), TEST) | dict.fromkeys(choices.covariates, COVARIATE)
    roles |= {name: SUBGROUP for name in choices.subgroups if name not in roles}
    return roles | ({choices.fold_column: FOLD} if choices.fold_column else {})


def edit_columns(drawn: Study, changes: Mapping[str, Mapping[str, Change]]) -> Study:
    """For each column, change its `role`, whether it is a `category`, or any field of its `Measure`."""

    def edit(study: Study) -> Study:
        if study.tables != drawn.tables:
            joined = try_join(study)
            if gone := [name for name in changes if not joined or name not in joined.columns]:
                raise StudyChanged(f"its tables no longer have {listed(gone)}")
        choices, measures, roles = study.choices, dict(study.measures), roles_of(study.choices)
        is_category = _is_category(choices)
        for name, fields in changes.items():
            for field, change in fields.items():
                subject = f"the {field} of '{name}'"
                if field == "role":
                    roles[name] = change.onto(roles.pop(name, UNUSED), subject)
                elif field == "category":
                    if change.new or change.old:  # a box that was never ticked says nothing
                        is_category[name] = change.new
                else:
                    measure = measures.get(name, Measure())
                    value = change.onto(getattr(measure, field), subject)
                    measures[name] = replace(measure, **{field: value})
        described = {name: measure for name, measure in measures.items() if measure != Measure()}
        return replace(study, choices=_with_roles(choices, roles, is_category), measures=described)

    return edit_study(drawn.id, edit)


def answer_expected(study_id: str, expected: ExpectedColumn, column: str | None) -> Study:
    """Say which column holds it. With None, the study does without."""

    def edit(study: Study) -> Study:
        if expected not in study.expected:
            raise StudyChanged(f"the question on '{expected.title}' has been answered")
        if column and not ((joined := try_join(study)) and column in joined.columns):
            raise StudyChanged(f"its tables no longer have '{column}'")
        if column and (label := study.measures.get(column, Measure()).label):
            raise StudyChanged(f"'{column}' is now '{label}'")
        return with_expected(study, expected, column)

    return edit_study(study_id, edit)


def with_expected(study: Study, expected: ExpectedColumn, column: str | None) -> Study:
    """The study with this column in the expected one's role, and as a test under its title."""
    study = replace(study, expected=tuple(other for other in study.expected if other != expected))
    if column is None:
        return study
    roles = roles_of(study.choices) | {column: expected.role}
    is_category = _is_category(study.choices) | ({column: True} if expected.is_category else {})
    described = {column: Measure(expected.title, expected.direction)} if expected.role == TEST else {}
    choices = _with_roles(study.choices, roles, is_category)
    return replace(study, choices=choices, measures={**study.measures, **described})


def _is_category(choices: Choices) -> dict[str, bool]:
    return dict.fromkeys(choices.categories, True) | dict.fromkeys(choices.quantities, False)


def _with_roles(choices: Choices, roles: Mapping[str, str], is_category: Mapping[str, bool]) -> Choices:
    having = {role: tuple(name for name in roles if roles[name] == role) for role in ROLES}
    if len(having[FOLD]) > 1:
        raise InputError(f"Only one column can be the fold, but {listed(having[FOLD])} are.")
    return replace(
        choices,
        tests=having[TEST],
        covariates=having[COVARIATE],
        categories=tuple(name for name in having[COVARIATE] if is_category.get(name)),
        quantities=tuple(name for name in is_category if not is_category[name]),
        subgroups=having[SUBGROUP],
        fold_column=next(iter(having[FOLD]), None),
    )
