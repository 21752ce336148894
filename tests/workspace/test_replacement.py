"""A newer table in the place of an old one, and analyses from before and after."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.cohorts import TESTS, analysed, simulate, update_study
from ttt_core import Composite, Measure, load_result
from ttt_core.base.changes import Change
from ttt_core.commands.worker import work
from ttt_core.composites.saved import save_composite, saved_composites
from ttt_core.confirmation.task import both_parts
from ttt_core.data.choices import Choices
from ttt_core.data.options import TableOptions
from ttt_core.data.settings import Settings
from ttt_core.readers.tables import read_table
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import analysis_request, list_analyses, why_not_resumable
from ttt_core.workspace.analysis_titles import CHANGED, analysis_titles, changed_since
from ttt_core.workspace.replacement import compare_tables, newer_options, replace_table
from ttt_core.workspace.store import write_json
from ttt_core.workspace.study_tables import add_tables, set_matching


def replaced(study, path):
    """The preview of the first table's replacement, and the study after it."""
    options = newer_options(study.read_tables()[0].options, path)
    sentences = compare_tables(study, study.tables[0], read_table(path, options)).sentences
    return sentences, replace_table(study.id, study.tables[0], path, options)[0]


def workbook(path, **sheets):
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False)
    return path


def test_the_preview_names_every_planted_change_and_roles_follow(tmp_path):
    cohort = simulate()
    cohort.table = cohort.table.assign(site=np.arange(60) % 3, family_id=np.arange(60) // 2, spare=0.5)
    table, cohort.table = cohort.table, cohort.table.iloc[:58]
    study = simulate().study(tables=(), choices=Choices(tests=()))
    cohort.table.to_csv(tmp_path / "old.csv", index=False)
    add_tables(study.id, [(tmp_path / "old.csv", TableOptions())])
    choices = Choices(tests=tuple(TESTS), covariates=("age", "site"))
    study = update_study(study.id, choices=choices, measures={"memory": Measure(minutes=5)})
    names = {"age": "years", "site": "place", "family_id": "kin", "memory": "recall"}
    newer = table.iloc[3:].drop(columns="spare").assign(noise=np.nan, extra=np.arange(57) + 0.5)
    newer.loc[10, "speed"] = 101.5
    sentences, study = replaced(study, workbook(tmp_path / "new.xlsx", Data=newer.rename(columns=names)))
    assert sentences == [
        "'Data' is read from it.",
        "It has rows for 57 participants, where the old one has 58.",
        "Lost: 3 participants ('sub-001', 'sub-002' and 'sub-003').",
        "Gained: 2 participants ('sub-059' and 'sub-060').",
        *(
            f"'{old}' seems to be named '{new}' now, and keeps its role."
            for old, new in sorted(names.items())
        ),
        "Columns gone: 'spare'.",
        "Columns emptied: 'noise'.",
        "Columns with changed values: 'speed'.",
        "New columns: 'extra'.",
    ]
    choices = study.choices
    assert (choices.tests, choices.covariates) == (("recall", "speed", "noise"), ("years", "place"))
    assert (choices.categories, choices.groups) == (("place",), "kin")
    assert study.measures == {"recall": Measure(minutes=5)}


def test_saved_composites_follow_a_column_through_its_new_names(tmp_path):
    cohort, seen = simulate(n=90), []
    study = cohort.study(set_aside=tuple(range(30)))
    for number, name in enumerate(("memory", "recall", "words", "memory"), 1):
        cohort.table.rename(columns={"memory": name}).to_csv(path := tmp_path / f"{number}.csv", index=False)
        study = replaced(study, path)[1]
        folder = analysed(study, repeats=1, permutations=0).folder
        seen.append((name, folder, load_result(folder)))
        save_composite(*seen[-1][1:], Composite(((name, number), ("speed", 1))), str(number))
        for shown, folder, result in seen:
            weights = [dict(one.weights) for one in saved_composites(folder, result)]
            assert weights == [{shown: weight, "speed": 1} for weight in range(1, number + 1)]
            aside = both_parts(study, result, (shown,))[1]
            np.testing.assert_allclose(aside.scores[shown], cohort.table["memory"][:30])


@pytest.mark.parametrize(("name", "said"), [("Followup", "."), ("Later", ", and not 'Followup' as before.")])
def test_the_chosen_sheet_is_kept_or_its_loss_is_said(tmp_path, name, said):
    table = simulate().table
    later = table.assign(memory=table["memory"] + 50)
    study = simulate().study(tables=(), choices=Choices(tests=()))
    old = workbook(tmp_path / "old.xlsx", Baseline=table, Followup=later.iloc[:50])
    study, _ = add_tables(study.id, [(old, TableOptions(sheet="Followup"))])
    sentences, study = replaced(study, workbook(tmp_path / "new.xlsx", Baseline=table, **{name: later}))
    read = study.read_tables()[0].options.sheet
    assert read == ("Followup" if name == "Followup" else "Baseline")
    assert sentences[0] == f"'{read}' is read from it{said}"


def test_analyses_say_what_sets_them_apart_and_whether_their_study_has_changed():
    study, quick = simulate(n=90).study(), {"repeats": 1, "permutations": 0}
    first = analysed(study, **quick)
    assert analysis_titles([first]) == {first.id: "Small study, n = 90"}
    study, _ = set_matching(study.id, where=Change((), Choices(where="site!=west").where))
    second, third = analysed(study, **quick), analysed(study, kernel="linear", **quick)
    titles, n = analysis_titles(list_analyses()), (simulate(n=90).table["site"] != "west").sum()
    assert titles[first.id] == f"{first.name} {CHANGED}"
    assert titles[second.id] == f"Small study, n = {n}: site != west"
    assert titles[third.id] == f"{titles[second.id]}; kernel linear"
    assert (changed_since(first), changed_since(third)) == (["rows, runs or roles"], [])


def test_a_title_names_only_the_covariates_that_differ():
    study = simulate().study()

    def with_covariates(*names):
        changed = replace(study, choices=replace(study.choices, covariates=names))
        return analysed(changed, repeats=1, permutations=0).id

    first, more, fewer = with_covariates("age"), with_covariates("age", "site"), with_covariates()
    assert analysis_titles(list_analyses()) == {
        first: "Small study, n = 60",
        more: "Small study, n = 60: covariate site",
        fewer: "Small study, n = 60: without covariate age",
    }


def test_a_job_can_be_resumed_only_where_that_can_work(tmp_path):
    cohort = simulate()
    study = cohort.study()

    def stopped(settings):
        request = analysis_request(study, settings)
        job = jobs.Job(request.id, request.task, "", study.id, request.analysis, 0, 0, 0, "cancelled")
        job.folder.mkdir()
        write_json(job.folder / "request.json", request)
        return job.save()

    cancelled, refused = stopped(Settings()), stopped(Settings(folds=100))
    work(refused)
    assert why_not_resumable(jobs.find_job(refused.id)) == "It would stop at the same point again."
    assert why_not_resumable(cancelled) is None
    cohort.table.iloc[:50].to_csv(tmp_path / "newer.csv", index=False)
    replaced(study, tmp_path / "newer.csv")
    assert why_not_resumable(cancelled) == "The study has changed since it was started."
