import numpy as np
import plotly.graph_objects as go
import pytest
from scipy.spatial import KDTree

from ttt_core.base.errors import InputError
from ttt_core.data.network import Network
from ttt_core.figures.glass_brain import edge_brain, network_brain, value_brain
from ttt_core.figures.outlines import outline
from ttt_core.figures.style import ACCENT, CONTRAST, GREY
from ttt_core.networks.atlas import load_atlas

SHEN = load_atlas("shen268")
NETWORKS = [Network("right", (1, 14, 20)), Network("<b>both</b>", (14, 200))]


def named(figure, start):
    return next(trace for trace in figure.data if (trace.name or "").startswith(start))


def test_the_outlines_are_where_nilearn_draws_them():
    import matplotlib

    matplotlib.use("Agg")
    from nilearn.plotting import plot_glass_brain

    display = plot_glass_brain(None)
    for view, direction in [("sagittal", "x"), ("coronal", "y"), ("axial", "z")]:
        axes = display.axes[direction].ax
        ends = [
            (p.get_transform() - axes.transData).transform(p.get_path().vertices[-1]) for p in axes.patches
        ]
        ours = np.vstack([outline(view, True), outline(view, False)])
        assert KDTree(ours[np.isfinite(ours[:, 0])]).query(ends)[0].max() < 0.01
    display.close()


def test_a_left_node_is_drawn_nearer_the_l():
    figure = network_brain(SHEN, [Network("left", (183,))])
    assert SHEN.centres[182, 0] < -30
    marks = [mark for mark in figure.layout.annotations if mark.text in "LR"]
    for x in named(figure, "left").x[1:]:
        assert min(marks, key=lambda mark: abs(mark.x - x)).text == "L"


@pytest.mark.parametrize("three_d", [False, True])
def test_every_node_has_its_number_and_shared_nodes_show(three_d):
    figure = network_brain(SHEN, NETWORKS, three_d=three_d)
    assert {node for trace in figure.data for node in trace.customdata or ()} == set(range(1, 269))
    under, over = figure.data[-2:]
    assert (under.customdata[1], over.customdata[0]) == (14, 14)
    assert under.marker.size[1] > over.marker.size[0]
    assert under.hovertext[0] == "Node 1: right orbital superior frontal gyrus<br>MNI 14, 57, -17<br>right"
    assert over.hovertext[0].endswith("right<br>&lt;b&gt;both&lt;/b&gt;")
    assert "<b>" not in over.name


def test_values_colour_the_networks():
    figure = value_brain(SHEN, NETWORKS, {"right": 0.12}, "R² for <i>", simulated=True)
    assert named(figure, "right: 0.120").marker.color == "rgb(253, 231, 37)"  # the top of Viridis
    assert named(figure, "&lt;b").marker.color == GREY
    scale = figure.layout.coloraxis
    assert (scale.cmin, scale.cmax, scale.colorbar.title.text) == (0, 0.12, "R² for &lt;i&gt;")
    assert "simulated data" in [note.text for note in figure.layout.annotations]


def test_edges_show_sign_and_weight():
    figure = edge_brain(SHEN, [(1, 2), (3, 268)], [2.0, -0.4], np.linspace(-1, 2, 268), three_d=True)
    positive, negative = named(figure, "Positive"), named(figure, "Negative")
    assert (positive.line.color, negative.line.color) == (CONTRAST, ACCENT)
    assert positive.line.width > negative.line.width
    np.testing.assert_allclose(negative.x[:2], SHEN.centres[[2, 267], 0], rtol=1e-6)
    assert (figure.layout.coloraxis.cmin, figure.layout.coloraxis.cmax) == (-2, 2)


@pytest.mark.parametrize("three_d", [False, True])
def test_the_figures_pass_plotlys_validation(three_d):
    for figure in [
        network_brain(SHEN, [], three_d=three_d),
        value_brain(SHEN, NETWORKS, {"right": -0.1}, "R²", three_d=three_d),
        edge_brain(SHEN, [(1, 2)], [1], np.zeros(268), three_d=three_d),
        edge_brain(SHEN, [], [], three_d=three_d),
    ]:
        assert len(go.Figure(figure.to_dict()).data) == len(figure.data)


def test_a_node_beyond_the_atlas_is_an_error():
    with pytest.raises(InputError, match="Node 269 cannot be drawn"):
        network_brain(SHEN, [Network("other atlas", (269,))])


@pytest.mark.parametrize("three_d", [False, True])
def test_whole_brain_is_only_named(three_d):
    with_whole = [Network("Whole brain", tuple(range(1, 269))), *NETWORKS]
    values = {"Whole brain": 0.9, "right": 0.12}
    for draw, more in (network_brain, ()), (value_brain, (values, "R²")):
        alone, beside = (draw(SHEN, networks, *more, three_d=three_d) for networks in (NETWORKS, with_whole))
        nodes = [[(t.customdata, t.marker.size) for t in one.data if t.customdata] for one in (alone, beside)]
        assert nodes[0] == nodes[1]
        assert alone.layout.coloraxis == beside.layout.coloraxis
        assert any("Whole brain" in (trace.name or "") for trace in beside.data)
