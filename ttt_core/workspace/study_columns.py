"""Edits to what a study says about its columns: their roles, and the tests' descriptions."""

from collections.abc import Mapping
from dataclasses import replace

from ttt_core.base.changes import Change, StudyChanged
from ttt_core.base.errors import InputError
from ttt_core.base.wording import listed
from ttt_core.data.choices import Choices, Measure
from ttt_core.workspace.studies import Study, edit_study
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
        is_category = dict.fromkeys(choices.categories, True) | dict.fromkeys(choices.quantities, False)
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
