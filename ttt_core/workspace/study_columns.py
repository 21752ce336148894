"""Edits to what a study says about its columns: their roles, and the tests' descriptions."""

from collections.abc import Mapping
from dataclasses import replace

from ttt_core.base.changes import Change, StudyChanged
from ttt_core.base.errors import InputError
from ttt_core.base.wording import listed
from ttt_core.data.choices import Choices, Measure
from ttt_core.workspace.studies import Study, edit_study
from ttt_core.workspace.study_tables import try_join

TEST, COVARIATE, GROUP, FOLD, UNUSED = ROLES = "Test", "Covariate", "Group", "Fold", "Not used"


def roles_of(choices: Choices) -> dict[str, str]:
    """The columns that have a role."""
    roles = dict.fromkeys(choices.tests or (), TEST) | dict.fromkeys(choices.covariates, COVARIATE)
    return roles | {
        name: role for name, role in ((choices.groups, GROUP), (choices.fold_column, FOLD)) if name
    }


def edit_columns(drawn: Study, changes: Mapping[str, Mapping[str, Change]]) -> Study:
    """For each column, change its `role`, whether it is a `category`, or any field of its `Measure`."""

    def edit(study: Study) -> Study:
        if study.tables != drawn.tables:
            joined = try_join(study)
            if gone := [name for name in changes if not joined or name not in joined.columns]:
                raise StudyChanged(f"its tables no longer have {listed(gone)}")
        roles, categories = roles_of(study.choices), set(study.choices.categories)
        measures = dict(study.measures)
        for name, fields in changes.items():
            for field, change in fields.items():
                subject = f"the {field} of '{name}'"
                if field == "role":
                    roles[name] = change.onto(roles.pop(name, UNUSED), subject)
                elif field == "category":
                    (categories.add if change.new else categories.discard)(name)
                else:
                    measure = measures.get(name, Measure())
                    value = change.onto(getattr(measure, field), subject)
                    measures[name] = replace(measure, **{field: value})
        described = {name: measure for name, measure in measures.items() if measure != Measure()}
        return replace(study, choices=_with_roles(study.choices, roles, categories), measures=described)

    return edit_study(drawn.id, edit)


def _with_roles(choices: Choices, roles: Mapping[str, str], categories: set[str]) -> Choices:
    having = {role: tuple(name for name in roles if roles[name] == role) for role in ROLES}
    for role in GROUP, FOLD:
        if len(having[role]) > 1:
            raise InputError(f"Only one column can be the {role.lower()}, but {listed(having[role])} are.")
    return replace(
        choices,
        tests=having[TEST],
        covariates=having[COVARIATE],
        categories=tuple(name for name in having[COVARIATE] if name in categories),
        groups=next(iter(having[GROUP]), None),
        fold_column=next(iter(having[FOLD]), None),
    )
