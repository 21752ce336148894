import io
import json
import stat
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.cohorts import analysed, simulate, update_study
from tests.dashboard import app_test, text_of, wait_until
from ttt_core import Composite, InputError, Measure, Network, Settings, load_result
from ttt_core.base.paths import area
from ttt_core.cli import main
from ttt_core.composites.saved import save_composite, saved_composites
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import add_analysis, analysis_request, list_analyses, open_analysis
from ttt_core.workspace.cache import open_cache
from ttt_core.workspace.reopening import reopen_cohort
from ttt_core.workspace.studies import create_study, open_study, study_names
from ttt_core.workspace.transfer import export, import_file


def exported(item):
    export(item, file := io.BytesIO())
    return file


def repacked(file, change):
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(changed := io.BytesIO(), "w") as target:
        members = {name: source.read(name) for name in source.namelist()}
        for name, content in (members | change(members)).items():
            target.writestr(name, content)
    return changed


def test_a_study_reopens_as_it_was_saved():
    networks = (Network("pairs", (1, 2, 5), pairs=((1, 2), (2, 5))), Network("inner", (3, 4, 7), "within"))
    fields = {"networks": networks, "measures": {"speed": Measure("Tempo", -1, 4, 0.8)}, "set_aside": (3, 4)}
    study = open_study(update_study(simulate().study().id, **fields).id)
    assert {name: getattr(study, name) for name in fields} == fields
    result = load_result(analysed(study).folder)
    assert (result.tests, result.networks) == (("memory", "Tempo", "noise"), networks)
    assert [one.name for one in result.sample.left_out] == ["sub-004", "sub-005"]


def test_no_command_uses_those_who_were_set_aside_later(capsys):
    analysis = analysed(simulate().study())
    update_study(analysis.study, set_aside=(3,))
    assert main(["search", str(analysis.folder), "--kind", "forward"]) == 2
    assert "includes people who have since been set aside" in capsys.readouterr().err


def test_a_failed_import_leaves_nothing(workspace):
    def read(path):
        path.write_text("half")
        raise InputError("bad file")

    with pytest.raises(InputError, match="bad file"):
        create_study("Broken", read)
    assert not [path for path in workspace.rglob("*") if path.is_file()]


def test_export_and_import_in_another_workspace(tmp_path, monkeypatch, capsys):
    study = simulate().study()
    expected = load_result(analysed(study).folder)
    assert main(["studies", "export", study.id, str(tmp_path / "study.ttt")]) == 0
    monkeypatch.setenv("TTT_WORKSPACE", str(tmp_path / "elsewhere"))
    for _ in range(2):
        assert main(["studies", "import", str(tmp_path / "study.ttt")]) == 0
    assert sorted(study_names().values()) == ["Small study", "Small study (imported)"]
    assert {analysis.study for analysis in list_analyses()} == set(study_names())
    main(["studies", "delete", study.id])
    (analysis,) = list_analyses()
    assert open_study(analysis.study).setup == study.setup
    pd.testing.assert_frame_equal((result := load_result(analysis.folder)).summary, expected.summary)
    np.testing.assert_array_equal(reopen_cohort(result).connectomes.edges, study.connectomes.edges)
    main(["studies", "rename", analysis.id, "First look"])
    main(["studies"])
    assert pd.read_csv(io.StringIO(capsys.readouterr().out))["name"].tolist()[1] == "First look"


@pytest.mark.parametrize("elsewhere", [True, False])
def test_one_analysis_travels_with_its_study_and_composites(tmp_path, monkeypatch, elsewhere):
    study = simulate().study()
    analysis, _ = analysed(study), analysed(study, seed=1)
    save_composite(
        analysis.folder, load_result(analysis.folder), Composite((("speed", 1), ("memory", 1))), "Pair"
    )
    file = exported(analysis.id)
    if elsewhere:
        monkeypatch.setenv("TTT_WORKSPACE", str(tmp_path))
    arrived = open_analysis(import_file(file, "one.ttt"))
    assert [one.id for one in list_analyses() if one.study == arrived.study] == [arrived.id]
    assert (arrived.study == study.id) == elsewhere
    result = load_result(arrived.folder)
    assert [one.name for one in saved_composites(arrived.folder, result)] == ["Pair"]
    np.testing.assert_array_equal(reopen_cohort(result).connectomes.edges, study.connectomes.edges)


def test_a_result_without_a_study_travels_with_its_composites(run_to_folder):
    folder = run_to_folder(simulate())
    save_composite(folder, load_result(folder), Composite((("speed", 1), ("memory", 1))), "Pair")
    arrived = open_analysis(import_file(exported(add_analysis(folder).id), "one.ttt"))
    assert [one.name for one in saved_composites(arrived.folder, load_result(arrived.folder))] == ["Pair"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _: {"manifest.json": '{"format": 3}'}, "has format 3, and this release reads up to format 2"),
        (lambda _: {"study/../../outside": "x"}, "holds files that no exported study has"),
        (lambda files: {"study/edges.npy": files["study/edges.npy"][:-1] + b"!"}, "are not those that the"),
        (lambda files: {"study/edges.npy": files["study/edges.npy"][:-99]}, "is damaged"),
        (lambda files: {name: "x" for name in files if name.endswith(".npz")}, "is damaged"),
    ],
)
def test_a_bad_file_is_refused_and_changes_nothing(workspace, change, message):
    study = simulate().study()
    analysed(study)
    file, before = repacked(exported(study.id), change), sorted(workspace.rglob("*"))
    with pytest.raises(InputError, match=message):
        import_file(file, "study.ttt")
    assert sorted(workspace.rglob("*")) == before


def test_an_import_cannot_pose_as_the_demo():
    file = repacked(
        exported(simulate().study().id), lambda _: {"manifest.json": '{"format": 1, "id": "demo"}'}
    )
    assert import_file(file, "study.ttt") != "demo"


def test_a_newer_study_is_listed_and_refused(signed_in):
    path = simulate().study().folder / "study.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 3}))
    assert "has format 3, and this release reads up to format 2. Upgrade" in text_of(app_test("studies"))


def test_deleting_a_study_removes_all_that_came_from_it(workspace):
    kept, doomed = simulate(1).study("Kept"), simulate(2).study("Doomed")
    analysed(kept)
    leftover = load_result(analysed(doomed).folder).arrays.predicted[0, 0].tobytes()
    job = jobs.submit(analysis_request(doomed, Settings(repeats=1000)))
    wait_until(lambda: list(area("partial").glob("*/result.npz")))
    digest = doomed.connectomes.digest
    # Another study's job holds its cache open, and a job killed as it writes leaves a large entry's file.
    with open_cache(kept.connectomes.digest) as other:
        assert len(other) == 2 * 4
        with open_cache(digest) as own:
            Path(own.directory, "orphan.val").write_bytes(leftover)
        assert main(["studies", "delete", doomed.id]) == 0
        assert len(other) == 2 * 4
        assert jobs.find_job(job.id) is None
        assert [analysis.study for analysis in list_analyses()] == list(study_names()) == [kept.id]
        edges = doomed.connectomes.edges[0].tobytes()  # which can still be read by whoever has them mapped
        traces = b"Doomed", doomed.id.encode(), digest.encode(), leftover[:64], edges[:64]
        del doomed
        files = [path for path in workspace.rglob("*") if path.is_file() and not path.name.endswith("-shm")]
        everything = b"".join(path.as_posix().encode() + path.read_bytes() for path in files)
    for trace in traces:
        assert trace not in everything


def test_deleting_a_study_removes_the_shared_cache_of_the_last_release():
    study = simulate().study()
    (shared := area("results-cache") / "cache.db").write_text(study.connectomes.digest)
    assert main(["studies", "delete", study.id]) == 0
    assert not shared.exists()


@pytest.mark.posix("POSIX permissions")
def test_the_workspace_is_its_owners_alone(tmp_path, monkeypatch):
    (folder := tmp_path / "made by hand").mkdir(mode=0o755)
    monkeypatch.setenv("TTT_WORKSPACE", str(folder))
    analysed(simulate().study())
    assert {stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.iterdir()]} == {0o700}
