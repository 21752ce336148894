import json
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ttt_core.base.errors import InputError
from ttt_core.data.network import Network
from ttt_core.networks.atlas import load_atlas
from ttt_core.networks.builtin import builtin_networks, union
from ttt_core.networks.options import NetworkOptions
from ttt_core.networks.resolve import choose_atlas, resolve_networks


def test_the_default_is_the_constructs_on_shen():
    atlas = choose_atlas(None, 268)
    resolved = resolve_networks([], atlas)
    assert len(resolved) == 6
    assert len({node for network in resolved for node in network.nodes}) == 47
    assert atlas.sentences == ("Atlas: shen268, assumed for 268 nodes unless another is given.",)


def test_only_colliding_names_get_their_source():
    names = [network.name for network in resolve_networks(["yeo7", "shen10", "yeo7"], 268)]
    assert len(set(names)) == len(names) == 17
    assert [name for name in names if "(" in name] == [
        *("Limbic (yeo7)", "Frontoparietal (yeo7)", "Frontoparietal (shen10)", "Limbic (shen10)")
    ]


def test_shen_sets_need_to_know_the_atlas(tmp_path):
    with pytest.raises(InputError, match="268-node Shen atlas, but the connectomes have 200"):
        resolve_networks([], 200)
    with pytest.raises(InputError, match="has 268 nodes, but the connectomes have 200"):
        choose_atlas("shen268", 200)
    pd.DataFrame(load_atlas("shen268").centres[::-1], columns=list("xyz")).to_csv(path := tmp_path / "a.csv")
    (carried,), (original,) = (
        resolve_networks(["lana"], choose_atlas(path, 268)),
        resolve_networks(["lana"], 268),
    )
    assert carried.nodes == tuple(sorted(269 - node for node in original.nodes))
    whole = resolve_networks(["whole-brain"], 200)
    assert choose_atlas(None, 200) is None
    assert whole[0].edge_mask(200).all()


def test_a_folder_of_masks(real_data, shen):
    resolved = resolve_networks([str(real_data / "shen268" / "masks")], choose_atlas(None, None))
    assert {n.nodes for n in resolved} == {n.nodes for n in builtin_networks("constructs", 268)}


def test_files_of_one_name_and_other_files_in_a_folder(tmp_path):
    for name, text in [("a.csv", "1\n2\n"), ("a.txt", "3\n4\n"), ("README.txt", "About")]:
        (tmp_path / name).write_text(text)
    resolved = resolve_networks([str(tmp_path)], 8)
    assert [(n.name, n.nodes) for n in resolved] == [("a", (1, 2)), ("a (2)", (3, 4))]
    assert "not read as networks: README.txt" in resolved[0].notes[0]
    with pytest.raises(InputError, match="'yeo' is neither a file nor a built-in network set"):
        resolve_networks(["yeo"], 268)


def test_sets_and_node_lists_import_nothing_slow(tmp_path):
    (path := tmp_path / "list.csv").write_text("network,node\nA,1\nA,2\n")
    code = (
        "import sys; from ttt_core.networks.resolve import resolve_networks;"
        "resolve_networks(['constructs', sys.argv[1]], 268);"
        "print(sorted({'nibabel', 'nilearn', 'pooch', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).strip() == "[]"


def test_options_survive_json_and_are_checked():
    options = NetworkOptions(threshold=3.1, orientation="header", rule="within")
    assert NetworkOptions(**json.loads(json.dumps(asdict(options)))) == options
    with pytest.raises(InputError, match="coverage must be above 0 and at most 1"):
        NetworkOptions(coverage=25)
    with pytest.raises(InputError, match="orientation must be one of"):
        NetworkOptions(orientation="LAS")


@given(st.lists(st.sets(st.integers(1, 9), min_size=2), min_size=2, max_size=3), st.sampled_from([0, 1]))
def test_a_union_keeps_its_members_edges(sets, within):
    members = [Network("n", tuple(s), "within" if n < within else "touching") for n, s in enumerate(sets)]
    expected = np.any([member.edge_mask(9) for member in members], axis=0)
    assert np.array_equal(union(members, 9).edge_mask(9), expected)
