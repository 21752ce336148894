"""Where in the brain."""

import io
from dataclasses import replace

import nibabel
import numpy as np
import pandas as pd
import pytest

from tests import plain
from tests.cohorts import COVARIATES, simulate
from ttt_core import InputError, demo, load_result
from ttt_core.brain_map import pattern, run_brain_map
from ttt_core.brain_map.hubs import prominence
from ttt_core.brain_map.record import caution
from ttt_core.cli import main
from ttt_core.composites.composite import Composite
from ttt_core.results.ranking import findings


@pytest.fixture
def few_shuffles(monkeypatch):
    monkeypatch.setattr(pattern, "SHUFFLES", 39)
    monkeypatch.setattr(pattern, "SPLITS", 2)


def test_the_pattern_is_each_adjusted_edges_covariance_with_the_prediction(run_to_folder, few_shuffles):
    cohort = simulate()
    cohort.table.loc[[3, 8], "memory"] = np.nan
    cohort.matrices[:, 0, 0, 4] = cohort.matrices[:, 0, 4, 0] = np.nan
    folder = run_to_folder(cohort)
    found = run_brain_map(folder, Composite((("memory", 2), ("speed", -1))), "front")
    own = (
        load_result(folder).predictions.query("network == 'front'").pivot(index="participant", columns="test")
    )
    observed, predicted = (2 * own[part, "memory"] - own[part, "speed"] for part in ("observed", "predicted"))
    have, covariates = observed.notna().to_numpy(), plain.curved(cohort.table[COVARIATES])
    assert len(found.by_edge) == 30
    for row in found.by_edge.itertuples(index=False):
        edge = cohort.matrices[:, :, row.node_a - 1, row.node_b - 1]
        sd = plain.residuals(np.nan_to_num(edge), covariates, np.ones(60, bool)).std(axis=0, ddof=1)
        adjusted = plain.residuals(np.nan_to_num(edge), covariates, have)[have] / np.where(sd, sd, np.nan)
        expected = np.cov(adjusted.T, predicted[have])[-1, :2] / observed.std()
        np.testing.assert_allclose(row[2:5], [np.nanmean(expected), *expected], atol=1e-5)
    assert found.by_run["edges"].tolist() == [29, 30]
    at_seven = found.by_edge.query("node_b == 7")["covariance"]
    node = found.by_node.set_index("node").loc[7]
    assert (node["in_network"], node["edges"]) == (False, 3)
    assert node["strength"] == pytest.approx(at_seven.abs().mean())
    with pytest.raises(InputError, match="no atlas, so there is no image"):
        found.nifti()


def test_maps_of_noise_are_not_called_stable_when_edges_move_together(run_to_folder, few_shuffles):
    cohort, rng = simulate(signal=0), np.random.default_rng(0)
    loadings = rng.normal(size=(12, 12))
    cohort.matrices += 0.4 * rng.normal(size=(60, 1, 1, 1)) * (loadings + loadings.T)
    tests = [f"null {number}" for number in range(40)]
    cohort.table[tests] = rng.normal(size=(60, 40)) + cohort.table[["age"]].to_numpy() / 10
    folder = run_to_folder(cohort)
    maps = [run_brain_map(folder, test, "front") for test in tests]
    p = np.array([found.stability_p for found in maps])
    assert max(found.agreement[0] for found in maps) > 0.7  # what a bare correlation would have boasted of
    assert (p <= 0.05).sum() <= 5
    assert 0.38 < p.mean() < 0.64
    assert "so a map means little" in maps[p.argmax()].reading
    assert "do not rely on the edges shown" in maps[p.argmax()].reading


def test_a_sample_that_cannot_be_halved_claims_no_stability(run_to_folder):
    sites = run_to_folder(simulate(), "--covariates", "age", "--groups", "site", "--folds", "3", name="sites")
    assert "stability is unknown" in run_brain_map(sites, "memory", "front").reading
    small = run_to_folder(simulate(n=30))
    assert np.isnan(run_brain_map(small, "memory", "front").stability_p)


def test_the_map_finds_the_demos_planted_edges(demo_analysis):
    found = run_brain_map(demo_analysis.folder, "Picture naming", "Language")
    planted = np.transpose(np.triu_indices(268, 1))[demo.planted_edges()["Language"]] + 1
    strongest = found.by_edge[["node_a", "node_b"]].head(len(planted))
    assert len(set(map(tuple, planted)) & set(map(tuple, strongest.to_numpy()))) >= 0.95 * len(planted)
    assert "Maps from separate halves of the sample agree better than chance" in found.reading
    nodes, counts = np.unique(planted, return_counts=True)
    hubs = set(nodes[counts >= 10])
    assert set(found.by_node["node"].head(len(hubs))) == set(found.named_nodes) == hubs
    assert "left middle temporal gyrus (node 191)" in found.where
    assert set(found.by_edge.query("node_b == 191")["name_b"]) == {"left middle temporal gyrus"}
    everywhere = run_brain_map(demo_analysis.folder, "Matrix puzzles", "Language")
    assert "cannot be narrowed to a region" in everywhere.where
    shuffled = replace(found, agreement=np.roll(found.agreement, 1))
    unpredicted = replace(found, score="Finger tapping")
    for doubtful in shuffled, unpredicted:
        assert not doubtful.named_nodes
        assert "temporal" not in doubtful.reading


def test_prominence_is_fair_between_nodes_with_few_edges_and_with_many():
    rng, pairs = np.random.default_rng(0), np.array(np.triu_indices(268, 1))
    ends = pairs[:, pairs[0] < 8]
    overall = rng.uniform(0, 1, ends.shape[1]) + (ends[0] == 5)
    maps = rng.normal(size=(300, ends.shape[1])) + 5 * overall
    z = prominence(maps, overall, ends)
    for nodes in z[:, :8], z[:, 8:]:
        assert 0.02 < (nodes > 1.645).mean() < 0.07
    for hub, carrying in (3, 30), (100, 8):
        planted = maps.copy()
        planted[:, np.flatnonzero((ends == hub).any(axis=0))[-carrying:]] += 4
        assert (prominence(planted, overall, ends).argmax(axis=1) == hub).mean() > 0.98
    assert not prominence(np.zeros((1, 1)), np.ones(1), np.array([[0], [1]])).any()


def test_the_caution_follows_the_findings(demo_analysis):
    result = load_result(demo_analysis.folder)
    for row in findings(result).itertuples():
        assert (caution(result, row.test, row.network) is None) == row.found


def test_the_connectomes_own_names_reach_the_map(tmp_path, few_shuffles, capsys):
    cohort, names = simulate(), [f"{side}_{area}" for side in "LR" for area in "ABCDEF"]
    words = cohort.save(tmp_path)
    (folder := tmp_path / "named").mkdir()
    for participant, runs in zip(cohort.table.iloc[:, 0], cohort.matrices, strict=True):
        pd.DataFrame(runs[0], columns=names).to_csv(folder / f"{participant}.csv", index=False)
    out = str(tmp_path / "out")
    assert main(["run", *words, "--connectomes", str(folder), "--repeats=1", "--out", out]) == 0
    capsys.readouterr()
    assert main(["control", out, "--kind=map", "--test=memory", "--network=front", "--by=node"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert table.sort_values("node")["name"].tolist() == names


def test_the_image_holds_each_nodes_strength(run_to_folder, few_shuffles, tmp_path, capsys):
    labels = np.zeros((14, 3, 3), dtype=np.int16)
    labels[1:13, 1, 1] = np.arange(1, 13)
    affine = np.diag([4.0, 4, 4, 1])
    affine[:3, 3] = -26, -20, 10
    nibabel.Nifti1Image(labels, affine).to_filename(tmp_path / "atlas.nii.gz")
    folder = run_to_folder(simulate(), "--atlas", str(tmp_path / "atlas.nii.gz"))
    words = ["--kind", "map", "--test", "memory", "--network", "front", "--by", "node"]
    capsys.readouterr()
    assert main(["control", str(folder), *words, "--nifti", str(tmp_path / "map.nii.gz")]) == 0
    assert capsys.readouterr().out.startswith("node,in_network,edges,strength,mean,x,y,z")
    image = nibabel.load(tmp_path / "map.nii.gz")
    expected = run_brain_map(folder, "memory", "front").by_node.sort_values("node")["strength"]
    np.testing.assert_allclose(image.get_fdata()[:, 1, 1], [0, *expected, 0], rtol=1e-6)
    np.testing.assert_allclose(image.affine, affine)
