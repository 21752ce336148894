import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import nibabel as nib
import numpy as np
import pytest

from ttt_core.base.errors import InputError, NeedsAnswer
from ttt_core.networks import shen as shen_files
from ttt_core.networks.atlas import load_atlas, match_atlas, node_image
from ttt_core.networks.files import read_networks
from ttt_core.networks.options import NetworkOptions
from ttt_core.workspace.files import patiently

CONTENT = b"a stand-in for the volume"


@pytest.fixture
def published(tmp_path, monkeypatch):
    """The stand-in, as a local server offers it."""
    path = tmp_path / shen_files.FILE_NAME
    path.write_bytes(CONTENT)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("TTT_ATLAS_URL", f"http://127.0.0.1:{server.server_port}/{path.name}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(shen_files, "SHA256", hashlib.sha256(CONTENT).hexdigest())
    yield path
    server.shutdown()
    server.server_close()


def test_the_volume_is_downloaded_once_and_again_if_damaged(published, workspace):
    assert shen_files.find_shen_volume() is None
    kept = shen_files.fetch_shen_volume()
    assert kept.parent.samefile(workspace / "atlases")
    kept.write_bytes(b"damaged")
    assert shen_files.fetch_shen_volume().read_bytes() == CONTENT
    patiently(published.unlink)
    assert shen_files.fetch_shen_volume().read_bytes() == CONTENT


def test_a_failed_download_keeps_nothing_and_offers_node_centres(published, workspace):
    published.write_bytes(b"something else")
    with pytest.raises(NeedsAnswer, match="its checksum was wrong"):
        shen_files.fetch_shen_volume()
    patiently(published.unlink)
    with pytest.raises(NeedsAnswer, match="could not supply it") as asked:
        shen_files.fetch_shen_volume()
    assert asked.value.option == "by_centres"
    assert not list((workspace / "atlases").iterdir())


def test_the_users_copy_stands_in_for_the_download(published, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TTT_DATA", str(published.parent))
        assert shen_files.fetch_shen_volume() == published
    shen_files.keep_shen_volume(published)
    published.write_bytes(b"something else")
    with pytest.raises(InputError, match="its checksum differs"):
        shen_files.keep_shen_volume(published)
    assert shen_files.find_shen_volume().read_bytes() == CONTENT


def test_matching_by_centres_needs_no_volume_and_says_so(grid, save):
    x, y, _, affine = grid()
    path, atlas = save((x < -30) & (y > 0), affine), load_atlas("shen268")
    with pytest.raises(NeedsAnswer, match="match by node centres"):
        read_networks(path, atlas)
    reading = read_networks(path, atlas, NetworkOptions(by_centres=True))
    expected = np.flatnonzero((atlas.centres[:, 0] <= -31.5) & (atlas.centres[:, 1] >= 1.5)) + 1
    assert reading.networks[0].nodes == tuple(expected)
    assert "matched by node centres alone" in reading.notes[0]


@pytest.mark.parametrize("name", [shen_files.FILE_NAME, "bioimagesuite_copy.nii.gz"])
def test_both_copies_of_shen_give_the_packaged_centres_and_one_image(real_data, name):
    atlas = load_atlas(real_data / "shen268" / name)
    np.testing.assert_allclose(atlas.centres, load_atlas("shen268").centres, atol=0.051)
    image = nib.as_closest_canonical(node_image(atlas, np.arange(1, 269)))
    expected = nib.as_closest_canonical(nib.load(real_data / "shen268" / shen_files.FILE_NAME))
    np.testing.assert_allclose(image.affine, expected.affine, atol=1e-4)
    assert np.array_equal(image.dataobj, expected.dataobj)


def test_gaps_in_labels(gapped, atlas, octants):
    assert gapped.labels == (1, 2, 4, 5, 7, 8, 11, 12)
    np.testing.assert_array_equal(gapped.centres, atlas.centres)
    assert np.array_equal(node_image(gapped, np.arange(1, 9)).dataobj, octants[0])
    assert "in the order of their labels" in gapped.notes[0]


def test_the_node_count_is_checked_and_empty_rows_are_allowed_for(gapped, octants, save):
    with pytest.raises(InputError, match="has 8 nodes, but the connectomes have 9"):
        match_atlas(gapped, 9)
    mask = save(octants[0] == 7, octants[1])
    assert read_networks(mask, match_atlas(gapped, 8)).networks[0].nodes == (7,)
    assert read_networks(mask, match_atlas(gapped, 12)).networks[0].nodes == (11,)


def test_an_atlas_that_cannot_be_placed_is_asked_about(octants, atlas, save):
    path = save(octants[0][::-1], np.eye(4))
    with pytest.raises(NeedsAnswer) as asked:
        load_atlas(path)
    assert asked.value.option == "atlas_orientation"
    np.testing.assert_allclose(load_atlas(path, "right-to-left").centres, atlas.centres)


def test_what_is_no_atlas(octants, save):
    labels, affine = octants
    for source, message in [
        (save(labels / 3, affine), "is not a label atlas"),
        (save(labels == 1, affine), "looks like a mask"),
        (
            save(np.arange(labels.size, dtype=np.int32).reshape(labels.shape), affine),
            "over the limit of 1,200",
        ),
        ("schaefer", "is not a file"),
    ]:
        with pytest.raises(InputError, match=message):
            load_atlas(source)
