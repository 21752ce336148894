"""Atlases by name. nilearn's own code fetches and unpacks simulated files, and no request leaves the test."""

import io
import shutil
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from tests.atlases import Hosts, schaefer_names
from tests.cohorts import simulate
from ttt_core.base.errors import InputError
from ttt_core.cli import main
from ttt_core.networks.atlas import load_atlas
from ttt_core.networks.common_atlases import COMMON_ATLASES, must_be_downloaded
from ttt_core.networks.options import NeedsDownload, NetworkOptions
from ttt_core.networks.own_networks import own_networks
from ttt_core.networks.resolve import choose_atlas, resolve_networks
from ttt_core.report.methods import methods_paragraph
from ttt_core.workspace.reopening import reopen_atlas

ALLOWED = NetworkOptions(download=True)


@pytest.fixture(autouse=True)
def hosts(monkeypatch, tmp_path):
    return Hosts(monkeypatch, tmp_path)


@pytest.mark.parametrize(
    ("name", "last"),
    [
        ("schaefer100-7", "7Networks_RH_Default_50"),
        ("schaefer100-17", "17Networks_RH_TempPar_50"),
        ("aal116", "Area 2116"),
        ("aal90", "Area 2090"),
        ("aal3", "Area 170"),
        ("harvard-oxford48", "Area 48"),
        ("harvard-oxford96", "Area 96"),
    ],
)
def test_a_download_is_asked_for_and_made_once(hosts, workspace, name, last):
    common = COMMON_ATLASES[name]
    with pytest.raises(NeedsDownload, match="Add download=True"):
        load_atlas(name)
    assert not hosts.asked
    atlas = load_atlas(name, download=True)
    assert (atlas.name, atlas.n_nodes, atlas.names[-1]) == (common.title, common.sizes[0], last)
    assert atlas.centres[0, 0] < 0 < atlas.centres[-1, 0]
    assert all(urlsplit(url).netloc in common.host for url in hosts.asked)
    hosts.asked.clear()
    shutil.rmtree(workspace / "atlases")  # what nilearn has is found, with no leave to download
    assert [choose_atlas(name.upper(), size).names[-1] for size in common.sizes] == [last] * len(common.sizes)
    assert not hosts.asked


def test_files_from_another_computer_and_a_failed_download(hosts, tmp_path, monkeypatch, workspace):
    load_atlas("aal116", download=True)
    shutil.rmtree(workspace / "atlases")
    hosts.folder.rename(tmp_path / "brought")
    hosts.files.clear()
    with pytest.raises(InputError, match=r"could not supply it\. Put aal_SPM12/aal/atlas/AAL\.nii and"):
        load_atlas("aal116", download=True)
    assert must_be_downloaded(COMMON_ATLASES["aal116"])
    monkeypatch.setenv("TTT_DATA", str(tmp_path / "brought"))
    assert load_atlas("aal90").n_nodes == 90
    (tmp_path / "brought/aal_SPM12/aal/atlas/AAL.xml").write_text("<atl")
    with pytest.raises(InputError, match="its files are damaged"):
        load_atlas("aal116")


def test_the_coordinates_that_nilearn_ships(hosts):
    from nilearn.datasets import fetch_coords_dosenbach_2010

    assert load_atlas("power264").centres[0].tolist() == [-25, -98, -12]
    numbered, by_network = load_atlas("dosenbach160-numbered"), load_atlas("dosenbach160-sorted")
    assert (numbered.names[0], numbered.centres[0].tolist()) == ("vmPFC 1", [6, 64, 3])
    np.testing.assert_array_equal(by_network.centres, fetch_coords_dosenbach_2010().rois)
    sizes = {one.name: len(one.nodes) for one in own_networks(by_network)}
    assert sizes == fetch_coords_dosenbach_2010().networks.value_counts().to_dict()
    visual = next(one for one in resolve_networks(["yeo7"], numbered) if one.name == "Visual (by centres)")
    occipital = next(one for one in own_networks(numbered) if one.name == "occipital")
    assert np.isin(occipital.nodes, visual.nodes).mean() > 0.75
    assert not hosts.asked


def test_a_size_never_chooses_an_atlas(hosts):
    assert [choose_atlas(None, size) for size in (100, 116, 200, 264)] == [None] * 4
    assert choose_atlas(None, 268, node_names=schaefer_names(268)) is None
    with pytest.raises(InputError, match="of this size: 'schaefer200-7' and 'schaefer200-17', though others"):
        resolve_networks(["yeo7"], 200)
    with pytest.raises(InputError, match="Choose from 'schaefer100-7' and 'schaefer100-17':"):
        choose_atlas("schaefer100", 100, ALLOWED)
    with pytest.raises(InputError, match="has 100 nodes, but the connectomes have 200"):
        choose_atlas("schaefer100-7", 200, ALLOWED)
    assert not hosts.asked


def test_the_connectomes_names_can_contradict_an_atlas():
    names = schaefer_names(100)
    assert choose_atlas("schaefer100-7", 100, ALLOWED, [name[10:] for name in names])
    for atlas, given, said in [
        (
            "schaefer100-17",
            names,
            "Node 1 is '7Networks_LH_Vis_1' in the connectomes, but '17Networks_LH_Vis",
        ),
        ("schaefer100-7", [names[1], names[0], *names[2:]], "Node 1 is '7Networks_LH_Vis_2'"),
        ("schaefer100-7", [f"{side}_area{n}" for side in "RL" for n in range(50)], "on the other side"),
    ]:
        with pytest.raises(InputError, match=said):
            choose_atlas(atlas, 100, ALLOWED, given)


def test_the_command_asks_before_each_download(hosts, capsys):
    command = ["networks", "atlas-networks", "--atlas", "schaefer100-7"]
    assert main(command) == 2
    assert "raw.githubusercontent.com. None of your data is sent. Add --download" in capsys.readouterr().err
    assert main([*command, "--download"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert table.query("network == 'Visual'")["node"].tolist() == [*range(1, 9), *range(51, 59)]
    hosts.asked.clear()
    assert main(["networks", "yeo7", *command[2:]]) == 2
    assert "Add --download to allow that, or --by-centres" in capsys.readouterr().err
    assert not hosts.asked


def test_an_analysis_records_and_reopens_a_named_atlas():
    cohort = simulate(n=30, n_nodes=100, n_runs=1)
    result = cohort.rank("atlas-networks", atlas="schaefer100-7", download=True, repeats=1)
    assert len(result.networks) == 7
    assert result.provenance.inputs.node_names == tuple(schaefer_names(100))
    methods = methods_paragraph(result)
    assert "the atlas 7-network Schaefer-100 of Schaefer et al. 2018" in methods
    assert "from the atlas's own division into networks" in methods
    np.testing.assert_array_equal(reopen_atlas(result).centres, result.centres)
