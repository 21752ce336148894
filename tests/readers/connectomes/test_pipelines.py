"""Simulated folders, laid out as each pipeline leaves them, give the planted edges with no option."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from tests.readers.connectomes.test_connectomes import save_cifti, save_matlab_73, zipped
from ttt_core.base.errors import InputError
from ttt_core.base.questions import OpenQuestions
from ttt_core.cli import main
from ttt_core.data.choices import Choices
from ttt_core.readers.connectomes import ConnectomeOptions, read_connectomes, survey
from ttt_core.readers.matching.cohort import build_cohort
from ttt_core.readers.tables import table_from_frame

N, PEOPLE = 12, 8
UPPER = np.triu_indices(N, 1)
NAMES = [f"{side}_{area}" for side in "LR" for area in "ABCDEF"]
IDS = tuple(f"sub-{number:02}" for number in range(1, PEOPLE + 1))
NUMBERS = tuple(f"{number:03}" for number in range(101, 101 + PEOPLE))
_rng = np.random.default_rng(0)
SERIES = _rng.normal(size=(PEOPLE, 60, N)) + _rng.normal(size=(PEOPLE, 60, 1)) * _rng.random(N)
R = np.array([np.corrcoef(series.T) for series in SERIES])
Z = np.arctanh(R * (1 - np.eye(N)))
PHENOTYPES = "id,group,score\nsub-01,ADHD,3\nsub-02,control,4\nsub-03,ADHD,4\n"


def put(path, content, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    elif isinstance(content, dict):
        savemat(path, content)
    elif isinstance(content, pd.DataFrame):
        content.to_csv(path, sep="\t", **{"index": False, **options})
    else:
        np.savetxt(path, content, delimiter="\t")


def named(values):
    return pd.DataFrame(values, columns=NAMES[: values.shape[1]])


def read(folder, **options):
    return read_connectomes(folder, ConnectomeOptions(**options))


def check(got, participants=IDS, runs=1):
    assert got.participants == participants and len(got.runs) == runs
    np.testing.assert_allclose(got.edges[:, -1], Z[:, *UPPER], atol=1e-6)


def answers(folder, **options):
    with pytest.raises(OpenQuestions) as asked:
        read(folder, **options)
    (question,) = asked.value.questions
    return {answer.label: answer.value for answer in question.answers}


def xcp_d(folder, atlases=(("Gordon", N),)):
    for place, (sub, series) in enumerate(zip(IDS, SERIES, strict=True)):
        # Someone with a single run has no combined file.
        runs = {"_dir-AP_run-1": series[:30], "_dir-PA_run-2": series[30:], "": series}
        for run, part in (runs if place else {"_dir-AP_run-1": series}).items():
            stem = folder / sub / "func" / f"{sub}_task-rest{run}"
            put(stem.with_name(f"{stem.name}_design.tsv"), named(part[:, :6]))
            for atlas, n in atlases:
                start, r = f"{stem.name}_space-fsLR_seg-{atlas}_stat", np.corrcoef(part[:, :n].T)
                put(
                    stem.with_name(f"{start}-pearsoncorrelation_relmat.tsv"),
                    named(r).set_axis(NAMES[:n]),
                    index=True,
                )
                put(stem.with_name(f"{start}-pearsoncorrelation_desc-20volumes_relmat.tsv"), named(r / 2))
                put(stem.with_name(f"{start}-mean_timeseries.tsv"), named(part[:, :n]))
                put(stem.with_name(f"{start}-reho_bold.tsv"), named(r[:1]))
            save_cifti(
                stem.with_name(f"{stem.name}_seg-Gordon_stat-pearsoncorrelation_boldmap.pconn.nii"), R[0]
            )
    put(folder / "atlases/atlas-Gordon_dseg.tsv", "index\tlabel\n1\tL_A\n")
    return folder


def test_xcp_d(tmp_path):
    got = read(xcp_d(tmp_path / "xcp_d"))
    check(got)
    assert got.runs == ("rest",) and got.node_names == tuple(NAMES)
    assert "this was read: XCP-D correlation matrices (space-fsLR, seg-Gordon," in got.notes[0]
    assert "XCP-D time series (22)" in got.notes[-1] and "combined file (14)" in got.notes[-1]
    assert not any("sub-" in note for note in got.notes)
    for options in {"pattern": "*_relmat.tsv"}, {"kind": "timeseries"}, {"files": "timeseries"}:
        check(read(tmp_path, **options))
    assert read(zipped(tmp_path / "xcp_d")).digest == got.digest
    assert len(read(tmp_path / "xcp_d", pattern="*_run-*").runs) == 2


def test_several_atlases_are_listed_with_counts_and_each_answer_works(tmp_path):
    offered = answers(xcp_d(tmp_path, (("Gordon", N), ("4S156Parcels", 7))))
    assert list(offered) == [
        f"XCP-D correlation matrices, seg-{a} (22 files)" for a in ("4S156Parcels", "Gordon")
    ]
    assert [read(tmp_path, files=name).n_nodes for name in offered.values()] == [7, N]
    check(read(tmp_path, files="gordon"))
    others = survey(tmp_path, ConnectomeOptions(files="gordon")).kinds
    assert len(others) == 6 and all(survey(tmp_path, ConnectomeOptions(files=one.value)) for one in others)
    with pytest.raises(InputError, match=r"`files` is 'Glasser', which is no kind of file here: .*seg-4S"):
        read(tmp_path, files="Glasser")


def test_the_command_names_the_answer_to_give(tmp_path, capsys):
    xcp_d(tmp_path / "xcp_d", (("Gordon", N), ("Glasser", 7)))
    put(tmp_path / "scores.csv", PHENOTYPES)
    inputs = [
        "--connectomes",
        tmp_path / "xcp_d",
        "--scores",
        tmp_path / "scores.csv",
        "--out",
        tmp_path / "out",
    ]
    assert main(["run", *map(str, inputs)]) == 2
    assert (
        "seg-Gordon (22 files): --files '*_space-fsLR_seg-Gordon_stat-pearsoncorrelation_relmat.tsv'"
        in capsys.readouterr().err
    )


def test_two_copies_of_a_pipelines_output_are_not_mixed(tmp_path):
    for place, sub in enumerate(IDS):
        for folder, factor in ("gsr", 1), ("nogsr", 2):
            put(tmp_path / folder / sub / f"{sub}_task-rest_relmat.tsv", factor * Z[place])
    check(read(tmp_path, files=answers(tmp_path)["BIDS connectivity matrices, gsr (8 files)"]))


def test_giga_connectome(tmp_path):
    for sub, series, r in zip(IDS, SERIES, R, strict=True):
        stem = f"{sub}/ses-a/func/{sub}_ses-a_task-rest_run-01_seg-Schaefer100"
        put(tmp_path / f"{stem}_meas-PearsonCorrelation_desc-denoiseSimple_relmat.tsv", pd.DataFrame(r))
        put(tmp_path / f"{stem}_desc-denoiseSimple_timeseries.tsv", pd.DataFrame(series[:30]))
    check(read(tmp_path))


def test_halfpipe(tmp_path):
    def write(feature):
        for sub, series, r in zip(IDS, SERIES, R, strict=True):
            stem = f"halfpipe/{sub}/func/task-rest/{sub}_task-rest_feature-{feature}_atlas-power"
            put(tmp_path / f"{stem}_desc-correlation_matrix.tsv", r)
            put(tmp_path / f"{stem}_desc-covariance_matrix.tsv", np.cov(series.T))
            put(tmp_path / f"{stem}_timeseries.tsv", series[:30])
            put(tmp_path / f"fmriprep/{sub}/func/{sub}_task-rest_from-scanner_to-T1w_xfm.txt", np.eye(4))

    write("corr")
    check(read(tmp_path))
    write("corrGSR")
    assert [label.split(", ")[1] for label in answers(tmp_path)] == [
        "feature-corr (8 files)",
        "feature-corrGSR (8 files)",
    ]


def test_dpabi(tmp_path):
    ids = tuple(f"{group}_{number:03}" for group in ("AD", "NC") for number in range(1, 5))

    def write(folder):
        for name, series, r, z in zip(ids, SERIES, R, Z + np.diag([np.inf] * N), strict=True):
            for kind, values in (
                ("ROISignals", series[:30]),
                ("ROICorrelation", r),
                ("ROICorrelation_FisherZ", z),
            ):
                put(tmp_path / "Results" / folder / f"{kind}_{name}.txt", values)
                put(tmp_path / "Results" / folder / f"{kind}_{name}.mat", {kind: values})
            put(
                tmp_path / "Results" / folder / f"ROI_OrderKey_{name}.tsv",
                "Order\tROI Definition\n1\taal.nii\n",
            )
            put(tmp_path / "RealignParameter" / name / "rp_rest.txt", series[:, :6])

    write("ROISignals_FunImgARCWF")
    for options in {}, {"pattern": "ROICorrelation_*.txt"}:
        check(read(tmp_path, **options), ids)
    write("ROISignals_FunImgARglobalCWF")
    offered = answers(tmp_path)
    assert len(offered) == 2
    check(read(tmp_path, files=max(offered.values())), ids)


@pytest.mark.parametrize(
    "save", [savemat, lambda path, arrays: save_matlab_73(path, **arrays)], ids=["5", "7.3"]
)
def test_conn(tmp_path, save):
    labels = tuple if save is not savemat else lambda names: np.array(names, object)
    names = {"names": labels(NAMES), "names2": labels(["Grey Matter", *NAMES])}
    z = np.concatenate([np.ones((PEOPLE, N, 1)), Z + np.diag([np.nan] * N)], axis=2)
    (folder := tmp_path / "results/firstlevel/SBC_01").mkdir(parents=True)
    everyone = folder / "resultsROI_Condition001.mat"
    save(everyone, {"Z": z.transpose(1, 2, 0), "SE": np.ones((PEOPLE, N + 1)), **names})
    for number, matrix in enumerate(z, 1):
        save(folder / f"resultsROI_Subject{number:03}_Condition001.mat", {"Z": matrix, **names})
        put(tmp_path / f"data/COV_Subject{number:03}_Session001.mat", {"data": SERIES[0]})
    for source in tmp_path, everyone:
        check(got := read(source), None)
        assert got.node_names == tuple(NAMES)
    assert read(tmp_path).positions == tuple(range(1, PEOPLE + 1))


def test_hcp_netmats(tmp_path):
    ids, folder = NUMBERS[::-1], tmp_path / "HCP_PTN/netmats/3T_HCP1200_MSMAll_d12_ts2"
    put(tmp_path / "HCP_PTN/subjectIDs.txt", "\n".join(ids))
    put(folder / "netmats1.txt", Z.reshape(PEOPLE, -1))
    put(folder / "netmats2.txt", Z.reshape(PEOPLE, -1) / 2)
    save_cifti(folder / "Mnet1.pconn.nii", Z[0])
    for source in tmp_path, folder, folder / "netmats1.txt", zipped(tmp_path / "HCP_PTN"):
        check(read(source), ids)
    put(folder.with_name("3T_HCP1200_MSMAll_d10_ts2") / "netmats1.txt", Z[:, :10, :10].reshape(PEOPLE, -1))
    assert [read(tmp_path, files=name).n_nodes for name in answers(tmp_path).values()] == [10, N]
    put(tmp_path / "HCP_PTN/subjectIDs.txt", "\n".join(ids[1:]))
    with pytest.raises(InputError, match="7 participants are named, but the array has 8"):
        read(folder)


@pytest.mark.parametrize(
    "name", ["NDAR_INV{}_rest.txt", "sub-NDARINV{}_task-rest.txt", "sub-NDAR_INV{}/fc.txt"]
)
def test_abcd(tmp_path, name):
    codes = ["003RTV85", "0A4P0LWM", "1KXK7MDF", "AB12CD34", "CDEFGHJK", "E0000001", "WXYZ1234", "ZZ9ZZ9ZZ"]
    for code, z in zip(codes, Z, strict=True):
        put(tmp_path / name.format(code), z)
    table = pd.DataFrame({"src_subject_id": [f"NDAR_INV{code}" for code in codes], "edge": Z[:, 0, 1]})
    cohort = build_cohort(connectomes := read(tmp_path), [table_from_frame(table)], Choices())
    assert len(cohort.rows) == PEOPLE
    np.testing.assert_allclose(connectomes.edges[cohort.rows, 0, 0], cohort.scores["edge"], rtol=1e-6)


@pytest.mark.parametrize(
    "name", ["{}.csv", "{}_rest.csv", "{}/matrix.csv", "sub-{}.csv", "NYU_{}_rois_cc200.1D"]
)
def test_stray_files_are_passed_over(tmp_path, name):
    for number, z in zip(NUMBERS, Z, strict=True):
        put(tmp_path / name.format(number), z)
    put(tmp_path / "phenotypes.csv", PHENOTYPES)
    put(tmp_path / "ADHD200_phenotypes_2024.csv", PHENOTYPES)
    put(tmp_path / "ages_v2.txt", SERIES[0, :, :3])
    put(tmp_path / "group_mean_matrix.txt", Z.mean(axis=0))
    named(Z[0, :2]).to_excel(tmp_path / "scores.xlsx")
    got = read(tmp_path)
    check(got, tuple(f"sub-{n}" for n in NUMBERS) if "sub" in name else NUMBERS)
    assert got.notes[-1] == "Ignored 5 files: named and shaped unlike the connectomes (5)."


@pytest.mark.parametrize("name", ["{}.csv", "sub-{}.csv"])
def test_a_name_that_is_all_id_is_judged_by_its_content(tmp_path, name):
    for number, z in zip(NUMBERS, Z, strict=True):
        put(tmp_path / name.format(number), z)
    put(tmp_path / "scores2024.csv", PHENOTYPES)
    put(tmp_path / "ages2.csv", SERIES[0, :, :3])
    assert read(tmp_path).notes[-1] == "Ignored 2 files: named and shaped unlike the connectomes (2)."
    put(tmp_path / name.format("pilot7"), Z[0] / 2)
    assert len(read(tmp_path).participants) == PEOPLE + 1
    put(tmp_path / name.format("109"), PHENOTYPES)
    with pytest.raises(InputError, match=r"109\.csv"):
        read(tmp_path)


@pytest.mark.parametrize("seed", range(30))
def test_no_run_of_a_small_uneven_cohort_is_passed_over(tmp_path, seed):
    rng = np.random.default_rng(seed)
    layout = rng.choice(
        ["{p}_{r}.txt", "{r}/{p}.txt", "{p}/{r}/fc.txt", "sub-{p}_{r}.txt", "P{p}_{r}_shen268.txt"]
    )
    runs = ["rest", "nback", "movie", "faces", "run1", "run2", "card", "eyes"][: rng.integers(1, 9)]
    scans = [(p, r) for p in NUMBERS[: rng.integers(2, 9)] for r in runs[: rng.integers(1, len(runs) + 1)]]
    for person, run in scans:
        put(tmp_path / layout.format(p=person, r=run), Z[0, :4, :4])
    found = survey(tmp_path)
    assert len(found.files) == len(scans) and not found.ignored


def test_a_stack_is_found_among_tables_and_two_are_asked_about(tmp_path):
    np.savez(tmp_path / "rest.npz", connectomes=Z, participants=IDS)
    put(tmp_path / "scores.txt", SERIES[0, :, :3])
    check(read(tmp_path))
    np.savez(tmp_path / "nback.npz", connectomes=2 * Z, participants=IDS)
    assert list(answers(tmp_path).values()) == ["nback.npz", "rest.npz"]
    check(read(tmp_path, files="rest.npz"))


@pytest.mark.parametrize(
    ("other", "label"),
    [
        (SERIES, "Time series of 12 nodes"),
        (R, "Correlation matrices of 12 nodes"),
        (Z[:, :7, :7], "Connectivity matrices of 7 nodes"),
    ],
)
def test_files_of_unknown_names_are_runs_only_if_they_hold_the_same(tmp_path, other, label):
    for number, z, values in zip(NUMBERS, Z, other, strict=True):
        put(tmp_path / f"{number}_nback.txt", z / 2)
        put(tmp_path / f"{number}_rest.txt", z)
        put(tmp_path / f"{number}_other.txt", values)
    offered = answers(tmp_path)
    assert offered.pop(f"{label}, other (8 files)") == "*_other.txt"
    check(read(tmp_path, files=offered.popitem()[1]), NUMBERS, runs=2)


def test_a_better_kind_that_lacks_participants_is_not_evident(tmp_path):
    for place, sub in enumerate(IDS):
        put(tmp_path / f"{sub}_task-rest_timeseries.tsv", named(SERIES[place]))
        if place < 4:
            put(tmp_path / f"{sub}_task-rest_relmat.tsv", Z[place])
    assert [label[-9:] for label in answers(tmp_path)] == ["(4 files)", "(8 files)"]


def test_unreadable_connectomes_do_not_make_head_motion_the_evident_kind(tmp_path):
    for number, series, z in zip(NUMBERS, SERIES, Z, strict=True):
        put(tmp_path / f"{number}_motion.txt", series[:, :6])
        put(tmp_path / f"{number}_notes.txt", "fell asleep")
        put(tmp_path / f"{number}_fc.mat", {"full": z, "partial": z / 2})
    assert list(answers(tmp_path).values()) == ["*_fc.mat", "*_motion.txt"]
    check(read(tmp_path, files="*_fc.mat", variable="full"), NUMBERS)


def test_a_small_sites_faulty_file_is_named_and_not_passed_over(tmp_path):
    for number, z in zip(NUMBERS, Z, strict=True):
        put(tmp_path / f"{'UM_1' if number == '108' else 'NYU'}_{number}_fc.txt", z)
    check(read(tmp_path), NUMBERS)
    put(tmp_path / "UM_1_108_fc.txt", "")
    with pytest.raises(InputError, match=r"UM_1_108_fc\.txt: the file is empty"):
        read(tmp_path)


@pytest.mark.parametrize("kind", ["matrix", "columns", "rows"])
@pytest.mark.parametrize("labels", [NAMES, [f"#{10 + 3 * node}" for node in range(N)]], ids=["names", "afni"])
def test_nodes_are_found_by_their_labels(tmp_path, kind, labels):
    labels = [label.replace("#", "area ") for label in labels] if kind != "columns" else labels
    every = ["Background", *labels]
    for place, sub in enumerate(IDS):
        frame = pd.DataFrame(np.c_[SERIES[-1, :, 0] ** 2, SERIES[place]], columns=every)
        frame = frame.drop(columns=labels[4:5] if place in (0, 5) else []).iloc[:, :: -1 if place > 3 else 1]
        frame = {"matrix": frame.corr(), "columns": frame, "rows": frame.T}[kind]
        put(tmp_path / f"{sub}.tsv", frame, index=kind != "columns", header=kind != "rows")
    got, expected = read(tmp_path), Z.copy()
    expected[[0, 5], 4] = expected[[0, 5], :, 4] = np.nan
    np.testing.assert_allclose(got.edges[:, 0], expected[:, *UPPER], atol=1e-6)
    assert got.node_names == tuple(labels)
    assert "The nodes of 4 connectomes were put in the first file's order." in got.notes
    assert "Nodes that the header lacks count as missing in 2 connectomes." in got.notes


@pytest.mark.parametrize(
    ("usual", "odd", "message"),
    [
        ([f"V{node}" for node in range(1, 13)], [f"V{node}" for node in range(1, 12)], "11 nodes, where"),
        (NAMES, NAMES[::2], "6 nodes, where"),
        (NAMES, [*NAMES[1:], "Pons"], "its header has 'Pons', unlike"),
        (["Vis", *NAMES[1:-1], "Vis"], ["Vis", "Vis", *NAMES[1:-1]], "its header repeats labels"),
    ],
)
def test_labels_that_cannot_place_the_nodes_are_refused(tmp_path, usual, odd, message):
    for place, sub in enumerate(IDS):
        labels = odd if place == 3 else usual
        put(tmp_path / f"{sub}.tsv", pd.DataFrame(SERIES[place, :, : len(labels)], columns=labels))
    with pytest.raises(InputError, match=f"sub-04.tsv: {message}"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (np.c_[*UPPER, Z[0][UPPER]][5:], "lacks 5 of the pairs"),
        (np.c_[*UPPER, Z[:2, *UPPER].T], "has several"),
    ],
)
def test_an_edge_list_that_is_no_whole_matrix_is_named(tmp_path, table, cause):
    put(tmp_path / "sub-01.txt", table)
    with pytest.raises(InputError, match=f"edge list of 12 nodes that {cause}"):
        read(tmp_path)


@pytest.mark.parametrize("layout", [{}, {"index": True}, {"header": False}])
@pytest.mark.parametrize("more", [{}, {"p": 0.5}])
def test_an_edge_list_with_named_nodes_is_refused(tmp_path, layout, more):
    sources, targets = np.array(NAMES)[np.array(UPPER)]
    for sub, z in zip(IDS, Z, strict=True):
        table = pd.DataFrame({"source": sources, "target": targets, "weight": z[UPPER], **more})
        put(tmp_path / f"{sub}.tsv", table, **layout)
    with pytest.raises(InputError, match="edge list with named nodes"):
        read(tmp_path)
