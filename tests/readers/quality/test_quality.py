from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ttt_core.data.choices import Choices
from ttt_core.data.cohort import Connectomes
from ttt_core.figures.quality import mean_matrix_figure, score_histogram
from ttt_core.readers.matching.cohort import build_cohort
from ttt_core.readers.quality.edge_summary import EdgeSummary, summarise_edges
from ttt_core.readers.quality.report import connectome_quality, quality_report
from ttt_core.readers.tables import TableOptions, table_from_frame

IDS = tuple(f"s{number}" for number in range(60))
UPPER = np.triu_indices(30, 1)


@pytest.fixture
def connectomes():
    random = np.random.default_rng(0)
    edges = random.normal(0.2, 0.3, 435) + random.normal(0, 0.15, (60, 2, 435))
    return Connectomes(edges.astype(np.float32), np.ones((60, 2), bool), IDS, ("rest", "movie"), 30, "")


def report(connectomes, runs=None, **scores):
    table = table_from_frame(
        pd.DataFrame({"id": IDS, "even": np.arange(60.0)} | scores),
        options=TableOptions(true_values=("typo=450",)),
    )
    return quality_report(
        build_cohort(connectomes, [table], Choices(runs=runs)), summarise_edges(connectomes)
    )


def test_a_clean_cohort_has_no_findings(connectomes):
    assert report(connectomes).sentences == (
        "Matched and usable: 60 participants.",
        "No connectome is missing, empty, copied or far apart from the rest.",
        "No test shows a floor, a ceiling or a score far from the others.",
    )


def test_planted_faults_in_connectomes_are_found(connectomes):
    edges = connectomes.edges
    connectomes.present[1, 1], edges[1, 1] = False, np.nan
    edges[2, 0] = np.nan
    edges[3, 1, np.isin(UPPER, [0, 7]).any(axis=0)] = np.nan
    edges[5, 1] = edges[4, 0].round(3)
    edges[6, 0] = edges[6, 0, ::-1]
    edges[7, 0] += 0.5
    edges[8, 1] *= 3
    found = report(connectomes)
    quality = found.connectomes
    assert quality.missing_runs.to_numpy().tolist() == [["s1", "movie"]]
    assert quality.all_missing.to_numpy().tolist() == [["s2", "rest"]]
    assert quality.empty_nodes.to_numpy().tolist() == [["s3", "movie", 2, "1, 8"]]
    assert quality.duplicates.to_numpy().tolist() == [["s4", "rest", 1], ["s5", "movie", 1]]
    assert quality.outliers[["participant", "finding"]].to_numpy().tolist() == [
        ["s6", "unlike the other connectomes"],
        ["s7", "unusual mean connectivity"],
        ["s8", "unusual mean connectivity"],
        ["s8", "unusual spread of connectivity"],
    ]
    assert (found.left_out["participant"].tolist(), len(found.matched)) == (["s1", "s2", "s4", "s5"], 56)
    assert "A run is missing for 1 participant. Select fewer runs to keep them." in found.sentences
    assert report(connectomes, runs=("rest",)).connectomes.missing_runs.empty


def test_the_summary_equals_numpy(connectomes):
    edges = connectomes.edges
    edges[0, 0, :5] = np.nan
    summary = summarise_edges(connectomes)
    np.testing.assert_allclose(summary.mean, np.nanmean(edges, axis=0), atol=1e-6)
    expected = np.corrcoef(edges[0, 0, 5:], edges[1:, 0, 5:].mean(axis=0))[0, 1]
    assert summary.likeness[0, 0] == pytest.approx(expected)
    matrix = connectome_quality(connectomes, summary, np.array([1])).mean_matrix
    np.testing.assert_allclose(matrix[UPPER], edges[:, 1].mean(axis=0), atol=1e-6)
    np.testing.assert_array_equal(matrix, matrix.T)


def test_the_summary_is_saved_without_pickles(connectomes, tmp_path):
    summary = summarise_edges(connectomes)
    np.savez(tmp_path / "s.npz", allow_pickle=False, **vars(summary))
    with np.load(tmp_path / "s.npz") as file:
        np.testing.assert_equal(vars(EdgeSummary(**file)), vars(summary))


def test_one_flat_connectome_without_an_id(connectomes):
    lone = replace(
        connectomes, edges=connectomes.edges[:1] * 0, present=np.ones((1, 2), bool), participants=None
    )
    lone.edges[0, 1] = np.nan
    quality = connectome_quality(lone, summarise_edges(lone))
    assert quality.all_missing.to_numpy().tolist() == [["number 1", "movie"]]


def test_floors_ceilings_and_outlying_scores(connectomes):
    even = np.arange(60.0)
    typo = np.r_[np.nan, 450, even[2:]]
    found = report(
        connectomes, easy=even.clip(max=45), hard=even.clip(min=14), typo=typo, flat=1, yes=even > 99
    )
    scores = found.scores.set_index("test")
    assert scores["effect"].tolist() == ["", "ceiling", "floor", "", "does not vary"]
    assert (scores.loc["easy", "at_max"], scores.loc["typo", "missing"]) == (0.25, 1)
    assert found.outlying_scores.to_numpy().tolist() == [["s1", "typo", 450, 31]]
    assert any(sentence.startswith("Ceiling effect in 'easy'") for sentence in found.sentences)


@pytest.mark.parametrize("scores", [np.arange(100), np.linspace(0, 1, 100), [3, 3, np.nan], [0.5], [np.nan]])
def test_a_histogram_counts_every_score_once(scores):
    assert sum(score_histogram(scores, "x", simulated=False).data[0].y) == np.isfinite(scores).sum()


def test_whole_scores_get_even_bars_and_labels_stay_text():
    figure = score_histogram(np.arange(100), "<b>x", simulated=True)
    assert set(figure.data[0].y) == {5}
    assert figure.layout.xaxis.title.text == "&lt;b&gt;x"
    assert "simulated" in figure.layout.annotations[0].text


def test_the_mean_matrix_is_centred_on_zero_and_numbers_nodes_from_one():
    heatmap = mean_matrix_figure(np.array([[np.nan, 0.5], [0.5, np.nan]]), simulated=False).data[0]
    assert (heatmap.zmin, heatmap.zmax, heatmap.x0) == (-0.5, 0.5, 1)
