import zipfile

import nibabel as nib
import numpy as np
import pytest
from pymatreader import read_mat

from ttt_core.base.errors import InputError
from ttt_core.readers.connectomes import ConnectomeOptions, read_connectomes, survey


def upper(matrix):
    return matrix[np.triu_indices(len(matrix), 1)]


def sample(real_data, pattern):
    return next((real_data / "formats").glob(pattern))


def test_abide(real_data):
    path = real_data / "abide/timeseries.zip"
    got = read_connectomes(path)
    assert got.edges.shape == (342, 1, 19_900)
    assert np.isnan(got.edges).any(axis=(1, 2)).sum() == 3
    with zipfile.ZipFile(path) as archive:
        r = np.corrcoef(np.loadtxt(archive.open("NYU_0050952_rois_cc200.1D")).T)
    np.testing.assert_allclose(
        got.edges[got.participants.index("0050952"), 0], np.arctanh(upper(r)), atol=1e-6
    )
    # One site's files all have 176 time points, fewer than their 200 nodes.
    assert survey(path, ConnectomeOptions(pattern="NYU_*")).n_nodes == 200


def test_giga_connectome(real_data):
    matrix, series = sample(real_data, "*_relmat.tsv"), sample(real_data, "*_timeseries.tsv")
    got = read_connectomes(matrix)
    assert (got.participants, got.runs, got.n_nodes) == (("sub-1",), ("probabilisticclassification",), 100)
    np.testing.assert_allclose(got.edges[0, 0], np.arctanh(upper(np.loadtxt(matrix, skiprows=1))), atol=1e-6)
    r = np.corrcoef(np.loadtxt(series, skiprows=1).T)
    np.testing.assert_allclose(read_connectomes(series).edges[0, 0], np.arctanh(upper(r)), atol=1e-6)


def test_cifti(real_data):
    path = sample(real_data, "*.pconn.nii")
    np.testing.assert_allclose(
        read_connectomes(path).edges[0, 0], np.arctanh(upper(nib.load(path).get_fdata())), atol=1e-6
    )
    # This series is two maps, myelin and thickness, of which every correlation is ±1.
    with pytest.raises(InputError, match="54 nodes, but only 2 of 2 time points"):
        read_connectomes(sample(real_data, "*.ptseries.nii"))


def test_matlab_73(real_data):
    path = sample(real_data, "*.mat")
    expected = read_mat(path)
    got = read_connectomes(path)
    np.testing.assert_allclose(got.edges[:, 0], upper(expected["R"]).T, atol=1e-7)
    assert "The array 'R' was taken to hold the connectomes." in got.notes
    series = read_connectomes(path, ConnectomeOptions(variable="ts_sim"))
    r = np.corrcoef(expected["ts_sim"].T)
    np.testing.assert_allclose(series.edges[0, 0], np.arctanh(upper(r)), atol=1e-6)


def test_a_brain_map_is_not_a_connectome(real_data):
    with pytest.raises(InputError, match="connectomes cannot be read from this format"):
        read_connectomes(sample(real_data, "pain*.nii.gz"))
