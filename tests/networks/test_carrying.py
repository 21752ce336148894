"""The built-in sets on other atlases."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ttt_core
from tests.cohorts import simulate
from ttt_core.base.errors import InputError, NeedsAnswer
from ttt_core.cli import main
from ttt_core.figures.heatmap import heatmap
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.builtin import builtin_networks
from ttt_core.networks.carrying import carry_set
from ttt_core.networks.options import NetworkOptions
from ttt_core.networks.shen import shen_centres
from ttt_core.networks.volume import Parcels
from ttt_core.report.methods import methods_paragraph


def rods(node_of_voxel):
    """A simulated atlas in a row of 1 mm voxels, each given its node from 1, or 0."""
    numbers = np.asarray(node_of_voxel)
    filled, n = np.flatnonzero(numbers), numbers.max()
    voxels = np.array([filled, 0 * filled, 0 * filled], dtype=np.int16)
    parcels = Parcels((len(numbers), 2, 2), np.eye(4), voxels, numbers[filled] - 1)
    return Atlas("rods", "rods", np.zeros((n, 3)), tuple(range(1, n + 1)), parcels=parcels)


@pytest.fixture
def shen_rods(monkeypatch):
    """Ten voxels for each Shen node."""
    numbers = np.repeat(np.arange(1, 269), 10)
    monkeypatch.setattr("ttt_core.networks.shen.fetch_shen_volume", lambda: None)
    monkeypatch.setattr("ttt_core.networks.atlas._shen_parcels", lambda _: rods(numbers).parcels)
    return numbers


@pytest.mark.parametrize("name", ["constructs", "yeo7", "shen10", "lana"])
def test_halved_nodes_keep_every_network_whole(shen_rods, name):
    carried = carry_set(name, rods(np.repeat(np.arange(1, 537), 5)))
    for new, old in zip(carried.networks, builtin_networks(name, 268), strict=True):
        assert new.name == old.name
        assert new.nodes == tuple(half for node in old.nodes for half in (2 * node - 1, 2 * node))
    assert {(one.kept, one.inside, one.dice, one.match) for one in carried.survival} == {(1, 1, 1, "good")}


def test_coverage_decides_and_survival_is_counted_in_volume(shen_rods):
    language = builtin_networks("lana", 268)[0].nodes
    inside, outside = (np.flatnonzero(np.isin(shen_rods, language) == side) for side in (True, False))
    numbers = np.zeros_like(shen_rods)
    for node, (own, other) in enumerate([((0, 10), (0, 30)), ((10, 20), (30, 61)), ((20, 50), (0, 0))], 1):
        numbers[inside[slice(*own)]] = numbers[outside[slice(*other)]] = node
    carried = carry_set("lana", rods(numbers))
    assert carried.networks[0].nodes == (1, 3)
    (one,) = carried.survival
    assert (one.kept, one.inside, one.dice) == pytest.approx((40 / 120, 40 / 70, 80 / 190))
    assert carry_set("lana", rods(numbers), NetworkOptions(coverage=0.5)).networks[0].nodes == (3,)
    with pytest.raises(InputError, match="No network of 'lana' takes a node"):
        carry_set("lana", rods(np.where(np.isin(shen_rods, language), 0, shen_rods % 3 + 1)))


def test_a_lost_network_is_named_and_separate_networks_stay_separate(shen_rods):
    *others, last = builtin_networks("shen10", 268)
    pairs = np.where(np.isin(shen_rods, last.nodes), 0, (shen_rods + 1) // 2)
    carried = carry_set("shen10", rods(pairs))
    assert [one.name for one in carried.networks] == [one.name for one in others]
    assert all(f"{last.name}: lost, and left out" in " ".join(one.notes) for one in carried.networks)
    nodes = [node for one in carried.networks for node in one.nodes]
    assert sorted(nodes) == sorted(set(pairs) - {0})


def test_offline_centres_are_a_choice_and_are_labelled(atlas):
    with pytest.raises(NeedsAnswer, match="download failed") as question:
        carry_set("shen10", atlas)
    assert question.value.option == "by_centres"
    carried = carry_set("shen10", atlas, NetworkOptions(coverage=0.1, by_centres=True, rule="within"))
    assert {(one.name[-12:], one.rule) for one in carried.networks} == {("(by centres)", "within")}


def test_coordinates_take_the_nearest_node_and_the_report_says_so(tmp_path):
    chosen = [one.nodes[0] for one in builtin_networks("yeo7", 268)]
    points = np.vstack([shen_centres()[np.array(chosen) - 1] + 0.5, [68, 70, 75]])
    pd.DataFrame(points, columns=list("xyz")).to_csv(path := tmp_path / "peaks.csv", index=False)
    cohort = simulate(n=30)
    result = replace(cohort, matrices=cohort.matrices[..., :8, :8]).rank("yeo7", atlas=path, repeats=1)
    assert [one.nodes for one in result.networks] == [(node,) for node in range(1, 8)]
    assert "Dorsal<br>attention<br>(by\N{NO-BREAK SPACE}centres)" in heatmap(result).layout.xaxis.ticktext
    assert "Visual (by centres): a poor match" in " ".join(result.provenance.notes)
    assert "poor match (Dice overlap under 0.3) for 'Visual (by centres)'" in result.provenance.warnings[-1]
    said = (
        "Samardzija et al. 2026, carried over from the Shen-268 atlas by node centres, which is approximate"
    )
    assert said in methods_paragraph(result)


@pytest.mark.parametrize("way", [[], ["--by-centres"]])
def test_yeo7_on_cc200_agrees_with_yeos_own_image(real_data, shen, capsys, way):
    assert main(["networks", "yeo7", "--atlas", str(real_data / "abide" / "CC200.nii.gz"), *way]) == 0
    printed = capsys.readouterr()
    both = pd.read_csv(io.StringIO(printed.out)).merge(
        pd.read_csv(real_data / "abide/networks.csv"), on="node"
    )
    assert len(both) > 140
    assert (both["network_x"].str.removesuffix(" (by centres)") == both["network_y"]).mean() >= 0.75
    assert printed.err.count("match (Dice 0.") == 7


def test_the_constructs_run_on_abide(real_data, shen):
    folder = real_data / "abide"
    result = ttt_core.rank_tests(
        folder / "timeseries.zip",
        folder / "phenotypes.csv",
        atlas=folder / "CC200.nii.gz",
        tests=["AGE_AT_SCAN"],
        **{"repeats": 1, "permutations": 0, "cache": False, "jobs": 1},
    )
    assert list(result.network_names) == [one.name for one in builtin_networks("constructs", 268)]
    assert (result.summary["r"] > 0.2).all()  # age shows throughout the brain
    assert "carried over from the Shen-268 atlas by overlap" in methods_paragraph(result)
    assert "Dice overlap with the originals: Attention 0.5" in methods_paragraph(result)
    assert "poor match" not in " ".join(result.provenance.warnings)
