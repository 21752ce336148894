"""Nodes in words."""

from dataclasses import replace

import numpy as np

from ttt_core.networks.atlas import load_atlas, match_atlas
from ttt_core.networks.node_names import name_nodes

SHEN = load_atlas("shen268")


def from_table(tmp_path, text):
    (tmp_path / "atlas.csv").write_text(text)
    return load_atlas(tmp_path / "atlas.csv")


def test_shens_names_are_on_the_side_of_their_centres():
    sides = np.array([name.split()[0] for name in name_nodes(SHEN).names])
    assert (sides[SHEN.centres[:, 0] < -3] == "left").all()
    assert (sides[SHEN.centres[:, 0] > 3] == "right").all()


def test_another_atlas_takes_the_nearest_shen_node_and_says_so(tmp_path):
    rows = "name,x,y,z\nROI_1,-38,-22,58\nROI_2,12,-18,8\nROI_3,-24,-20,-14\nROI_4,68,70,75\n"
    nodes = name_nodes(from_table(tmp_path, rows))
    assert nodes.names[0] in ("near left precentral gyrus", "near left postcentral gyrus")
    assert nodes.names[1:] == ("near right thalamus", "near left hippocampus", "")
    assert "approximate" in nodes.source


def test_an_atlass_own_names_follow_their_nodes(tmp_path):
    atlas = from_table(tmp_path, "node,region,x,y,z\n4,V1,-8,-90,2\n1,M1,38,-22,58\n2,FEF,-30,-4,52\n")
    assert name_nodes(atlas).names == ("M1", "FEF", "V1")
    assert name_nodes(match_atlas(atlas, 4)).names == ("M1", "FEF", "", "V1")


def test_without_positions_nodes_have_numbers():
    assert name_nodes(replace(SHEN, centres=np.full((268, 3), np.nan))).title(7) == "node 7"
