"""Connectomes that would give a wrong result if they were taken as they look."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from ttt_core.base.errors import InputError
from ttt_core.base.questions import OpenQuestions
from ttt_core.data.choices import Choices
from ttt_core.readers.connectomes import ConnectomeOptions, from_array, read_connectomes, survey
from ttt_core.readers.matching.cohort import build_cohort
from ttt_core.readers.tables import table_from_frame

N, PEOPLE = 12, 11
UPPER = np.triu_indices(N, 1)
NAMES = [f"Parcel_{node}" for node in range(N)]
_rng = np.random.default_rng(0)
SERIES = _rng.normal(size=(PEOPLE, 60, N)) + _rng.normal(size=(PEOPLE, 60, 1)) * _rng.random(N)
R = np.array([np.corrcoef(series.T) for series in SERIES])
Z = np.arctanh(R * (1 - np.eye(N)))


def saved(folder, matrices):
    for number, matrix in enumerate(matrices):
        np.savetxt(folder / f"sub-{number:02}.txt", matrix)
    return folder


@pytest.mark.parametrize("matrices", [Z, R], ids=["z", "r"])
@pytest.mark.parametrize("factor", [10, 1000, 0.1])
@pytest.mark.parametrize("odd", [[7], [0, 7]])
def test_connectomes_on_another_scale_are_named(tmp_path, matrices, factor, odd):
    scaled = matrices.copy()
    scaled[odd] *= factor
    with pytest.raises(OpenQuestions, match=rf"one scale: .*sub-07.txt \({len(odd)} of 11\)") as asked:
        read_connectomes(saved(tmp_path, scaled))
    assert asked.value.worded("command").endswith("--values z")
    got = read_connectomes(tmp_path, ConnectomeOptions(values="z"))
    np.testing.assert_allclose(got.edges[:, 0], scaled[:, *UPPER], rtol=1e-6)
    with pytest.raises(OpenQuestions, match="participant 8, run 1"):
        from_array(scaled)


def test_runs_may_differ_in_scale():
    assert from_array(np.stack([5 * Z, 100 * Z], axis=1)).edges.shape[1] == 2


def test_abides_matrices_raise_no_question(real_data):
    edges = read_connectomes(real_data / "abide/timeseries.zip").edges[:, 0]
    matrices = np.zeros((len(edges), 200, 200), np.float32)
    matrices[:, *np.triu_indices(200, 1)] = edges
    for values in matrices, np.tanh(matrices):
        assert len(from_array(values).edges) == 342
        values[5] *= 10
        with pytest.raises(OpenQuestions, match=r"participant 6, run 1\) \(1 of 342\)"):
            from_array(values)


@pytest.mark.parametrize("unit", [0.01, 1, 3, 500])
def test_covariances_are_asked_about_and_converted(tmp_path, unit):
    saved(tmp_path, [np.cov(unit * series.T) for series in SERIES])
    for read in survey, read_connectomes:
        with pytest.raises(OpenQuestions, match=r'sub-00.txt: .*covariance[\s\S]*values="covariance"'):
            read(tmp_path)
    got = read_connectomes(tmp_path, ConnectomeOptions(values="covariance"))
    np.testing.assert_allclose(got.edges[:, 0], Z[:, *UPPER], atol=1e-5)


@pytest.mark.parametrize("diagonal", [0, 1, 6.103, np.inf, np.nan, np.linspace(17.3, 18.7, N)])
def test_the_usual_diagonals_are_not_variances(diagonal):
    matrices = 2 * Z
    matrices[:, *np.diag_indices(N)] = diagonal
    np.testing.assert_allclose(from_array(matrices).edges[:, 0], 2 * Z[:, *UPPER], rtol=1e-6)


def test_only_covariances_can_be_converted_as_such(tmp_path):
    with pytest.raises(InputError, match=r"sub-00\.txt: this is not a covariance matrix"):
        read_connectomes(saved(tmp_path, Z), ConnectomeOptions(values="covariance"))


@pytest.mark.parametrize(("n_time", "n_nodes"), [(268, 111), (30, 50), (50, 30)])
@pytest.mark.parametrize("nodes_in", ["columns", "rows"])
@pytest.mark.parametrize("time_labels", [None, "{}", "V{}", "t{}"])
def test_names_settle_which_side_is_the_nodes(tmp_path, n_time, n_nodes, nodes_in, time_labels):
    series = np.random.default_rng(1).normal(1, 1, (n_time, n_nodes)).round(4)
    frame = pd.DataFrame(series, columns=[f"Parcel_{node}" for node in range(n_nodes)])
    frame.index = [(time_labels or "").format(point + 1) for point in range(n_time)]
    labelled = {"index" if nodes_in == "columns" else "header": bool(time_labels)}
    (frame if nodes_in == "columns" else frame.T).to_csv(tmp_path / "sub-01.csv", **labelled)
    expected = np.arctanh(np.corrcoef(series.T)[np.triu_indices(n_nodes, 1)])
    np.testing.assert_allclose(read_connectomes(tmp_path).edges[0, 0], expected, atol=1e-6)


def test_afnis_header_names_the_nodes(tmp_path):
    header = "\t".join(f"#{10 * node}" for node in range(1, 112))
    series = np.random.default_rng(1).normal(1, 1, (268, 111))
    np.savetxt(tmp_path / "sub-01.1D", series, "%.4f", "\t", header=header, comments="")
    assert read_connectomes(tmp_path).n_nodes == 111


def conn_project(folder, numbers):
    for number in numbers:
        matrix = np.c_[np.where(np.eye(N), np.nan, Z[number - 1]), np.ones(N)]
        names = {"names": np.array(NAMES, object), "names2": np.array([*NAMES, "Grey Matter"], object)}
        savemat(folder / f"resultsROI_Subject{number:03}_Condition001.mat", {"Z": matrix, **names})
    return read_connectomes(folder)


@pytest.mark.parametrize("absent", [(), (1,), (3, 7)])
def test_conns_numbers_are_positions(tmp_path, absent):
    numbers = [number for number in range(1, PEOPLE + 1) if number not in absent]
    connectomes = conn_project(tmp_path, numbers)
    ids = [f"sub-{number:02}" for number in range(PEOPLE + 1, 0, -1) if number != 4]
    frame = pd.DataFrame({"id": ids, "first_edge": Z[:, 0, 1]})
    assert connectomes.participants is None
    with pytest.raises(InputError, match="--match-by-order"):
        build_cohort(connectomes, [table_from_frame(frame)], Choices())
    cohort = build_cohort(connectomes, [table_from_frame(frame)], Choices(match_by_order=True))
    np.testing.assert_allclose(connectomes.edges[cohort.rows, 0, 0], cohort.scores["first_edge"], rtol=1e-6)
    assert {(one.name, one.reason) for one in cohort.left_out} == {
        (ids[n - 1], "no connectome") for n in absent
    }


def test_a_table_without_the_skipped_positions_is_refused(tmp_path):
    table = table_from_frame(pd.DataFrame({"score": [1, 2, 3]}))
    with pytest.raises(InputError, match="3 rows and the connectomes are numbered up to 4, with 1 skipped"):
        build_cohort(conn_project(tmp_path, [1, 2, 4]), [table], Choices(match_by_order=True))


def test_an_id_beside_conns_number_is_still_an_id(tmp_path):
    for number, name in enumerate(["sub-05", "sub-09"], 1):
        np.savetxt(tmp_path / f"{name}_Subject{number:03}_Condition001.txt", Z[number])
    assert read_connectomes(tmp_path).participants == ("sub-05", "sub-09")


def test_edges_cannot_drift_from_their_digest(tmp_path):
    own = Z.astype(np.float32)
    saved(tmp_path, own)
    streamed = read_connectomes(tmp_path, into=tmp_path / ".kept" / "edges.npy")
    for connectomes in from_array(own), read_connectomes(tmp_path), streamed:
        own *= 2
        np.testing.assert_array_equal(connectomes.edges[:, 0], Z.astype(np.float32)[:, *UPPER])
        with pytest.raises(ValueError, match="read-only"):
            connectomes.edges[0] = 0
        with pytest.raises(ValueError, match="WRITEABLE"):
            connectomes.edges.flags.writeable = True
        with pytest.raises(ValueError, match="read-only"):
            connectomes.present[0] = False
