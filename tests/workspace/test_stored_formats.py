"""A simulated study as each format stored it. Every later release must open all of it."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

from tests.cohorts import analysed
from ttt_core import Measure, load_result
from ttt_core.brain_map.running import stored_map
from ttt_core.composites import saved as composites
from ttt_core.composites.searches import search_headlines
from ttt_core.confirmation import record as confirmation
from ttt_core.controls import finished_controls
from ttt_core.workspace.analyses import list_analyses
from ttt_core.workspace.removal import delete_analysis
from ttt_core.workspace.studies import open_study
from ttt_core.workspace.transfer import import_file

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("found_as", ["a workspace", "an exported file"])
def test_format_1(workspace, found_as):
    if found_as == "a workspace":
        zipfile.ZipFile(STORED / "format-1.ttt").extractall(workspace)
        (workspace / "studies").mkdir()
        (workspace / "study").rename(workspace / "studies" / list_analyses()[0].study)
    else:
        import_file(STORED / "format-1.ttt", "format-1.ttt")
    (analysis,) = list_analyses()
    study, folder, result = open_study(analysis.study), analysis.folder, load_result(analysis.folder)
    assert study.name == "Simulated study of format 1"
    assert (len(study.set_aside), study.load_atlas().n_nodes, study.networks[1].nodes) == (
        40,
        12,
        (3, 10, 11),
    )
    assert study.measures["speed"] == Measure(minutes=5, reliability=0.8)
    expected = pd.read_csv(STORED / "format-1-summary.csv")
    pd.testing.assert_frame_equal(result.summary, expected)

    (pair,), (scale,) = composites.saved_composites(folder, result), composites.saved_scales(folder, result)
    assert (pair.weights, scale.parts.tests) == ((("memory", 1), ("speed", 0.5)), result.tests)
    assert len(composites.stored_test(folder, result, pair, 99)) == 3
    assert [event.kind for event in confirmation.history(study)] == ["drawn", "look"]
    assert confirmation.find_look(study, result, pair).look.n_trained == 80
    assert len(search_headlines(folder, result)) == 4 * 3
    assert {"random", "whole-brain", "grid"} <= {one.kind for one in finished_controls(folder, result)}
    assert len(stored_map(folder, result, "memory", "memory").by_node) == 12

    delete_analysis(analysis)
    again = load_result(analysed(study, repeats=2, folds=5).folder)
    pd.testing.assert_frame_equal(again.summary, expected, atol=1e-5)
