import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ttt_core.base.errors import InputError, NeedsAnswer
from ttt_core.networks.atlas import load_atlas
from ttt_core.networks.builtin import builtin_networks
from ttt_core.networks.files import read_networks
from ttt_core.networks.options import NetworkOptions

MASKS = ["attention", "perception", "declarative_mem", "language", "cog_control", "working_mem"]
YEO = [
    "Visual",
    "Somatomotor",
    "Dorsal attention",
    "Ventral attention",
    "Limbic",
    "Frontoparietal",
    "Default",
]
ORDERS, FLIPS = st.permutations([0, 1, 2]), st.tuples(*[st.sampled_from([1, -1])] * 3)


def nodes(path, atlas, **options):
    return [network.nodes for network in read_networks(path, atlas, NetworkOptions(**options)).networks]


def restored(data, affine, order, flips):
    """The same image in another storage order."""
    image = nib.Nifti1Image(data.astype(np.uint8), affine).as_reoriented(np.column_stack([order, flips]))
    return np.asanyarray(image.dataobj), image.affine


def authors_mask(real_data, name):
    return real_data / "shen268" / "masks" / f"construct_{name}_shen_atlas268_mask.nii.gz"


@pytest.mark.parametrize("copy", [False, True])
def test_the_authors_masks_give_the_constructs(real_data, shen, copy):
    atlas = load_atlas(real_data / "shen268" / "bioimagesuite_copy.nii.gz") if copy else shen
    for name, expected in zip(MASKS, builtin_networks("constructs", 268), strict=True):
        reading = read_networks(authors_mask(real_data, name), atlas)
        assert [network.nodes for network in reading.networks] == [expected.nodes]
        assert "aligned by its outline" in reading.notes[0]
        assert "label 1 covers" in reading.notes[1]


@pytest.mark.parametrize(("step", "order", "flips"), [(1, [0, 1, 2], [-1, 1, 1]), (2, [2, 0, 1], [1, -1, 1])])
def test_an_outline_proves_any_storage_order_and_voxel_size(real_data, shen, save, step, order, flips):
    data = np.asanyarray(nib.load(authors_mask(real_data, "language")).dataobj)[::step, ::step, ::step]
    path = save(restored(data, np.eye(4), order, flips)[0], np.eye(4))
    assert nodes(path, shen) == [builtin_networks("constructs", 268)[3].nodes]


def test_a_plausible_header_that_the_outline_contradicts_is_asked_about(real_data, shen, save, grid):
    path = save(np.asanyarray(nib.load(authors_mask(real_data, "language")).dataobj), grid(1.0)[3])
    with pytest.raises(NeedsAnswer, match="only when it is mirrored") as asked:
        nodes(path, shen)
    assert "header" in asked.value.choices
    assert nodes(path, shen, orientation="right-to-left") == [builtin_networks("constructs", 268)[3].nodes]


@pytest.mark.parametrize("flips", [(1, 1, 1), (-1, 1, 1), (-1, -1, -1)])
def test_yeo7_on_cc200_equals_the_reference_in_any_storage_order(real_data, save, flips):
    folder = real_data / "abide"
    yeo = nib.load(folder / "yeo7.nii.gz")
    path = save(*restored(yeo.get_fdata(), yeo.affine, [0, 1, 2], flips))
    expected = pd.read_csv(folder / "networks.csv").groupby("network").node.agg(tuple)
    assert nodes(path, load_atlas(folder / "CC200.nii.gz")) == [expected[name] for name in YEO]


def test_a_neurosynth_map_equals_nilearns_resampling(real_data):
    from nilearn.image import resample_to_img

    path = real_data / "formats" / "pain_association-test_z_FDR_0.01.nii.gz"
    cc200 = nib.load(real_data / "abide" / "CC200.nii.gz")
    inside, labels = resample_to_img(path, cc200, "nearest").get_fdata() > 0, cc200.get_fdata()
    reading = read_networks(path, load_atlas(cc200.get_filename()))
    expected = [inside[labels == node].mean() for node in range(1, 201)]
    np.testing.assert_allclose(reading.coverage[reading.networks[0].name], expected)
    assert "thresholded already" in reading.notes[0]


@given(size=st.floats(2, 7), order=ORDERS, flips=FLIPS, left=st.booleans(), crop=st.booleans())
def test_a_one_sided_mask_stays_on_its_side(atlas, grid, save, size, order, flips, left, crop):
    x, y, z, affine = grid(size)
    mask = (x < 0 if left else x > 0) & (abs(x) < 70) & (y > -17) & (y < 70) & (abs(z - 10) < 68)
    if crop:
        corner = np.argwhere(mask).min(axis=0)
        mask = mask[corner[0] :, corner[1] :, corner[2] :]
        affine[:3, 3] += size * corner
    assert nodes(save(*restored(mask, affine, order, flips)), atlas) == [(3, 4) if left else (7, 8)]


def test_an_oblique_mask(atlas, save):
    turn = np.array([[0.8, -0.6, 0], [0.6, 0.8, 0], [0, 0, 1]]) * 4
    affine = nib.affines.from_matvec(turn, -turn @ [32, 32, 32])
    x, y, z = np.moveaxis(nib.affines.apply_affine(affine, np.moveaxis(np.indices((64,) * 3), 0, -1)), -1, 0)
    assert nodes(save((x < 0) & (y < -17) & (z > 10), affine), atlas) == [(2,)]


@pytest.mark.parametrize("affine", [np.eye(4), np.diag([3, 3, 3, 1]), np.diag([-3, 3, 3, 1]), None])
def test_a_mask_that_cannot_be_placed_is_asked_about(atlas, octants, save, affine):
    path = save(octants[0] == 1, affine)
    with pytest.raises(NeedsAnswer, match=r"mask\.nii: its header does not place it") as asked:
        nodes(path, atlas)
    assert (asked.value.option, list(asked.value.choices)) == (
        "orientation",
        ["right-to-left", "left-to-right"],
    )
    assert nodes(path, atlas, orientation="left-to-right") == [(1,)]
    assert nodes(path, atlas, orientation="right-to-left") == [(5,)]


def test_a_symmetric_outline_proves_nothing(atlas, octants, save):
    path = save((octants[0] > 0).astype(np.uint8) + (octants[0] == 1), np.eye(4))
    with pytest.raises(NeedsAnswer, match="could swap left and right"):
        nodes(path, atlas)


def test_an_answer_does_not_move_a_sound_image(atlas, octants, save):
    assert nodes(save(octants[0] == 1, octants[1]), atlas, orientation="right-to-left") == [(1,)]


def test_coverage_decides_and_is_reported(atlas, octants, grid, save):
    labels, affine = octants
    path = save((labels == 8) & (grid()[0] <= 15), affine)  # 5 of the node's 21 slices
    with pytest.raises(InputError, match=r"takes no node: it covers at most 23\.8% of one \(node 8\)"):
        nodes(path, atlas)
    reading = read_networks(path, atlas, NetworkOptions(coverage=5 / 21, rule="within"))
    assert (reading.networks[0].nodes, reading.networks[0].rule) == ((8,), "within")
    np.testing.assert_allclose(reading.coverage["mask"], [0] * 7 + [5 / 21])


def test_each_node_goes_to_its_largest_label_where_labels_cover_a_quarter(atlas, octants, grid, save):
    labels, x = octants[0], grid()[0]
    image = np.where(labels == 8, np.select([x <= 12, x <= 18], [30, 10]), 0) + 20 * (labels == 1)
    image += 10 * ((labels == 7) & (x <= 12))
    reading = read_networks(save(image.astype(np.int16), octants[1], "parts.nii"), atlas)
    assert {network.name: network.nodes for network in reading.networks} == {
        "parts 20": (1,),
        "parts 30": (8,),
    }
    assert "won no node make no network: '10'." in reading.notes[-1]


def test_background_is_dropped_but_a_hemisphere_is_not(atlas, octants, grid, save):
    labels, affine = octants
    path = save((labels > 0).astype(np.uint8) + (labels == 3), affine)
    assert nodes(path, atlas) == [(3,)]
    assert nodes(path, atlas, kind="labels") == [(1, 2, 4, 5, 6, 7, 8), (3,)]
    assert nodes(save(1 + (grid()[0] > 3).astype(np.uint8), affine), atlas) == [(1, 2, 3, 4), (5, 6, 7, 8)]
    with pytest.raises(InputError, match="its only label covers 100% of the atlas"):
        nodes(save(labels > 0, affine), atlas)


def test_maps_and_thresholds(atlas, octants, save):
    labels, affine = octants
    noise = np.random.default_rng(0).uniform(-1, 1, labels.shape)
    z = save(np.where(labels, 5.0 * (labels == 2) - 5 * (labels == 7) + noise, np.nan), affine)
    chance = (labels > 0) * (0.2 + 0.6 * (labels == 4) + noise / 10)
    percent = save((100 * chance).astype(np.uint8), affine)
    for path in (z, percent):
        with pytest.raises(NeedsAnswer, match="Give a threshold"):
            nodes(path, atlas)
    assert nodes(z, atlas, threshold=3.1) == [(2,)]
    assert nodes(z, atlas, threshold=-3.1) == [(7,)]
    assert nodes(percent, atlas, threshold=50) == nodes(save(chance, affine), atlas) == [(4,)]


def test_a_threshold_leaves_labels_alone_unless_they_are_called_a_map(atlas, octants, save):
    path = save((octants[0] > 0).astype(np.uint8) + (octants[0] == 3), octants[1])
    reading = read_networks(path, atlas, NetworkOptions(threshold=0.5))
    assert reading.networks[0].nodes == (3,)
    assert "the threshold was not applied" in reading.notes[0]
    assert nodes(save(*octants), atlas, threshold=7, kind="map") == [(7, 8)]


def test_each_volume_of_a_4d_image_is_a_network(atlas, octants, save):
    path = save(np.stack([octants[0] == 2, octants[0] == 5], axis=-1), octants[1])
    assert nodes(path, atlas) == [(2,), (5,)]


def test_bad_images_name_the_file_and_the_cause(atlas, octants, save, tmp_path):
    whole = save(*octants, "whole.nii.gz").read_bytes()
    for name, content in [
        ("cut.nii.gz", whole[: len(whole) // 2]),
        ("none.nii", b""),
        ("text.nii.gz", b"a,b"),
    ]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name} cannot be read as a brain image"):
            nodes(tmp_path / name, atlas)
    with pytest.raises(InputError, match=r"mask\.nii is empty"):
        nodes(save(octants[0] < 0, octants[1]), atlas)


def test_cifti_is_not_a_volume(real_data, atlas):
    with pytest.raises(InputError, match="is not a volume"):
        nodes(real_data / "formats" / "cortex_fc_avg.pconn.nii", atlas)
