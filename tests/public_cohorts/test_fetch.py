"""`ttt fetch`, and the studies that it sets up."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from tests.mirror import CC200, PHENOTYPES, SERIES, YALE, abide_files, matrix_path, write_folder, yale_files
from ttt_core.base.changes import StudyChanged
from ttt_core.base.errors import InputError
from ttt_core.cli import main
from ttt_core.workspace.studies import open_study, study_names
from ttt_core.workspace.study_columns import answer_expected


def edited(files, table, edit):
    path = f"{YALE}phenotype/{table}.tsv"
    frame = edit(pd.read_csv(io.BytesIO(files[path]), sep="\t"))
    return files | {path: frame.to_csv(sep="\t", index=False).encode()}


def from_folder(key, folder, files):
    assert main(["fetch", key, "--from", str(write_folder(folder, files))]) == 0
    return open_study(key)


def test_the_terms_are_listed_without_a_download(mirror, capsys):
    assert main(["fetch"]) == 0
    out, err = capsys.readouterr()
    table = pd.read_csv(io.StringIO(out), index_col="cohort")
    assert table["size"].str.contains("estimate").all()
    assert "CC0" in table["licence"]["yale"]
    assert "Di Martino" in table["citation"]["abide"]
    assert "real download has not been run" in err
    assert not mirror.asked


def test_the_papers_cohort_is_set_up_but_for_the_unknown_columns(mirror, workspace, capsys):
    files = yale_files(24, nodes=8)
    del files[matrix_path(3, "SST")]
    files[matrix_path(5, "eyes")] = files[matrix_path(5, "eyes")][:100]
    mirror.put(files)
    assert main(["fetch", "yale"]) == 0
    out, err = capsys.readouterr()
    assert out.splitlines() == ["id,name,participants,runs", "yale,YaleNeuroConnect,24,8"]
    assert err.index("Licence: CC0") < err.index("1 file could not be had")
    assert "on the Data page: 'Vocabulary' and 'Matrix Reasoning'" in err
    assert not list((workspace / "downloads").iterdir())

    study = open_study("yale")
    with pytest.raises(InputError, match="still asks which columns hold 'Vocabulary' and 'Matrix"):
        study.prepared()
    vocabulary, matrices = study.expected
    answer_expected("yale", vocabulary, "wasi_vocab_t")
    for stale in (vocabulary, "wasi_vocab_raw"), (matrices, "wasi_vocab_t"), (matrices, "gone"):
        with pytest.raises(StudyChanged):
            answer_expected("yale", *stale)
    prepared = answer_expected("yale", matrices, "wasi_matrix_t").prepared()

    assert len(prepared.tests) == 16 + 5
    assert prepared.cohort.scores["Vocabulary"].min() >= 44
    assert prepared.measures["BRIEF-A Shift"].direction == -1
    assert prepared.provenance.choices.quantities == ("age_at_test", "HighestYearOfSchool")
    assert prepared.provenance.choices.categories == ("Sex", "Race", "EnglishPrimary_1_OrSecondary_2_")
    left_out = {person.name: person.reason for person in prepared.provenance.left_out}
    assert left_out == {"sub-pa0003": "missing run SST", "sub-pa0005": "missing run eyes"}
    assert "Cite OpenNeuro ds007286" in prepared.provenance.notes[0]
    place = study.connectomes.runs.index("nBack")
    matrix = np.loadtxt(io.BytesIO(files[matrix_path(7, "nBack")]))
    assert study.connectomes.edges[7, place] == pytest.approx(matrix[np.triu_indices(8, 1)])

    mirror.asked.clear()
    assert main(["fetch", "yale"]) == 0
    assert "It is a study already" in capsys.readouterr().err
    assert not mirror.asked
    assert not open_study("yale").expected


def test_a_column_or_table_that_is_not_found_is_asked_for_and_never_guessed(offline, tmp_path):
    files = edited(
        yale_files(24, nodes=8), "demographics", lambda t: t.rename(columns={"age_at_test": "age"})
    )
    files = edited(files, "bnt", lambda t: t.assign(Sex=3 - np.arange(24) % 2))  # unlike the demographics'
    del files[f"{YALE}phenotype/wrat.tsv"]
    study = from_folder("yale", tmp_path, files)
    assert [column.title for column in study.expected] == ["Reading", "Vocabulary", "Matrix Reasoning", "Age"]
    assert "age" not in study.choices.covariates
    assert "Sex (demographics.tsv)" in study.choices.categories
    for expected, column in zip(study.expected, [None, None, None, "age"], strict=True):
        study = answer_expected("yale", expected, column)
    assert len(study.prepared().tests) == 18
    assert study.prepared().cohort.covariates.shape == (24, 5)


def test_offline_the_command_says_so_and_leaves_no_study(offline, capsys):
    assert main(["fetch", "yale"]) == 2
    assert "This computer may be offline" in capsys.readouterr().err
    assert not study_names()


def test_a_wrong_folder_is_refused(offline, tmp_path, capsys):
    write_folder(tmp_path / "abide", abide_files(4))
    write_folder(tmp_path / "twice", {"a/bnt.tsv": b"1", "b/bnt.tsv": b"2"})
    for name, message in ("absent", "is not a folder"), ("abide", "none of the tables"), ("twice", "differ"):
        assert main(["fetch", "yale", "--from", str(tmp_path / name)]) == 2
        assert message in capsys.readouterr().err
    assert not study_names()


def test_abide_from_a_folder_has_the_people_of_the_download(mirror, tmp_path):
    mirror.put(files := abide_files(26))
    assert main(["fetch", "abide"]) == 0
    downloaded = open_study("abide").prepared()
    assert downloaded.tests == ("Full-scale IQ", "Verbal IQ", "Performance IQ", "SRS total", "ADOS total")
    assert list(downloaded.cohort.covariates) == ["AGE_AT_SCAN", "SEX", "SITE_ID", "func_mean_fd"]
    assert downloaded.cohort.subgroups["Diagnosis"].tolist()[:2] == ["control", "autism"]  # 50003 and 50005
    assert downloaded.cohort.scores.count().tolist() == [24, 23, 24, 24, 24]
    assert "Language (by centres)" in [network.name for network in downloaded.networks]
    scores = downloaded.cohort.scores
    del downloaded  # Windows cannot delete mapped edges

    assert main(["studies", "delete", "abide"]) == 0
    del files[CC200]
    study = from_folder("abide", tmp_path, files)
    pd.testing.assert_frame_equal(study.prepared().cohort.scores, scores)
    assert not study.networks
    assert any("cc200_roi_atlas.nii.gz was not among the files" in note for note in study.connectomes.notes)


def test_the_real_table_raises_no_question_for_any_of_its_people(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("TTT_DATA", str(real_data))
    table = (real_data / "abide" / "phenotypes.csv").read_bytes()
    names, rng = set(pd.read_csv(io.BytesIO(table))["FILE_ID"]) - {"no_filename"}, np.random.default_rng(0)
    series = {
        name: "\n".join(" ".join(map(str, row)) for row in rng.random((12, 6))) for name in sorted(names)
    }
    files = {SERIES.format(name): text.encode() for name, text in series.items()}
    cohort = from_folder("abide", tmp_path, files | {PHENOTYPES: table}).prepared().cohort
    assert cohort.scores.count().tolist() == [811, 721, 735, 300, 301]
    assert cohort.subgroups["Diagnosis"].value_counts().to_dict() == {"control": 468, "autism": 403}
    assert cohort.covariates["SITE_ID"].nunique() == 20


def test_a_mirror_of_the_real_files_gives_networks_by_overlap(real_data, mirror, monkeypatch):
    monkeypatch.setenv("TTT_DATA", str(real_data))
    lines = (real_data / "abide" / "phenotypes.csv").read_bytes().splitlines(keepends=True)
    rows = [line for line in lines if b",NYU_00509" in line or b",Pitt_005000" in line][:20]
    with zipfile.ZipFile(real_data / "abide" / "timeseries.zip") as archive:
        names = {name.removesuffix("_rois_cc200.1D"): name for name in archive.namelist()}
        wanted = [name for name in names if name.encode() in b"".join(rows)]
        mirror.put({SERIES.format(name): archive.read(names[name]) for name in wanted})
        series = np.loadtxt(archive.open(names["NYU_0050952"]))
    mirror.put(
        {PHENOTYPES: b"".join([lines[0], *rows]), CC200: (real_data / "abide/CC200.nii.gz").read_bytes()}
    )
    assert main(["fetch", "abide"]) == 0
    study = open_study("abide")
    assert {"Language", "Working memory"} <= {network.name for network in study.networks}
    assert study.load_atlas().n_nodes == 200
    edges = study.connectomes.edges[study.connectomes.participants.index("NYU_0050952"), 0]
    assert edges == pytest.approx(np.arctanh(np.corrcoef(series.T)[np.triu_indices(200, 1)]), abs=1e-5)


def test_a_short_file_in_the_users_folder_is_named_and_left_where_it_is(offline, tmp_path, capsys):
    files, path = yale_files(24, nodes=8), matrix_path(5, "eyes")
    write_folder(tmp_path, files | {path: files[path][:200]})
    assert main(["fetch", "yale", "--from", str(tmp_path)]) == 2
    assert path.rpartition("/")[2] in capsys.readouterr().err
    assert (tmp_path / path).exists()
    assert not study_names()


def test_ids_that_match_nobody_are_left_for_the_data_page(offline, tmp_path):
    files = edited(
        yale_files(24, nodes=8), "demographics", lambda t: t.assign(code=list("ABCDEFGHIJKLMNOPQRSTUVWX"))
    )
    study = from_folder("yale", tmp_path, files)
    assert len(study.choices.covariates) == 5
    with pytest.raises(InputError, match=r"demographics\.tsv: no column matches.*Choose the ID column"):
        study.cohort()
