import json

import pytest

from tests.cohorts import analysed, simulate
from tests.dashboard import app_test, text_of
from ttt_core import load_result
from ttt_core.figures import heatmap


def figure_of(test):
    return json.loads(test.get("plotly_chart")[0].proto.spec)


@pytest.mark.parametrize("page", ["overview", "by_network", "by_test"])
def test_an_empty_page_says_what_to_do(page):
    test = app_test(page)
    assert "There are no results yet" in text_of(test)
    assert test.button[0].label == "Try the demo"


def test_the_address_chooses_the_view(demo_analysis):
    test = app_test("by_network", network="Language", metric="r")
    table = load_result(demo_analysis.folder).summary.query("network == 'Language'").sort_values("r")[::-1]
    layout = figure_of(test)["layout"]
    assert layout["yaxis"]["ticktext"] == table["test"].tolist()
    assert layout["xaxis"]["title"]["text"].endswith("(r)")
    assert "simulated data" in [note["text"] for note in layout["annotations"]]
    test.selectbox("widget.network").select("Attention").run()
    assert test.query_params["network"] in ("Attention", ["Attention"])
    assert "The highest is Attention lapses" in text_of(test)


def test_noise_is_called_noise(demo_analysis):
    assert "No network predicts Finger tapping better than chance" in text_of(
        app_test("by_test", test="Finger tapping")
    )


def test_without_permutations_nothing_is_claimed(signed_in):
    analysed(simulate().study(), permutations=0)
    for page in "overview", "by_network", "by_test":
        text = text_of(app_test(page))
        assert "nothing was tested against chance" in text
        assert "Stars" not in text


def test_a_large_heatmap_stars_the_same_cells(demo_analysis, monkeypatch):
    result = load_result(demo_analysis.folder)
    starred = ["*" in text for text in heatmap.heatmap(result).data[1].text]
    monkeypatch.setattr(heatmap.marks, "MOST_NUMBERS", 0)
    assert list(heatmap.heatmap(result).data[1].marker.opacity) == starred
    assert starred == (result.summary["q_tests"] < 0.05).tolist()
