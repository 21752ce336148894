"""Whether a map finds the hubs of scores planted in ABIDE's connectomes, and when it names a node.

python -m benchmarks.maps [SCORES_OF_EACH_KIND]
"""

import os
import sys
import tempfile

import numpy as np
import pandas as pd

import ttt_core
from benchmarks.abide import Abide, planted
from ttt_core.data.network import Network

SHARE, NODES = 0.4, 8


def main(count):
    abide, rng = Abide.read(), np.random.default_rng(1)
    matrices = abide.matrices()
    n_nodes = matrices.shape[1]
    ends = np.array(np.triu_indices(n_nodes, 1)) + 1
    edges = matrices[:, ends[0] - 1, ends[1] - 1]
    edges = (edges - edges.mean(axis=0)) / edges.std(axis=0)
    rows = []
    for _ in range(count // 10):
        members = np.sort(rng.choice(n_nodes, NODES, replace=False) + 1)
        network = Network("planted", tuple(members.tolist()))
        mask, outside = network.edge_mask(n_nodes), np.setdiff1d(np.arange(1, n_nodes + 1), members)
        scores, truth = {}, {}
        for kind in "member, alike", "member, mixed", "outside, alike", "everywhere", "noise":
            for number in range(10):
                hub = rng.choice(outside if "outside" in kind else members) if "," in kind else 0
                own = edges[:, mask & (ends == hub).any(axis=0) if hub else mask]
                own = own.mean(axis=1, keepdims=True) if "alike" in kind else own
                scores[f"{kind} {number}"] = planted(own, 0 if kind == "noise" else SHARE, 1, rng)[:, 0]
                truth[f"{kind} {number}"] = kind, hub
        result = ttt_core.rank_tests(
            matrices,
            abide.table.drop(columns="id").assign(**scores),
            [network],
            covariates=["age", "sex", "site"],
            match_by_order=True,
            repeats=3,
            permutations=1000,
            edge_scaling="cohort",
        )
        with tempfile.TemporaryDirectory() as folder:
            ttt_core.write_outputs(result, folder)
            np.save(path := f"{folder}/connectomes.npy", matrices)
            for test, (kind, hub) in truth.items():
                rows.append(
                    judge(ttt_core.run_brain_map(folder, test, "planted", connectomes=path), kind, hub)
                )
    print(pd.DataFrame(rows).groupby("kind", sort=False).mean().round(2).to_string())


def judge(found, kind, hub):
    nodes, named = found.by_node, found.named_nodes
    row = {"kind": kind, "names a node": bool(named), "names another": bool(set(named) - {hub})}
    row["members in top 5"] = nodes["in_network"].head(5).sum()
    for measure in ("prominence", "strength") if hub else ():
        rank = nodes.set_index("node")[measure].rank(ascending=False)[hub]
        row |= {f"{measure}: first": float(rank == 1), f"{measure}: top 5": float(rank <= 5)}
    return row


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["TTT_WORKSPACE"] = workspace
        main(int(sys.argv[1]) if sys.argv[1:] else 30)
