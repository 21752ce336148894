import gc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as some

from tests.cohorts import TESTS, simulate, update_study
from ttt_core.base.changes import Change
from ttt_core.base.errors import InputError
from ttt_core.data.choices import Measure
from ttt_core.readers.connectomes import ConnectomeOptions
from ttt_core.readers.tables import TableOptions
from ttt_core.workspace.importing import SUMMARY_FILE, Uploads, edge_summary, import_study
from ttt_core.workspace.replacement import replace_table
from ttt_core.workspace.studies import open_study, study_names
from ttt_core.workspace.study_tables import add_tables, remove_table, set_matching


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file() and path.parent.name != "locks")


@pytest.fixture
def study(tmp_path):
    simulate().save(tmp_path)
    return import_study("Mine", tmp_path / "connectomes.npz", ConnectomeOptions())


def add(study, tmp_path, table, name="scores.csv"):
    table.to_csv(tmp_path / name, index=False)
    return add_tables(study.id, [(tmp_path / name, TableOptions())])


def test_an_uploaded_folder_keeps_its_paths_and_goes_with_its_session(workspace):
    uploads = Uploads([("scans/017/rest.txt", b"a"), ("scans\\018\\rest.txt", b"b")])
    assert uploads.name == "scans"
    assert (uploads.source / "018" / "rest.txt").read_bytes() == b"b"
    assert uploads.source.is_relative_to(workspace / "scratch")
    del uploads
    gc.collect()
    assert not files_in(workspace)


@pytest.mark.parametrize("name", ["../x", "a/../../x", "..\\x", "/x", "C:x", "", ".", "a/.. /x", "a\0"])
def test_a_name_that_is_no_plain_path_is_refused(name, workspace):
    with pytest.raises(InputError, match="has a name that cannot be used"):
        Uploads([("good.txt", b""), (name, b"")])
    assert not files_in(workspace)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(some.text("./\\a ", max_size=6))
def test_no_name_leaves_its_folder(workspace, name):
    try:
        uploads = Uploads([(name, b"")])
    except InputError:
        assert not files_in(workspace)
    else:
        assert [path.relative_to(workspace).parts[2] for path in files_in(workspace)] == ["upload"]
        uploads.close()


def test_one_upload_never_overwrites_another():
    with pytest.raises(InputError, match=r"Two uploaded files are named 'rest\.txt'"):
        Uploads([("rest.txt", b"a"), ("rest.txt", b"b")])


@pytest.mark.parametrize("stop_at", [0.3, 0.9])
def test_a_cancelled_import_leaves_nothing(study, tmp_path, workspace, stop_at):
    def progress(share, step):
        if share > stop_at:
            raise KeyboardInterrupt  # like Streamlit's stop, this is no Exception

    before = files_in(workspace)
    with pytest.raises(KeyboardInterrupt):
        import_study("Other", tmp_path / "connectomes.npz", ConnectomeOptions(), progress)
    assert files_in(workspace) == before
    assert list(study_names().values()) == ["Mine"]


def test_the_summary_is_saved_and_made_again_if_damaged(study):
    steps = []
    mean = edge_summary(study, lambda *step: steps.append(step)).mean
    assert not steps
    np.testing.assert_allclose(mean, study.connectomes.edges.mean(axis=0), atol=1e-6)
    (study.folder / SUMMARY_FILE).write_bytes(b"PK\3\4")
    np.testing.assert_array_equal(edge_summary(study).mean, mean)


def test_roles_are_suggested_follow_their_columns_and_are_dropped_aloud(study, tmp_path):
    table = simulate().table
    study, _ = add(study, tmp_path, table.assign(sex=[1, 2] * 30, family_id=np.arange(60) // 3))
    assert study.choices.tests == tuple(TESTS)
    assert study.choices.covariates == ("age", "site", "sex")
    used = study.prepared().provenance.choices
    assert ("sex" in used.categories, used.groups) == (True, "family_id")
    choices = replace(study.choices, tests=("memory", "noise"))
    study = update_study(study.id, choices=choices, measures={"memory": Measure(minutes=5)})

    study, _ = add(study, tmp_path, table[["id", "memory"]].assign(memory=np.arange(60) + 0.5), "later.csv")
    assert study.choices.tests == ("memory (scores.csv)", "noise", "memory (later.csv)")
    assert study.measures == {"memory (scores.csv)": Measure(minutes=5)}

    first = study.path(study.tables[0].file)
    study, notes = remove_table(study.id, study.tables[0])
    assert (study.choices.tests, study.choices.covariates, study.measures) == (("memory",), (), {})
    assert "'memory (scores.csv)', 'noise', 'age'" in notes[0]
    assert not first.parent.exists()
    assert study.cohort().scores["memory"].tolist() == (np.arange(60) + 0.5).tolist()
    assert remove_table(study.id, study.tables[0])[0].choices.tests == ()
    assert not files_in(study.folder / "files")


def test_a_replaced_table_is_deleted_and_needs_a_new_yes(study, tmp_path):
    table = simulate().table
    study, _ = set_matching(add(study, tmp_path, table)[0].id, match_by_order=Change(False, True))
    assert add(study, tmp_path, table)[1] == ["The study has this table already."]
    table.assign(memory=-table["memory"]).to_csv(tmp_path / "scores.csv", index=False)
    study, _ = replace_table(study.id, study.tables[0], tmp_path / "scores.csv", TableOptions())
    assert not study.choices.match_by_order
    assert (study.cohort().scores["memory"] < 0).all()
    assert len(files_in(study.folder / "files")) == 1


def test_an_unreadable_table_adds_none(study, tmp_path):
    (tmp_path / "empty.csv").touch()
    with pytest.raises(InputError, match=r"empty\.csv: the file is empty"):
        add_tables(study.id, [(tmp_path / name, TableOptions()) for name in ("scores.csv", "empty.csv")])
    assert not open_study(study.id).tables
    assert not files_in(study.folder / "files")


def test_no_table_lands_in_the_demo(study, tmp_path, workspace):
    before = files_in(workspace)
    with pytest.raises(InputError, match="its data cannot be changed"):
        add(replace(study, id="demo"), tmp_path, simulate().table)
    assert files_in(workspace) == before
