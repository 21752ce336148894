import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from ttt_core.base.errors import InputError, NeedsAnswer
from ttt_core.networks.atlas import load_atlas
from ttt_core.networks.files import read_networks
from ttt_core.networks.options import NetworkOptions

TWO = {"A": (1, 2, 5), "B": (2, 8)}


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    def write(text, name="list.csv"):
        path = tmp_path_factory.mktemp("table") / name
        path.write_text(text, encoding="utf-8")
        return path

    return write


def nodes(path, atlas=8, **options):
    return {n.name: n.nodes for n in read_networks(path, atlas, NetworkOptions(**options)).networks}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("network,node\nA,5\nA,1\nB,2\nA,2\nB,8\n", TWO),
        ("My networks\n\nNode;Network\n1;A\n2,0;a \n5;A\n\n2;B\n8;B\n", TWO),
        (",network,node\n0,A,1\n1,A,2\n2,A,5\n3,B,2\n4,B,8\n", TWO),
        ("A,1\nA,2\nA,5\nB,2\nB,8\n", TWO),
        ("Netz,Knoten\nA,1\nA,2\nA,5\nB,2\nB,8\n", TWO),
        ("A,B\n1,2\n2,8\n5,\n", TWO),
        (",A,B\n0,1,2.0\n1,2,8.0\n2,5,\n", TWO),
        ("A,1,2,5\nB,2,8\n", TWO),
        ('network,nodes\nA,"1, 2, 5"\nB,2 8\n', TWO),
        ("node,A,B\n1,1,0\n2,1,1\n5,1,0\n8,0,1\n", TWO),
        ("A,B\n1,0\n1,1\n0,0\n0,0\n1,0\n0,0\n0,0\n0,1\n", TWO),
        ("1\n2\n5\n", {"list": (1, 2, 5)}),
        ("1, 2, 5\n", {"list": (1, 2, 5)}),
        ("1 2 5", {"list": (1, 2, 5)}),
        ("node\n5\n", {"list": (5,)}),
        ("Memory\n1\n2\n5\n", {"Memory": (1, 2, 5)}),
        ("Node,Network\n1,2\n2,2\n3,0\n4,1\n", {"list 2": (1, 2), "list 1": (4,)}),
        ("1\n1\n2\n2\n0\n0\n1\n2\n", {"list 1": (1, 2, 7), "list 2": (3, 4, 8)}),
        ("set,network,node\nx,A,1\ny,A,2\ny,B,3\n", {"A (x)": (1,), "A (y)": (2,), "B": (3,)}),
    ],
)
def test_layouts_of_node_lists(write, text, expected):
    assert nodes(write(text)) == expected


@given(st.sets(st.integers(1, 30), min_size=12), st.sampled_from([77, 88, 97, 98, 99, 555, 999]))
def test_no_node_is_taken_for_a_missing_value_code(write, low, high):
    listed = (*sorted(low), high)
    assert nodes(write("node\n" + "\n".join(map(str, listed))), 1000) == {"list": listed}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node\n1\n9\n", "there is no node 9: nodes are numbered 1 to 8"),
        ("node\n1\n2.5\n", "row 3, column 'node': '2.5' is not a node number"),
        ("network,node\nA,1\nA,\nA,3\n", "row 3, column 'node': the node is missing"),
        ("network,node\nA,1\n,2\nB,3\n,4\n", "row 3, column 'network': the network is missing"),
        ("1,2\n3,4\n5,6\n", "not clear which column holds the nodes"),
        ("A,B\n1,\n2,\n", "'B' has no node"),
        ("1\n1\n2\n2\n1\n", "no list of nodes"),
        ("node1,node2\n1,2\n3,3\n", "an edge needs two different nodes"),
        ("x,y,z\n-40,20,10\n", "need the atlas"),
        ("x,y,z\n90,140,100\n", "do not look like MNI millimetres"),
        ("x,y,z\n-40,,10\n4,5,6\n", "row 2, column 'y': the coordinate is missing"),
        ("tal_x,tal_y,tal_z\n-40,20,10\n", "Talairach"),
    ],
)
def test_bad_tables_name_the_file_and_the_cause(write, text, message):
    with pytest.raises(InputError, match=rf"list\.csv.*{message}"):
        nodes(write(text))


def test_numbering_from_zero_needs_a_yes(write):
    path = write("node\n0\n4\n")
    with pytest.raises(NeedsAnswer, match="it has a node 0"):
        nodes(path)
    assert nodes(path, numbering="from-zero") == {"list": (1, 5)}


def test_labels_are_told_from_node_numbers(write, gapped):
    assert nodes(write("4\n12\n"), gapped) == {"list": (3, 8)}
    assert nodes(write("3\n4\n"), gapped) == {"list": (3, 4)}
    assert nodes(write("node\n4\n7\n"), gapped) == {"list": (4, 7)}
    assert nodes(write("label\n4\n7\n"), gapped) == {"list": (3, 5)}
    assert nodes(write("4\n7\n"), gapped, numbering="labels") == {"list": (3, 5)}
    with pytest.raises(NeedsAnswer, match="gaps in its labels"):
        nodes(write("4\n7\n"), gapped)
    with pytest.raises(InputError, match="the atlas has no label 3"):
        nodes(write("label\n3\n4\n"), gapped)


@pytest.mark.parametrize("form", ["text", "header", "labelled", "names", "triangle", "npy", "mat", "xlsx"])
def test_forms_of_an_edge_mask(tmp_path, form):
    upper = np.triu(np.random.default_rng(0).random((30, 30)) < 0.1, 1).astype(int)
    frame = pd.DataFrame(upper + upper.T)
    path = tmp_path / f"edges.{form if form in ('npy', 'mat', 'xlsx') else 'txt'}"
    {
        "text": lambda: np.savetxt(path, frame),
        "header": lambda: frame.to_csv(path, index=False),
        "labelled": lambda: frame.to_csv(path),
        "names": lambda: frame.add_prefix("n").add_prefix("n", axis=0).to_csv(path),
        "triangle": lambda: np.savetxt(path, upper.T + np.eye(30), "%d"),
        "npy": lambda: np.save(path, frame.to_numpy(bool)),
        "mat": lambda: savemat(path, {"mask": frame.to_numpy()}),
        "xlsx": lambda: frame.to_excel(path),
    }[form]()
    (network,) = read_networks(path, 30).networks
    assert np.array_equal(network.edge_mask(30), upper[np.triu_indices(30, 1)])
    with pytest.raises(InputError, match=r"must be 31 × 31.*this is 30 × 30"):
        read_networks(path, 31)


def test_signed_masks_edge_lists_and_weights(tmp_path, write):
    matrix = np.zeros((8, 8))
    matrix[0, 3], matrix[5, 1] = 1, -1
    np.savetxt(path := tmp_path / "cpm.txt", matrix)
    pairs = {network.name: network.pairs for network in read_networks(path, 8).networks}
    assert pairs == {"cpm positive": ((1, 4),), "cpm negative": ((2, 6),)}
    assert read_networks(write("node_1,node_2\n4,1\n1,4\n2,6\n"), 8).networks[0].pairs == ((1, 4), (2, 6))
    np.savetxt(path, matrix / 2)
    with pytest.raises(InputError, match="Threshold it first"):
        read_networks(path, 8)


@pytest.mark.parametrize("header", ["x,y,z\n", "MNI X (mm),MNI Y (mm),MNI Z (mm)\n", "R,A,S\n", ""])
def test_coordinates_take_the_node_they_are_in_or_near(write, atlas, header):
    reading = read_networks(write(header + "-30,20,40\n67,-50,-20\n80,-50,40\n"), atlas)
    assert reading.networks[0].nodes == (4, 5)
    assert f"near no node and were left out: '{3 + bool(header)}'" in reading.notes[-1]


def test_coordinates_agree_with_a_lookup_in_the_shen_volume(write, real_data, shen):
    image = nib.load(real_data / "shen268" / "shen_1mm_268_parcellation.nii.gz")
    data = np.asanyarray(image.dataobj)
    voxels = np.random.default_rng(0).choice(np.argwhere(data), 50)
    frame = pd.DataFrame(nib.affines.apply_affine(image.affine, voxels), columns=list("xyz"))
    path = write(frame.assign(network=[f"p{n}" for n in range(50)]).to_csv(index=False))
    assert list(nodes(path, shen).values()) == [(node,) for node in data[tuple(voxels.T)]]


def test_node_numbers_beside_their_centres_decide(real_data):
    found = nodes(real_data / "shen268" / "node_centres.csv", load_atlas("shen268"))
    assert found == {"node_centres": tuple(range(1, 269))}


def test_an_atlas_of_coordinates(write):
    atlas = load_atlas(write("label,x,y,z\n30,40,-99,0\n10,-40,20,0\n20,0,0,50\n", "centres.csv"))
    assert (atlas.labels, atlas.centres[:, 1].tolist()) == ((10, 20, 30), [20, 0, -99])
    peaks = write("x,y,z\n35,-95,2\n")
    with pytest.raises(NeedsAnswer, match="has node centres only"):
        nodes(peaks, atlas)
    assert nodes(peaks, atlas, by_centres=True) == {"list": (3,)}
    with pytest.raises(InputError, match="node 1 has several rows"):
        load_atlas(write("node,x,y,z\n1,-4,2,0\n1,0,0,5\n"))
