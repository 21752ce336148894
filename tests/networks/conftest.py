import nibabel as nib
import numpy as np
import pytest

from ttt_core.networks.atlas import load_atlas


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """An address that no request can be made to, so that no test reaches the real one."""
    monkeypatch.setenv("TTT_ATLAS_URL", "http://")


@pytest.fixture
def shen(real_data, monkeypatch):
    monkeypatch.setenv("TTT_DATA", str(real_data))
    return load_atlas("shen268")


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    def save(data, affine, name="mask.nii"):
        path = tmp_path_factory.mktemp("image") / name
        nib.Nifti1Image(data.astype(np.uint8) if data.dtype == bool else data, affine).to_filename(path)
        return path

    return save


@pytest.fixture(scope="session")
def grid():
    def grid(size=3.0):
        """The x, y and z of each voxel of a left-to-right MNI grid, and its affine."""
        affine = np.diag([size, size, size, 1.0])
        affine[:3, 3] = -90, -126, -72
        axes = [np.arange(low, high + 0.01, size) for low, high in [(-90, 90), (-126, 90), (-72, 108)]]
        return *np.meshgrid(*axes, indexing="ij"), affine

    return grid


@pytest.fixture(scope="session")
def octants(grid):
    """A simulated brain of eight nodes: 1-4 left, 5-8 right; 3, 4, 7 and 8 in front; even ones on top."""
    x, y, z, affine = grid()
    brain = (abs(x) > 0) & (abs(x) < 65) & (abs(y + 17) < 85) & (abs(z - 10) < 65)
    return ((1 + 4 * (x > 0) + 2 * (y > -17) + (z > 10)) * brain).astype(np.int16), affine


@pytest.fixture(scope="session")
def atlas(octants, save):
    return load_atlas(save(*octants, "octants.nii"))


@pytest.fixture(scope="session")
def gapped(octants, save):
    labels = np.array([0, 1, 2, 4, 5, 7, 8, 11, 12], dtype=np.int16)
    return load_atlas(save(labels[octants[0]], octants[1], "gapped.nii"))
