import hashlib
import itertools
import json
import tracemalloc
import zipfile
from dataclasses import asdict

import h5py
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.spatial.distance import squareform

from ttt_core.base import limits
from ttt_core.base.errors import InputError
from ttt_core.readers.connectomes import ConnectomeOptions, from_array, numpy_files, read_connectomes, survey

N = 12
PEOPLE = tuple(f"sub-{i:02}" for i in range(1, 6))
RUNS = ("nback", "rest")
UPPER = np.triu_indices(N, 1)


def simulate_series(people=5, runs=2, time=40):
    rng = np.random.default_rng(1)
    series = rng.normal(size=(people, runs, time, N)) + rng.normal(size=(people, runs, time, 1))
    return series.astype(np.float32).astype(float)


def correlations(series):
    r = np.array([[np.corrcoef(run.T) for run in person] for person in series])
    return (r + r.swapaxes(2, 3)) / 2 * (1 - np.eye(N))


SERIES = simulate_series()
Z = np.arctanh(correlations(SERIES)).astype(np.float32)
EDGES = Z[..., *UPPER]


def read(path, **options):
    return read_connectomes(path, ConnectomeOptions(**options))


def refused(path, message, **options):
    with pytest.raises(InputError, match=message):
        read(path, **options)


def save_each(folder, arrays=Z, suffix=".txt", save=np.savetxt):
    folder.mkdir(exist_ok=True)
    for person, run in np.ndindex(arrays.shape[:2]):
        save(folder / f"sub-{person + 1:02}_task-{RUNS[run]}{suffix}", arrays[person, run])
    return folder


def zipped(folder, reverse=False):
    path = folder.with_name(f"{folder.name}{reverse}.zip")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(folder.rglob("*"), reverse=reverse):
            archive.write(file, file.relative_to(folder.parent))
    return path


def save_matlab_73(path, **arrays):
    with h5py.File(path, "w", userblock_size=512) as file:

        def put(key, values, kind):
            file[key] = values.T
            file[key].attrs["MATLAB_class"] = np.bytes_(kind)
            return file[key].ref

        for key, values in arrays.items():
            if isinstance(values, tuple):
                cells = [put(f"#refs#/{key} {t}", np.array([[*map(ord, t)]], "u2"), "char") for t in values]
                put(key, np.array([cells], h5py.ref_dtype), "cell")
            else:
                put(key, values, "double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save_cifti(path, values):
    vertex = nib.cifti2.BrainModelAxis.from_surface
    parcels = nib.cifti2.ParcelsAxis.from_brain_models(
        [(f"p{i}", vertex([i], N, "CortexLeft")) for i in range(N)]
    )
    first = parcels if len(values) == N else nib.cifti2.SeriesAxis(0, 1, len(values))
    nib.Cifti2Image(values, (first, parcels)).to_filename(path)


MATRIX_FORMS = {
    "spaces": (".txt", np.savetxt),
    "labelled csv": (".CSV", lambda path, m: pd.DataFrame(m).to_csv(path)),
    "upper triangle": (".txt", lambda path, m: np.savetxt(path, np.triu(m))),
    "lower triangle": (".txt", lambda path, m: np.savetxt(path, np.where(np.tri(N), m, np.nan))),
    "infinite diagonal": (".txt", lambda path, m: np.savetxt(path, m + np.diag([np.inf] * N))),
    "npy": (".npy", np.save),
    "big-endian npy": (".npy", lambda path, m: np.save(path, m.astype(">f8"))),
    "npz": (".npz", np.savez_compressed),
    "matlab 5": (".mat", lambda path, m: savemat(path, {"fc": m, "tr": 2.0})),
    "matlab 7.3": (".mat", lambda path, m: save_matlab_73(path, fc=m)),
    "workbook": (".xlsx", lambda path, m: pd.DataFrame(m.astype(float)).add_prefix("p").to_excel(path)),
    "edge list": (".csv", lambda path, m: np.savetxt(path, np.c_[*UPPER, m[UPPER]][::-1], delimiter=",")),
    "both directions": (
        ".txt",
        lambda path, m: np.savetxt(path, np.c_[*np.indices(m.shape).reshape(2, -1) + 1, m.ravel()]),
    ),
    "one row": (".txt", lambda path, m: np.savetxt(path, m.reshape(1, -1))),
    "unicode minus": (
        ".csv",
        lambda path, m: path.write_bytes(pd.DataFrame(m).to_csv().replace("-", "−").encode()),
    ),
    "pconn": (".pconn.nii", save_cifti),
}


@pytest.mark.parametrize("form", MATRIX_FORMS)
def test_a_file_for_each_run_gives_one_result_in_every_form(tmp_path, form):
    folder = save_each(tmp_path / "study", Z, *MATRIX_FORMS[form])
    for path in (folder, zipped(folder), zipped(folder, reverse=True)):
        got = read(path)
        np.testing.assert_array_equal(got.edges, EDGES)
        assert (got.participants, got.runs, got.n_nodes) == (PEOPLE, RUNS, N)
        assert got.digest == hashlib.sha256(EDGES.tobytes()).hexdigest()
        assert got.present.all() and not got.simulated


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        (
            ".1D",
            lambda path, s: np.savetxt(path, s, header="\t".join(f"#{i}" for i in range(N)), comments=""),
        ),
        (".txt", lambda path, s: np.savetxt(path, (s - s.mean(axis=0)).T)),
        (".txt", lambda path, s: np.savetxt(path, (s + 100 * np.arange(N)).T)),
        (".tsv", lambda path, s: pd.DataFrame(s).to_csv(path, sep="\t", index=False)),
        (".txt", lambda path, s: np.savetxt(path, np.vstack([s, np.full((2, N), np.nan)]))),
        (".npy", np.save),
        (".ptseries.nii", save_cifti),
    ],
)
def test_time_series_become_fisher_z(tmp_path, suffix, save):
    got = read(save_each(tmp_path, SERIES, suffix, save))
    np.testing.assert_allclose(got.edges, EDGES, atol=1e-6)


def test_an_unclear_orientation_is_asked_for(tmp_path):
    save_each(tmp_path, SERIES.swapaxes(2, 3))
    refused(tmp_path, "12 rows × 40 columns .* unclear which side is time")
    np.testing.assert_allclose(read(tmp_path, nodes_in="rows").edges, EDGES, atol=1e-6)


def test_dropped_parcels_do_not_turn_time_series_round(tmp_path):
    widths = itertools.cycle([N, N, N - 1, N - 2])
    save_each(tmp_path, SERIES, save=lambda path, s: np.savetxt(path, s[:, : next(widths)]))
    refused(tmp_path, r"\.txt: 1\d nodes, where sub-.* has 1\d")


def test_flat_nodes_and_perfect_correlations_are_missing(tmp_path):
    series = SERIES.copy()
    series[0, 0, :, 2], series[0, 0, :, 5] = 0.1, -3 * series[0, 0, :, 4]
    got = read(save_each(tmp_path, series))
    expected = (UPPER[0] == 2) | (UPPER[1] == 2) | ((UPPER[0] == 4) & (UPPER[1] == 5))
    np.testing.assert_array_equal(np.isnan(got.edges[0, 0]), expected)
    assert "Flat or incomplete nodes count as missing in 1 connectome." in got.notes


STACK_FORMS = {
    "s.npy": np.save,
    "fortran.npy": lambda path, a: np.save(path, np.asfortranarray(a)),
    "s.npz": lambda path, a: np.savez(path, fc=a),
    "compressed.npz": lambda path, a: np.savez_compressed(path, fc=a),
    "v5.mat": lambda path, a: savemat(path, {"fc": a}),
    "v73.mat": lambda path, a: save_matlab_73(path, fc=a),
}


@pytest.mark.parametrize("name", STACK_FORMS)
@pytest.mark.parametrize("pass_bytes", [100, 5000])
def test_a_stack_is_read_in_any_axis_order(tmp_path, monkeypatch, name, pass_bytes):
    monkeypatch.setattr(numpy_files, "_PASS_BYTES", pass_bytes)
    monkeypatch.setattr("ttt_core.readers.connectomes.stacks._SLOW_STEP_VALUES", 2 * Z[0].size)
    for order in itertools.permutations(range(4)):
        STACK_FORMS[name](tmp_path / name, Z.transpose(order))
        got = read(tmp_path / name)
        np.testing.assert_array_equal(got.edges, EDGES)
        assert got.participants is None and got.runs == ("1", "2")


def test_stacks_carry_their_names_and_the_simulated_mark(tmp_path):
    np.savez(tmp_path / "a.npz", connectomes=Z, participants=PEOPLE, runs=RUNS, simulated=True)
    savemat(
        tmp_path / "b.mat", {"fc": Z.T, "subjects": np.array(PEOPLE, object), "runs": RUNS, "simulated": 1}
    )
    save_matlab_73(tmp_path / "c.mat", fc=Z.T, participants=PEOPLE, runs=RUNS, simulated=np.ones((1, 1)))
    for path in tmp_path.iterdir():
        got = read(path)
        assert (got.participants, got.runs, got.simulated) == (PEOPLE, RUNS, True)
    np.savez(tmp_path / "a.npz", connectomes=Z, participants=np.arange(5.0) + 50952, simulated=False)
    got = read(tmp_path / "a.npz")
    assert (got.participants[0], got.simulated) == ("50952", False)


def test_the_authors_matlab_layout(tmp_path):
    scores = np.ones((5, 5))
    savemat(tmp_path / "m.mat", {"res_mat": np.triu(Z).transpose(2, 3, 1, 0), "all_score": scores})
    got = read(tmp_path / "m.mat")
    np.testing.assert_array_equal(got.edges, EDGES)
    assert "One triangle was filled, and was mirrored, in 10 connectomes." in got.notes


def test_unclear_stacks_ask_and_take_the_answer(tmp_path):
    np.save(tmp_path / "cube.npy", np.stack([Z[0, 0]] * N, axis=2))
    refused(tmp_path / "cube.npy", "cube.npy: in the 12 × 12 × 12 array, the order of the axes is unclear")
    np.testing.assert_array_equal(
        read(tmp_path / "cube.npy", axes="nodes,nodes,participants").edges[7, 0], EDGES[0, 0]
    )
    refused(tmp_path / "cube.npy", "must name each axis", axes="nodes,nodes")
    np.save(tmp_path / "series.npy", SERIES.swapaxes(2, 3))
    refused(tmp_path / "series.npy", "no matrices are square")
    got = read(tmp_path / "series.npy", axes="participants, runs, nodes, time")
    np.testing.assert_allclose(got.edges, EDGES, atol=1e-6)
    savemat(tmp_path / "two.mat", {"a": 2 * Z, "b": Z})
    refused(tmp_path / "two.mat", r"several arrays .* a \(5 × 2 × 12 × 12\), b")
    refused(tmp_path / "two.mat", "there is no array 'c'", variable="c")
    np.testing.assert_array_equal(read(tmp_path / "two.mat", variable="b").edges, EDGES)


def test_edge_vectors_need_their_order_stated(tmp_path):
    from nilearn.connectome import sym_matrix_to_vec

    scipy_order = np.array([[squareform(run) for run in person] for person in Z])
    for triangle, vectors in (("upper", scipy_order), ("lower", sym_matrix_to_vec(Z, discard_diagonal=True))):
        folder = save_each(tmp_path / triangle, vectors)
        refused(folder, "edge vectors of 12 nodes, whose order cannot be guessed")
        np.testing.assert_array_equal(read(folder, triangle=triangle).edges, EDGES)
        np.save(tmp_path / "stack.npy", vectors)
        np.testing.assert_array_equal(read(tmp_path / "stack.npy", triangle=triangle).edges, EDGES)
        for ids in (PEOPLE, ("0050952", "0050007", "0051000", "0050001", "0050002")):
            pd.DataFrame(vectors[:, 0], ids).to_csv(tmp_path / "table.csv")
            got = read(tmp_path / "table.csv", triangle=triangle)
            np.testing.assert_array_equal(got.edges.astype(np.float32), EDGES[:, :1])
            assert got.participants == ids
    refused(save_each(tmp_path / "short", EDGES[..., 1:]), "65 values cannot be the edges of a matrix")


def test_the_papers_cohort_opens_as_downloaded(tmp_path):
    """Simulated files in the layout of OpenNeuro ds007286, with each participant's tasks in another order."""
    tasks = ["card", "eyes", "gradCPT", "movies", "nBack", "rest", "rest", "SST"]
    z = np.arctanh(correlations(simulate_series(3, 8)))
    for person, matrices in enumerate(z):
        sub, numbers = f"sub-pa047{person}", np.roll(np.arange(2, 10), -person // 2)
        for task, number, matrix in zip(tasks, numbers, matrices, strict=True):
            stem = f"{sub}/ses-01/func/{sub}_ses-01_task-{task}_run-{number:02}"
            path = tmp_path / f"derivatives/MC_Shen268/{stem}_atlas-shen268_desc-bis_matrix.tsv"
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savetxt(path, matrix + 6.103 * np.eye(N), delimiter="\t", newline="\t\n")
            (tmp_path / stem).parent.mkdir(parents=True, exist_ok=True)
            for ending in ("_bold.nii.gz", "_bold.json", "_events.tsv"):
                (tmp_path / f"{stem}{ending}").write_text("onset\tduration\n")
    (tmp_path / "phenotype").mkdir()
    for name in ("participants.tsv", "phenotype/wais.tsv", "README", "CHANGES"):
        (tmp_path / name).write_text("participant_id\tscore\nsub-pa0470\t3\n")
    got = read(tmp_path)
    assert got.participants == ("sub-pa0470", "sub-pa0471", "sub-pa0472")
    assert got.runs == (*tasks[:5], "rest_run-01", "rest_run-02", "SST")
    np.testing.assert_allclose(got.edges, z[..., *UPPER], atol=1e-6)
    assert not any("pa047" in note for note in got.notes)


def test_clutter_is_counted_and_a_missing_run_is_marked(tmp_path):
    folder = save_each(tmp_path / "study")
    (folder / "sub-02_task-rest.txt").unlink()
    (folder / "__MACOSX").mkdir()
    for name in ("__MACOSX/._sub-01_task-rest.txt", ".DS_Store", "README.txt", "sub-01.json", "plot.png"):
        (folder / name).write_bytes(b"\0\5")
    (folder / "scores.csv").write_text("id,age\nsub-01,30\nsub-02,41\n")
    for path in (folder, zipped(folder)):
        got = read(path)
        assert np.argwhere(~got.present).tolist() == [[1, 1]] and np.isnan(got.edges[1, 1]).all()
        assert got.notes[-2:] == (
            "Some participants lack a run: there is no file for 1 connectome.",
            "Ignored 6 files: hidden or system file (2), named and shaped unlike the connectomes (1), "
            "not a connectome format (1), sidecar or document (2).",
        )
    assert read(folder, pattern="*TASK-nback*").runs == ("nback",)
    refused(folder, "No name matches the pattern", pattern="*.mat")
    np.savetxt(folder / "06_rest.txt", Z[0, 0])
    refused(folder, "06_rest.txt: unlike the other files")


@pytest.mark.posix("symbolic links for ordinary users")
def test_linked_folders_are_followed_and_a_broken_link_is_named(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/linked").symlink_to(save_each(tmp_path / "elsewhere"))
    (tmp_path / "study/loop").symlink_to(tmp_path / "study")
    assert read(tmp_path / "study").participants == PEOPLE
    (tmp_path / "study/sub-06_task-rest.txt").symlink_to(tmp_path / "not fetched")
    refused(tmp_path / "study", "sub-06_task-rest.txt: cannot be opened")


def test_survey_previews_and_its_options_give_the_same_reading(tmp_path):
    seen = survey(save_each(tmp_path, SERIES))
    assert (seen.kind, seen.n_nodes, seen.participants, seen.runs) == ("timeseries", N, PEOPLE, RUNS)
    assert seen.files[1] == ("sub-01_task-rest.txt", "sub-01", "rest")
    np.testing.assert_allclose(seen.sample, Z[0, 0] + np.diag([np.nan] * N), atol=1e-6)
    stated = json.loads(json.dumps(asdict(seen.options)))
    assert stated["nodes_in"] == "columns"
    assert read(tmp_path, **stated).digest == read(tmp_path).digest


def test_zeros_are_missing_only_where_they_mean_no_data(tmp_path):
    z = Z.copy()
    z[:, :, 0] = z[:, :, :, 0] = 0  # for everyone
    z[1, 0, 3] = z[1, 0, :, 3] = 0  # an empty parcel
    z[2, 1] = 0  # a failed run
    z[3, 0, 4, 5] = z[3, 0, 5, 4] = 0
    z[3, 1, 4, 5] = z[3, 1, 5, 4] = np.inf
    expected = z[..., *UPPER]
    expected[1, 0, ((UPPER[0] == 3) | (UPPER[1] == 3)) & (UPPER[0] != 0)] = np.nan
    expected[2, 1] = expected[np.isinf(expected)] = np.nan
    np.save(tmp_path / "z.npy", z)
    for got in (from_array(z), read_connectomes(tmp_path / "z.npy", into=tmp_path / "edges.npy")):
        np.testing.assert_array_equal(got.edges, expected)
        assert got.digest == hashlib.sha256(expected.tobytes()).hexdigest()
        assert got.notes[-3:] == (
            "Empty parcels (rows of zeros) count as missing in 1 connectome.",
            "All values are zero or missing in 1 connectome.",
            "A row of zeros that everyone has was kept as 0 for 1 node.",
        )


def test_a_thresholded_matrix_keeps_its_unconnected_nodes():
    sparse = np.where(np.quantile(Z, 0.9) < Z, Z, 0)
    assert not sparse.any(axis=3).all()
    np.testing.assert_array_equal(from_array(sparse).edges, sparse[..., *UPPER])


def test_r_is_converted_where_its_diagonal_shows_it_or_on_request(tmp_path):
    r = correlations(SERIES)
    save_each(tmp_path, r)
    assert any("look like correlations (r)" in note for note in read(tmp_path).notes)
    np.testing.assert_allclose(read(tmp_path).edges, r[..., *UPPER], atol=1e-7)
    converted = read(tmp_path, values="r")
    np.testing.assert_allclose(converted.edges, EDGES, atol=1e-6)
    save_each(tmp_path, r + np.eye(N) * (1 - 1e-7))
    assert read(tmp_path).digest == converted.digest
    assert read_connectomes(tmp_path, into=tmp_path / ".kept/edges.npy").digest == converted.digest
    np.testing.assert_allclose(survey(tmp_path).sample[UPPER], EDGES[0, 0], atol=1e-6)
    np.testing.assert_allclose(from_array(r + np.eye(N)).edges, EDGES, atol=1e-6)
    np.testing.assert_allclose(read(tmp_path, values="z").edges, r[..., *UPPER], atol=1e-7)
    one_beyond, binary = r + np.eye(N), (r + np.eye(N) > 0.3).astype(float)
    one_beyond[4, 1, 0, 1] = one_beyond[4, 1, 1, 0] = 1.1
    for not_r in one_beyond, binary:
        np.testing.assert_allclose(from_array(not_r).edges, not_r[..., *UPPER], atol=1e-7)
    save_each(tmp_path, 2 * Z)
    assert any("look like Fisher z" in note for note in read(tmp_path).notes)
    refused(tmp_path, "sub-01_task-nback.txt: a value of size .* cannot be a correlation", values="r")


@pytest.mark.parametrize("diagonal", [0, 1])
@pytest.mark.parametrize("n_r", [1, 4])
def test_a_mixture_of_r_and_z_is_refused(tmp_path, diagonal, n_r):
    mixed = 2 * Z
    mixed[:n_r] = np.tanh(mixed[:n_r]) + diagonal * np.eye(N)
    refused(
        save_each(tmp_path, mixed), rf"mix two scales: {2 * n_r} look like correlations r \(such as sub-01"
    )
    assert read(tmp_path, values="z").present.all()


def test_z_values_that_only_sometimes_pass_one_are_no_mixture():
    rng = np.random.default_rng(2)
    for people in (3, 10, 30, 100) * 10:
        noise = rng.normal(size=(people, N, N)) * rng.uniform(0.1, 0.4, (people, 1, 1))
        assert len(from_array(noise + noise.swapaxes(1, 2)).edges) == people


@pytest.mark.parametrize("victim", ["sub-01_task-nback.txt", "sub-02_task-nback.txt"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: p.write_bytes(b""), "the file is empty"),
        (lambda p: p.write_bytes(p.read_bytes()[:-100]), r"line 12 has \d+ values .* cut short"),
        (lambda p: p.write_bytes(bytes(range(256)) * 9), "this is not a text file"),
        (
            lambda p: np.savetxt(p, Z[0, 0, :8]),
            "the matrix is 8 × 12, which is not square. It looks cut short",
        ),
        (lambda p: np.savetxt(p, SERIES[0, 0]), "the matrix is 40 × 12, which is not square"),
        (lambda p: np.savetxt(p, Z[0, 0, 1:, 1:]), r"11 nodes, where sub-.*\.txt has 12"),
        (
            lambda p: np.savetxt(p, SERIES[0, 0, :N]),
            r"the matrix is not symmetric: row \d+, column \d+ holds",
        ),
    ],
)
def test_a_faulty_matrix_is_named(tmp_path, victim, spoil, message):
    spoil(save_each(tmp_path) / victim)
    refused(tmp_path, f"^{victim}: {message}")


def test_a_matrix_among_time_series_is_refused(tmp_path):
    np.savetxt(save_each(tmp_path / "a", SERIES) / "sub-03_task-rest.txt", Z[0, 0])
    refused(tmp_path / "a", "sub-03_task-rest.txt: this is a connectivity matrix")


@pytest.mark.parametrize("name", [*STACK_FORMS, "m.pconn.nii", "study.zip"])
@pytest.mark.parametrize("share", [0.001, 0.03, 0.5, 0.97])
def test_a_binary_file_cut_short_is_named(tmp_path, name, share):
    path = tmp_path / name
    if name == "study.zip":
        zipped(save_each(tmp_path / "study")).rename(path)
    elif name == "m.pconn.nii":
        save_cifti(path, Z[0, 0])
    else:
        STACK_FORMS[name](path, Z)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    refused(path, f"^{name}: the file is damaged or cut short")


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"participants": np.array(PEOPLE, object)}, "entry 'participants': it holds Python objects"),
        ({"participants": PEOPLE[:4]}, "4 participants are named, but the array has 5"),
        ({"participants": ["a", "b", "a", "c", "d"]}, "'a' is listed 2 times among the participants"),
        ({"connectomes": Z[..., 1:]}, "no matrices are square"),
        ({"connectomes": Z + 1j}, "there is no array of numbers"),
    ],
)
def test_a_faulty_npz_is_named(tmp_path, entries, message):
    np.savez(tmp_path / "s.npz", **{"connectomes": Z, **entries})
    refused(tmp_path / "s.npz", f"^s.npz.*{message}")


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_PARTICIPANTS", 4, "5 participants is over the limit of 4"),
        ("MAX_RUNS", 1, "2 runs is over the limit of 1"),
        ("MAX_NODES", 11, "12 nodes is over the limit of 11"),
        ("MAX_ARCHIVE_BYTES", 999, "bytes unpacked is over the limit of 999"),
    ],
)
def test_the_survey_refuses_what_is_over_a_limit(tmp_path, monkeypatch, limit, value, message):
    monkeypatch.setattr(limits, limit, value)
    np.savez(tmp_path / "s.npz", connectomes=Z)
    for path in (tmp_path / "s.npz", zipped(save_each(tmp_path / "study"))):
        with pytest.raises(InputError, match=message):
            survey(path)


def test_a_zip_is_never_extracted(tmp_path):
    (tmp_path / "inner").mkdir()
    with zipfile.ZipFile(tmp_path / "inner/a.zip", "w") as archive:
        for person in PEOPLE:
            archive.writestr(f"../{person}.csv", pd.DataFrame(Z[0, 0]).to_csv())
    assert read(tmp_path / "inner/a.zip").participants == PEOPLE
    assert [path.name for path in tmp_path.rglob("*")] == ["inner", "a.zip"]


def test_streaming_reports_progress_and_a_failure_keeps_the_old_file(tmp_path):
    folder, into, shares = save_each(tmp_path / "study"), tmp_path / "out/edges.npy", []
    got = read_connectomes(folder, into=into, jobs=3, progress=lambda share, _: shares.append(share))
    assert shares == [0, 0.2, 0.4, 0.6, 0.8, 1]
    assert isinstance(got.edges, np.memmap) and not got.edges.flags.writeable
    assert got.digest == read_connectomes(folder, jobs=1).digest

    def cancel(share, step):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_connectomes(save_each(folder, 2 * Z), into=into, progress=cancel)
    assert list(into.parent.iterdir()) == [into]
    np.testing.assert_array_equal(np.load(into), EDGES)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_stack_is_not_held_in_memory(tmp_path, save):
    stack = np.full((400, 4, 100, 100), 0.5, np.float32)
    save(tmp_path / "s.npz", connectomes=stack)
    tracemalloc.start()
    read_connectomes(tmp_path / "s.npz", into=tmp_path / "edges.npy", jobs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < stack.nbytes / 3


def test_from_array_checks_and_leaves_its_input_alone():
    z = np.tril(Z)
    got = from_array(z, range(5), RUNS)
    np.testing.assert_array_equal(got.edges, EDGES)
    np.testing.assert_array_equal(z, np.tril(Z))
    assert (got.participants, got.runs) == (("0", "1", "2", "3", "4"), RUNS)
    np.testing.assert_array_equal(from_array(list(Z[:, 0])).edges, EDGES[:, :1])
    for array, message in (
        (Z[0, 0], r"in the shape \(12, 12\)"),
        (Z[..., 1:], "not square"),
        ([Z[0, 0], Z[0, 0, 1:, 1:]], "differ in size"),
        (SERIES[:, :, :N], r"\(participant 1, run 1\): the matrix is not symmetric"),
    ):
        with pytest.raises(InputError, match=message):
            from_array(array)


def test_bad_options_and_paths_are_named(tmp_path):
    refused(tmp_path, "`kind` must be matrix or timeseries or edges, not 'fc'", kind="fc")
    refused(tmp_path / "nowhere", "nowhere: there is no such file or folder")
    refused(tmp_path, "no connectomes among its 0 files")


@pytest.mark.parametrize("diagonal", [0, 1, np.inf, np.nan])
@pytest.mark.parametrize("triangle", ["upper", "lower"])
def test_a_vector_with_its_diagonal_is_not_taken_for_one_more_node(tmp_path, diagonal, triangle):
    places = np.triu_indices(N) if triangle == "upper" else np.tril_indices(N)
    np.save(tmp_path / "v.npy", (Z + np.diag([diagonal] * N))[..., *places])
    refused(tmp_path / "v.npy", "seems to include the diagonal of 12 nodes", triangle=triangle)


def test_a_matlab_object_beside_the_stack_is_passed_over(tmp_path):
    def element(kind, data):
        return np.array([kind, len(data)], "<u4").tobytes() + data + bytes(-len(data) % 8)

    def flags(matlab_class):
        return element(6, np.array([matlab_class, 0], "<u4").tobytes())

    # As version 5 stores a `string` or `table`: class 17, three names, and a handle.
    handle = flags(13) + element(5, np.ones(2, "<i4").tobytes()) + element(1, b"") + element(6, bytes(4))
    names = b"".join(element(1, name) for name in (b"subjects", b"MCOS", b"string"))
    savemat(tmp_path / "m.mat", {"fc": Z})
    with (tmp_path / "m.mat").open("ab") as file:
        file.write(element(14, flags(17) + names + element(14, handle)))
    got = read(tmp_path / "m.mat")
    np.testing.assert_array_equal(got.edges, EDGES)
    assert got.participants is None
