"""An atlas's table of labels, and the networks that names carry."""

import numpy as np
import pandas as pd
import pytest

import ttt_core
from tests.atlases import aal_xml, fsl_xml, lut, schaefer_names, slices
from ttt_core.base.errors import InputError
from ttt_core.networks.atlas import load_atlas, match_atlas
from ttt_core.networks.files import read_networks
from ttt_core.networks.name_parts import network_in
from ttt_core.networks.own_networks import own_networks

NAMES = ("Precentral_L", "Insula_L", "Cuneus_L", "Precentral_R", "Insula_R", "Cuneus_R")
PLAIN, CODES = range(1, 7), (2001, 2002, 3001, 3002, 5011, 5012)


def rows(form, labels=PLAIN):
    return "".join(form.format(n=n, label=label, name=NAMES[n]) + "\n" for n, label in enumerate(labels))


@pytest.fixture
def labelled(tmp_path):
    def labelled(name, text, labels=PLAIN):
        slices(labels).to_filename(tmp_path / "atlas.nii")
        (tmp_path / name).write_text(text)
        return load_atlas(tmp_path / "atlas.nii", labels_file=tmp_path / name)

    return labelled


@pytest.mark.parametrize(
    ("name", "text", "labels"),
    [
        (
            "dseg.tsv",
            "index\tname\tcolor\n0\tBackground\t#000000\n" + rows("{label}\t{name}\t#a0b0c{n}"),
            PLAIN,
        ),
        ("xcpd.tsv", "index\tlabel\n" + "".join(reversed(rows("{label}\t{name}").splitlines(True))), PLAIN),
        ("order.txt", lut(NAMES), PLAIN),
        (
            "FreeSurferColorLUT.txt",
            "#$Id: a LUT $\n\n#No. Label Name:   R G B A\n\n0   Unknown  0 0 0 0\n9  Other   1 2 3 0\n"
            "# These are the labels of the cortex, which\n" + rows("{label}  {name}   25  {n} 40 0", CODES),
            CODES,
        ),
        (
            "snap.txt",
            '# ITK-SnAP\n0 0 0 0 0 0 0 "Clear Label"\n' + rows('{label} 9 {n} 0 1 1 1 "{name}"'),
            PLAIN,
        ),
        ("ROI_MNI_V4.txt", rows("F{n}G\t{name}\t{label}", CODES), CODES),
        ("aal.nii.txt", rows("{label} {name} 200{n}"), PLAIN),
        ("AAL.xml", aal_xml(CODES, NAMES), CODES),
        ("HarvardOxford.xml", fsl_xml(NAMES), PLAIN),
        ("bare.txt", rows("{name}"), CODES),
        ("pandas.csv", ",name\n" + rows("{n},{name}"), PLAIN),
        ("shifted.txt", "1 Background\n" + rows("{label} {name}", range(2, 8)), PLAIN),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_each_format_names_the_same_nodes(labelled, name, text, labels):
    atlas = labelled(name, text, labels)
    assert (atlas.names, atlas.networks) == (NAMES, None)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("few.txt", lut(NAMES[:5]), "lists 5 regions and the atlas has 6, with no row for label 6"),
        ("larger.txt", lut(schaefer_names(14)), "lists 14 regions and the atlas has 6"),
        ("mirrored.txt", lut(NAMES[::-1]), "6 nodes of the atlas atlas.nii lie on the other side"),
        ("twice.txt", lut(NAMES) + lut(NAMES[:1]), "label 1 has several rows"),
        ("numbers.csv", "index,size\n" + rows("{label},{n}"), "no column holds the nodes' names"),
        ("blank.csv", "index,name\n" + rows("{label},{name}").replace("Insula_L", ""), "name is missing"),
        ("cut.xml", fsl_xml(NAMES)[:-20], "or it is damaged"),
    ],
    ids=lambda value: value if len(value) < 15 else "",
)
def test_a_table_that_does_not_fit_is_refused(labelled, name, text, said):
    with pytest.raises(InputError, match=said):
        labelled(name, text)


def test_a_column_gives_the_networks_and_they_follow_their_nodes(labelled, tmp_path):
    table = pd.DataFrame({"index": [1, 2, 3, 5, 6, 7], "label": NAMES})
    text = table.assign(network_label=["ContB", "n/a", "Vis"] * 2).to_csv(sep="\t", index=False)
    atlas = labelled("dseg.tsv", text, table["index"].tolist())
    for networks in own_networks(atlas), read_networks(tmp_path / "dseg.tsv", atlas).networks:
        assert {one.name: one.nodes for one in networks} == {"Control B": (1, 4), "Visual": (3, 6)}
        assert "2 nodes joined none: 2 and 5." in networks[0].notes[-1]
    assert [one.nodes for one in own_networks(match_atlas(atlas, 7))] == [(1, 5), (3, 7)]


def test_spaces_in_names_are_plain(labelled):
    atlas = labelled("dseg.csv", "index,name,network\n" + rows("{label},area\u00a0 {name},Default\u00a0mode"))
    assert (atlas.names[0], set(atlas.networks)) == ("area Precentral_L", {"Default mode"})


def test_a_lut_gives_networks_without_an_atlas_but_chosen_nodes_stay_a_list(tmp_path):
    names = schaefer_names(14)
    (path := tmp_path / "order.txt").write_text(lut(names))
    assert [one.nodes for one in read_networks(path, 14).networks] == [(n, n + 7) for n in range(1, 8)]
    with pytest.raises(InputError, match="lists 14 regions and the atlas has 12"):
        read_networks(path, 12)
    (path := tmp_path / "mine.csv").write_text(f"node,name\n1,{names[0]}\n9,{names[8]}\n")
    assert [(one.name, one.nodes) for one in read_networks(path, 14).networks] == [("mine", (1, 9))]


def test_the_networks_in_names():
    expected = {
        "7Networks_LH_Vis_1": "Visual",
        "X17Networks_RH_DefaultA_PFCd_3": "Default A",
        "17networks_LH_Aud_ST_1": "Aud",
        "LH_SalVentAttn_Med_2": "Salience and ventral attention",
        "networks.DefaultMode.MPFC (1,55,-3)": "DefaultMode",
        "LH_Hippocampus": "",
        "LH_Ventral_Anterior": "",
        "Precentral_L": "",
    }
    assert {name: network_in(name) for name in expected} == expected


def test_the_connectomes_own_headers_give_networks(tmp_path):
    random, ids = np.random.default_rng(0), [f"sub-{n:02}" for n in range(30)]
    for one in ids:
        series = pd.DataFrame(random.normal(size=(40, 15)), columns=[*schaefer_names(14), "LH_Hippocampus"])
        series.to_csv(tmp_path / f"{one}_timeseries.tsv", sep="\t", index=False)
    scores = pd.DataFrame({"id": ids, "span": random.normal(size=30)})
    quick = {"repeats": 1, "permutations": 0, "jobs": 1}
    with pytest.raises(InputError, match="or 'atlas-networks' for those that the nodes' names carry"):
        ttt_core.rank_tests(tmp_path, scores, **quick)
    result = ttt_core.rank_tests(tmp_path, scores, "atlas-networks", **quick)
    assert (result.networks[0].name, result.networks[0].nodes) == ("Visual", (1, 8))
    said = "7 networks came from the node names in the connectomes. 1 node joined none: 15."
    assert said in result.provenance.notes
