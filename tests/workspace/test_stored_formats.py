"""A simulated study as each format stored it. Every later release must open all of it."""

import hashlib
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.cohorts import analysed, simulate, update_study
from ttt_core import Measure, load_result, read_connectomes
from ttt_core.brain_map.running import MapTask
from ttt_core.commands.worker import carry_out
from ttt_core.composites import saved as composites
from ttt_core.composites.refit import PermutationTask
from ttt_core.composites.searches import search_headlines
from ttt_core.confirmation import record as confirmation
from ttt_core.confirmation.task import both_parts, find_confirmation
from ttt_core.controls import finished_controls
from ttt_core.controls.running import ControlTask
from ttt_core.controls.verdicts import VerdictsTask
from ttt_core.replication.task import finished_replications
from ttt_core.results.verdicts import findings
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import list_analyses
from ttt_core.workspace.analysis_titles import changed_since
from ttt_core.workspace.removal import delete_analysis
from ttt_core.workspace.reopening import reopen_cohort
from ttt_core.workspace.studies import open_study
from ttt_core.workspace.tasks import Context
from ttt_core.workspace.transfer import import_file

STORED = Path(__file__).parents[1] / "stored"


def unpacked(workspace, name, found_as="a workspace"):
    """Its one analysis."""
    if found_as == "a workspace":
        zipfile.ZipFile(STORED / name).extractall(workspace)
        (workspace / "studies").mkdir()
        (workspace / "study").rename(workspace / "studies" / list_analyses()[0].study)
    else:
        import_file(STORED / name, name)
    (analysis,) = list_analyses()
    return analysis


@pytest.mark.parametrize("found_as", ["a workspace", "an exported file"])
def test_format_2(workspace, found_as):
    analysis = unpacked(workspace, "format-2.ttt", found_as)
    study, context = open_study(analysis.study), Context(analysis.folder)
    assert study.name == "Simulated study of format 2"
    assert (len(study.set_aside), study.load_atlas().n_nodes, study.choices.subgroups) == (
        40,
        12,
        ("speed group",),
    )
    assert not changed_since(analysis)
    result, expected = VerdictsTask().stored(context), pd.read_csv(STORED / "format-2-summary.csv")
    pd.testing.assert_frame_equal(findings(result)[expected.columns], expected)
    assert result.provenance.choices.covariates == ("age", "memory site")
    assert result.sample.subgroups["speed group"].nunique() == 2

    pair, scale = composites.all_saved(analysis.folder, result)
    assert (pair.weights, scale.parts.tests) == ((("memory", 1), ("speed", 0.5)), result.tests)
    assert PermutationTask(pair, 99).stored(context)["p"][0] == 0.01
    assert find_confirmation(result, pair).confirmation.n_trained == 80
    assert len(search_headlines(analysis.folder, result)) == 4 * 3
    assert {"random", "whole-brain", "grid"} <= {
        one.kind for one in finished_controls(analysis.folder, result)
    }
    assert MapTask.of("memory", "memory").stored(context)["pattern"].shape == (2, 30)
    assert finished_replications(context)[0].headline.endswith("and 1 of 1 composite.")

    delete_analysis(analysis)
    again = load_result(analysed(study, repeats=2, folds=5).folder)
    np.testing.assert_allclose(again.summary["r2"], expected["r2"], atol=1e-5)


@pytest.mark.parametrize("found_as", ["a workspace", "an exported file"])
def test_format_1(workspace, found_as):
    analysis = unpacked(workspace, "format-1.ttt", found_as)
    study, folder, result = open_study(analysis.study), analysis.folder, load_result(analysis.folder)
    assert study.name == "Simulated study of format 1"
    assert (len(study.set_aside), study.load_atlas().n_nodes, study.networks[1].nodes) == (
        40,
        12,
        (3, 10, 11),
    )
    assert study.measures["speed"] == Measure(minutes=5, reliability=0.8)
    assert result.settings.covariate_shape == "linear"
    expected = pd.read_csv(STORED / "format-1-summary.csv")
    pd.testing.assert_frame_equal(result.summary, expected)

    (pair, scale), context = composites.all_saved(folder, result), Context(folder)
    assert (pair.weights, scale.parts.tests) == ((("memory", 1), ("speed", 0.5)), result.tests)
    assert PermutationTask(pair, 99).stored(context)["p"].tolist() == [0.01, 0.25, 0.01]
    assert [event.kind for event in confirmation.history(study)] == ["drawn", "look"]
    assert find_confirmation(result, pair).confirmation.n_trained == 80
    assert len(search_headlines(folder, result)) == 4 * 3
    assert {"random", "whole-brain", "grid"} <= {one.kind for one in finished_controls(folder, result)}
    assert MapTask.of("memory", "memory").stored(context)["pattern"].shape == (2, 30)

    delete_analysis(analysis)
    again = load_result(analysed(study, repeats=2, folds=5, covariate_shape="linear").folder)
    pd.testing.assert_frame_equal(again.summary, expected, atol=1e-5)


def test_a_job_of_format_1_is_listed_and_can_be_resumed(workspace):
    study = import_file(STORED / "format-1.ttt", "format-1.ttt")
    (analysis,) = list_analyses()
    plan = {"kind": "grid", "repeats": 1, "sets": 0, "first": [], "second": []}
    both = {
        "format": 1,
        "task": "controls.running:control_job",
        "title": "Control",
        "study": study,
        "analysis": analysis.id,
    }
    files = {
        "request": {"arguments": {"analysis_id": analysis.id, "plan": plan}},
        "job": {"id": "a1", "submitted": 1.0, "pid": 0, "process_started": 1.0, "state": "cancelled"},
    }
    (workspace / "jobs" / "a1").mkdir(parents=True)
    for name, content in files.items():
        (workspace / "jobs" / "a1" / f"{name}.json").write_text(json.dumps(both | content))
    (job,) = jobs.list_jobs()
    carry_out(jobs.request_of(job))
    assert ControlTask("grid", 1).stored(Context(analysis.folder))


@pytest.mark.parametrize(("column", "groups"), [("Family ID", None), ("Mother_ID", "Mother_ID")])
def test_format_1_keeps_what_its_user_chose(column, groups):
    """Its page suggested `Family ID` as the group and `site` as a category, but knew neither other name."""
    cohort, codes = simulate(), np.arange(60) % 6
    cohort.table = cohort.table.assign(
        **{column: np.arange(60) // 2},
        site=codes,
        center=codes[::-1] // 2,
        city=["Paris, TX"] * 59 + ["Paris"],
    )
    path = (study := cohort.study()).folder / "study.json"
    stored = json.loads(path.read_text("utf-8")) | {"format": 1}
    stored["setup"]["choices"] |= {"covariates": ["site", "center"], "where": [["city", "Paris, TX"]]}
    del stored["setup"]["choices"]["quantities"], stored["setup"]["choices"]["exclude"]
    path.write_text(json.dumps(stored))
    prepared = open_study(study.id).prepared()
    used = prepared.provenance.choices
    assert (used.groups, used.categories, len(prepared.cohort.rows)) == (groups, ("center",), 59)
    assert any("not kept in one fold" in text for text in prepared.provenance.warnings) == (groups is None)


def test_what_format_1_saved_under_a_display_name_outlasts_that_name(workspace):
    """`memory` is made the label of a column `m1`, as that release would have stored it."""
    analysis = unpacked(workspace, "format-1.ttt")
    folder = workspace / "studies" / analysis.study
    stored = json.loads((folder / "study.json").read_text())
    setup = stored["setup"]
    setup["choices"]["tests"][0] = "m1"
    setup["measures"]["m1"] = setup["measures"].pop("memory") | {"label": "memory"}
    (folder / "study.json").write_text(json.dumps(stored))
    table = folder / setup["tables"][0]["file"]
    table.write_text(table.read_text().replace(",memory,", ",m1,", 1))

    study = update_study(analysis.study, measures={"m1": Measure("Recall")})
    again = analysed(study, repeats=1, folds=5, permutations=0)
    for one, name in (analysis, "memory"), (again, "Recall"):
        result = load_result(one.folder)
        pair, scale = composites.all_saved(one.folder, result)
        assert (pair.tests, scale.tests) == ((name, "speed"), (name, "speed", "noise"))
        assert len(both_parts(study, result, pair.tests)[1].rows) == 40


def test_a_result_of_format_1_reopens_correlations_as_that_release_read_them(tmp_path):
    """It left r as it was, where ones on the diagonal now turn it into Fisher z."""
    matrices = np.tanh(simulate(n=120).matrices).astype(np.float32)
    matrices[..., range(12), range(12)] = 1
    np.save(path := tmp_path / "r.npy", matrices)
    edges = matrices[..., *np.triu_indices(12, 1)]
    np.testing.assert_allclose(read_connectomes(path).edges, np.arctanh(edges), rtol=1e-5)

    with zipfile.ZipFile(STORED / "format-1.ttt") as archive:
        (member,) = (name for name in archive.namelist() if name.endswith("result.npz"))
        arrays = dict(np.load(archive.open(member)))
    about = json.loads(arrays.pop("about").tobytes())
    del about["inputs"]["study"]
    about["inputs"]["connectomes"] = {
        "sha256": hashlib.sha256(edges.tobytes()).hexdigest(),
        "path": str(path),
        "options": {"kind": None, "values": None},
    }
    np.savez(tmp_path / "result.npz", about=np.frombuffer(json.dumps(about).encode(), np.uint8), **arrays)
    np.testing.assert_array_equal(reopen_cohort(load_result(tmp_path)).connectomes.edges, edges)
