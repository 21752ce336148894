import json
import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from tests.atlases import YEO, Hosts, lut
from tests.cohorts import simulate
from tests.dashboard import app_test, text_of
from ttt_core.data.network import Network
from ttt_core.networks import shen
from ttt_core.networks.builtin import builtin_networks
from ttt_core.workspace.studies import open_study

AFFINE = np.array([[3.0, 0, 0, -90], [0, 3, 0, -126], [0, 0, 3, -72], [0, 0, 0, 1]])
SLABS = np.zeros((61, 73, 61), np.int16)
SLABS[12:48, 15:55, 15:45] = np.repeat(np.arange(1, 13), 3)[:, None, None]  # twelve nodes, left to right


class Page:
    def __init__(self, study):
        self.id, self.test, self.tab = study.id, app_test("networks", study=study.id), "Add from files"

    def do(self, kind, label, value=None, tab=None):
        """AppTest forgets the open tab, so it is set again for each run."""
        if tab:
            self.tab = tab
            self._run()
        widget = next(one for one in getattr(self.test, kind) if one.label.startswith(label))
        widget.click() if kind == "button" else widget.set_value(value)
        self._run()
        return text_of(self.test)

    def give(self, label, files, tab=None):
        return self.do("file_uploader", label, [(name, data, "") for name, data in files.items()], tab)

    def _run(self):
        for first in "Atlas", "Add from files", "Built-in sets":
            self.test.session_state[f"networks.tab.{self.id}.{first}"] = self.tab
        assert not self.test.run().exception

    @property
    def nodes(self):
        return {network.name: network.nodes for network in open_study(self.id).networks}


def image(data, affine=AFFINE):
    return nib.Nifti1Image(data.astype(np.float32), affine).to_bytes()


@pytest.fixture
def slabs(signed_in):
    page = Page(simulate().study())
    page.give("The atlas", {"slabs.nii": image(SLABS)}, tab="Atlas")
    assert "Atlas in force: slabs.nii (12 nodes)" in page.do("button", "Use this atlas")
    return page


@pytest.fixture
def shen_page(signed_in):
    networks = builtin_networks("constructs", 268)
    return Page(simulate(n=4, n_nodes=268, n_runs=1).study(atlas="shen268", networks=networks))


def test_a_visitor_can_look_at_the_demo_and_change_nothing(demo_analysis):
    assert "may need you to sign in" in text_of(app_test("networks", study=simulate().study().id))
    test = app_test("networks")
    assert "Atlas in force: Shen-268" in text_of(test)
    assert len(test.dataframe[0].value) == 6
    assert not (test.file_uploader or test.button or test.multiselect or test.tabs)
    test.toggle[0].set_value(True).run()
    assert json.loads(test.get("plotly_chart")[0].proto.spec)["data"][-1]["type"] == "scatter3d"


def test_a_map_asks_for_its_threshold_and_shows_coverage(slabs):
    z = np.where(SLABS == 2, 5.5, np.where(SLABS == 3, 0.7, 0))
    z[21] = np.where(SLABS[21], 5.5, 0)  # a third of node 4
    assert "Give a threshold" in slabs.give("Masks", {"z.nii": image(z)}, tab="Add from files")
    assert "z (2 nodes)" in slabs.do("number_input", "Threshold", 3.1)
    slabs.test.session_state[f"networks.{slabs.id}.0.0.z.nii.coverage"] = True
    slabs.do("slider", "Share", 50)
    coverage = slabs.test.dataframe[0].value.round(1)
    assert coverage.to_numpy().tolist() == [["z", 2, 100, True], ["z", 4, 33.3, False]]
    slabs.do("button", "Add 1 network")
    assert slabs.nodes["z"] == (2,)


def test_questions_have_no_default_answer(slabs):
    files = {"lost.nii": image(SLABS == 2, np.eye(4)), "front.csv": b"node\n0\n4\n5\n"}
    text = slabs.give("Masks", files, tab="Add from files")
    assert "a guess could swap left and right" in text
    assert "it has a node 0" in text
    slabs.do("selectbox", "Node numbers are", "from-zero")
    assert not any(button.label.startswith("Add") for button in slabs.test.button)
    slabs.do("radio", "Your answer", "right-to-left")
    slabs.do("button", "Add 2 networks")
    assert slabs.nodes == {"front": (1, 2, 3), "back": (3, 10, 11), "lost": (11, 12), "front (2)": (1, 5, 6)}


def test_an_atlas_must_fit_and_may_not_move_networks_silently(slabs):
    text = slabs.give("The atlas", {"few.nii": image(SLABS.clip(0, 9))}, tab="Atlas")
    assert "has 9 nodes, but the connectomes have 12" in text
    swapped = np.select([SLABS == 1, SLABS == 6], [6, 1], SLABS)
    text = slabs.give("The atlas", {"swapped.nii": image(swapped)})
    assert "The node numbers of 'front' mean other places in swapped.nii" in text
    assert "Atlas in force: slabs.nii" in text
    assert "Atlas in force: swapped.nii" in slabs.do("button", "Change the atlas and remove")
    assert list(slabs.nodes) == ["back"]
    assert "Atlas in force: slabs.nii" in slabs.do("button", "Undo")
    assert list(slabs.nodes) == ["front", "back"]


def test_sets_unions_and_edits(shen_page):
    page = shen_page
    page.do("radio", "Set", "whole-brain", tab="Built-in sets")
    page.do("button", "Add to the study")
    page.do("multiselect", "Networks", ["Attention", "Language"], tab="Join or remove")
    page.do("button", "Add their union")
    nodes = page.nodes
    assert len(nodes["Whole brain"]) == 268
    assert set(nodes["Attention + Language"]) == {*nodes["Attention"], *nodes["Language"]}
    page.do("selectbox", "Network to edit", "Attention")
    assert "There is a network named 'Language' already" in page.do("text_input", "Name", "language")
    assert "must keep at least one node" in page.do("multiselect", "Nodes", [])
    page.do("text_input", "Name", "Focus")
    page.do("multiselect", "Nodes", [9, 2])
    page.do("selectbox", "It takes", "within")
    assert open_study(page.id).networks[0] == Network("Focus", (2, 9), "within")
    page.do("button", "Remove this network")
    assert list(page.nodes) == list(nodes)[1:]


def test_offline_node_centres_are_a_choice_and_stay_in_the_name(shen_page):
    x, y, z = shen.shen_centres()[41]
    asking = shen_page.give("Masks", {"peak.csv": f"x,y,z\n{x},{y},{z}\n".encode()})
    assert "not on this computer yet" in asking
    assert "its download failed" not in asking
    assert "its download failed" in shen_page.do("button", "Download the atlas")
    assert "its checksum differs" in shen_page.give("The Shen-268 volume", {"other.nii": image(SLABS)})
    shen_page.do("checkbox", "Match by node centres", True)
    shen_page.do("button", "Add 1 network")
    assert shen_page.nodes["peak (by centres)"] == (42,)


def test_the_authors_masks_with_an_uploaded_volume(shen_page, real_data):
    folder = real_data / "shen268"
    shen_page.give("Masks", {path.name: path.read_bytes() for path in (folder / "masks").iterdir()})
    text = shen_page.give("The Shen-268 volume", {shen.FILE_NAME: (folder / shen.FILE_NAME).read_bytes()})
    assert text.count("aligned by its outline") == 6
    shen_page.do("button", "Add 6 networks")
    published = (
        pd.read_csv(folder / "network_nodes.csv").query("set == 'constructs'").groupby("network")["node"]
    )
    assert sorted(list(shen_page.nodes.values())[6:]) == sorted(
        tuple(sorted(nodes)) for _, nodes in published
    )


def test_the_atlas_given_as_networks_is_pointed_out(slabs):
    text = slabs.give("Masks", {"slabs.nii": image(SLABS)}, tab="Add from files")
    assert "looks like the atlas itself" in text
    text = slabs.give("Masks", {"thirds.nii": image((SLABS + 3) // 4)})
    assert "looks like the atlas itself" not in text
    assert "you can name them under" in text


def test_networks_are_renamed_together(signed_in):
    page = Page(simulate().study())
    page.do("text_input", "Name for front", "BACK", tab="Rename")
    page.test.text_input[0].set_value("BACK")
    assert "There is a network named 'back' already" in page.do("button", "Save the names")
    page.test.text_input[0].set_value("back")
    page.test.text_input[1].set_value("front")
    page.do("button", "Save the names")
    assert page.nodes == {"back": (1, 2, 3), "front": (3, 10, 11)}


def test_a_set_is_carried_over_after_a_choice_and_shows_how_it_survived(slabs):
    asking = slabs.do("radio", "Set", "shen10", tab="Built-in sets")
    assert "not on this computer yet" in asking
    assert not any(button.label.startswith("Add") for button in slabs.test.button)
    text = slabs.do("checkbox", "Match by node centres", True)
    assert "by node centres, which is approximate" in text
    assert "lost, and left out" in text
    survival = slabs.test.dataframe[0].value.set_index("Network")
    slabs.do("button", "Use only these")
    assert {name: len(nodes) for name, nodes in slabs.nodes.items()} == dict(
        survival.query("Nodes > 0")["Nodes"]
    )
    slabs.give("The atlas", {"mirrored.nii": image(SLABS[::-1])}, tab="Atlas")
    assert "carried over" in open_study(slabs.id).networks[0].source
    slabs.do("button", "Change it and keep")
    assert not open_study(slabs.id).networks[0].source


def test_a_table_of_labels_is_added_to_the_atlas_in_force(slabs):
    names = [f"7Networks_{side}_{word}_{n}" for side in ("LH", "RH") for word in YEO[:2] for n in (1, 2, 3)]
    assert "on the other side" in slabs.give(
        "Its table", {"order.txt": lut(names[::-1]).encode()}, tab="Atlas"
    )
    slabs.give("Its table", {"order.txt": lut(names).encode()})
    slabs.do("button", "Use this atlas")
    slabs.do("button", "Use only these", tab="Built-in sets")
    assert slabs.nodes == {"Visual": (1, 2, 3, 7, 8, 9), "Somatomotor": (4, 5, 6, 10, 11, 12)}
    assert open_study(slabs.id).prepared().provenance.inputs.node_names == tuple(names)


def test_a_common_atlas_is_chosen_downloaded_on_request_and_kept(signed_in, monkeypatch, tmp_path, workspace):
    hosts, page = Hosts(monkeypatch, tmp_path), Page(simulate(n=4, n_nodes=100, n_runs=1).study())
    assert next(one for one in page.test.radio if one.label.startswith("Which atlas")).value is None
    assert "licence: MIT" in page.do("radio", "Which atlas", "schaefer100-17", tab="Atlas")
    assert not hosts.asked
    files, hosts.files = hosts.files, {}
    assert "could not supply it" in page.do("button", "Download the atlas")
    hosts.files = files
    page.do("button", "Download the atlas")
    assert "in force: 17-network Schaefer-100" in page.do("button", "Use this atlas")
    for folder in hosts.folder, workspace / "atlases":
        shutil.rmtree(folder)
    page.do("button", "Use only these", tab="Built-in sets")
    assert page.nodes["Central visual"] == (*range(1, 9), *range(51, 59))
