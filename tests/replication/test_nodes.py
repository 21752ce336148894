"""Which nodes of two cohorts are the same."""

import numpy as np
import pandas as pd
import pytest

import ttt_core
from ttt_core import InputError, write_outputs
from ttt_core.networks.atlas import Atlas
from ttt_core.replication.nodes import Nodes, align_nodes

NAMES = [f"{side} {part}" for part in "abcdef" for side in ("Left", "Right")]
LABELS = [10, 11, 12, 13, 17, 18, 26, 49, 50, 51, 52, 53]


def atlas(labels, shift=0):
    return Atlas("atlas", "atlas.nii", np.outer(labels, [3, 2, 1]) + shift, tuple(labels))


def headed(headers):
    return Nodes(len(headers), tuple(headers), None)


@pytest.mark.parametrize(
    ("first", "second", "dropped"),
    [
        (headed(NAMES), headed([name.upper() for name in NAMES[:0:-1]]), "'Left a'"),
        (headed([f"#{n}" for n in LABELS]), headed([str(n) for n in LABELS[:0:-1]]), "'10'"),
        (Nodes(12, None, atlas(LABELS)), Nodes(11, None, atlas(LABELS[:0:-1], shift=1)), "'10'"),
        (Nodes(12, None, atlas(LABELS)), headed([f"#{n}" for n in LABELS[:0:-1]]), "'10'"),
        (headed([f"#{n}" for n in range(1, 13)]), headed([f"#{n}" for n in range(12, 1, -1)]), "'1'"),
    ],
)
def test_nodes_are_paired_by_name_or_label_and_the_rest_are_named(first, second, dropped):
    found = align_nodes(first, second)
    assert (found.first.tolist(), found.second.tolist()) == (list(range(1, 12)), list(range(10, -1, -1)))
    assert found.notes[1] == f"Dropped, because only the first cohort has them: nodes {dropped}."


def test_headers_that_only_count_say_nothing():
    assert align_nodes(
        headed(list(map(str, range(12)))), Nodes(12, None, atlas(LABELS))
    ).second.tolist() == list(range(12))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (headed(NAMES), headed([f"{name} cortex" for name in NAMES])),
        (Nodes(12, None, atlas(LABELS)), Nodes(12, None, atlas(LABELS, shift=20))),
        (headed([f"#{n}" for n in range(1, 13)]), headed([f"#{n}" for n in range(1, 12)])),
        (headed([f"#{n}" for n in LABELS]), headed([f"#{n + 2000}" for n in LABELS])),
    ],
)
def test_different_atlases_are_refused(first, second):
    with pytest.raises(InputError, match="different atlases"):
        align_nodes(first, second)


def test_a_release_with_one_more_node_gives_what_the_same_release_would(tmp_path):
    def cohort(name, seed, extra=False):
        rng, folder = np.random.default_rng(seed), tmp_path / name
        folder.mkdir()
        series = rng.normal(size=(40, 60, 13))
        columns = pd.Index([f"#{label}" for label in [*LABELS[:4], 14, *LABELS[4:]]])
        for number, one in enumerate(series):
            table = pd.DataFrame(one, columns=columns).drop(columns=[] if extra else "#14")
            table.to_csv(folder / f"sub-{seed}{number:02}.1D", sep="\t", index=False)
        return folder, pd.DataFrame(
            {"id": [f"sub-{seed}{n:02}" for n in range(40)], "score": rng.normal(size=40)}
        )

    write_outputs(
        ttt_core.rank_tests(*cohort("a", 1), {"net": [3, 6]}, repeats=1, permutations=0), tmp_path / "out"
    )
    same, larger = (ttt_core.replicate(tmp_path / "out", *cohort(name, 2, name == "c")) for name in "bc")
    pd.testing.assert_frame_equal(same.table, larger.table, atol=1e-6)
    assert "Dropped, because only the second cohort has them: nodes '14'." in larger.notes
