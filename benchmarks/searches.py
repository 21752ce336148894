"""The split job and the searches at the paper's size: python -m benchmarks.searches

Every score lacks 3 to 8 participants, the harder case. Searches are timed as whole commands, for all
six networks, and the battery tries all 65,535 subsets. Then the split job on an atlas of 1,000 nodes.
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import TTT, Targets, whole_process
from benchmarks.paper_job import run_job, write_inputs
from ttt_core import demo
from ttt_core.composites.searches import SEARCHES
from ttt_core.composites.split_store import open_splits
from ttt_core.composites.splits import Splits
from ttt_core.composites.subsample import Subsample


def widened(splits, n_tests=146, n_networks=17):
    """Made-up predictions of a far larger battery, with 2% missing, on the same participants and splits."""
    rng, result = np.random.default_rng(0), splits.result
    shape = splits.settings.repeats, len(result.sample.rows)
    have = rng.random((n_tests, shape[1])) > 0.02
    brain = rng.standard_normal((1, shape[1]), np.float32)
    observed = (0.3 * brain + rng.standard_normal((n_tests, *shape), np.float32)) * have[:, None]
    errors = observed - 0.2 * (brain + rng.standard_normal((n_networks, n_tests, *shape), np.float32))
    errors *= have[:, None]

    def part(like):
        return Subsample(
            like.people, *(array.take(like.people, axis=-1) for array in (have, observed, errors))
        )

    networks = tuple(replace(result.networks[0], name=f"network {at}") for at in range(n_networks))
    result = replace(result, tests=tuple(f"test {at}" for at in range(n_tests)), networks=networks)
    sides = (tuple(map(part, side)) for side in (splits.discovery, splits.held_out))
    return Splits(result, splits.settings, *sides, part(splits.everyone))


def fine_atlas(targets, folder):
    """302 people with two runs, 16 tests, and seven networks that hold every node. Quick scaling."""
    rng, ids = np.random.default_rng(0), [f"sim-{number:03}" for number in range(302)]
    halves = (0.1 * rng.standard_normal((2, 1000, 1000), np.float32) for _ in ids)
    matrices = [half + half.mT for half in halves]
    np.savez(folder / "connectomes.npz", connectomes=matrices, participants=ids, simulated=True)
    table = pd.DataFrame(rng.normal(size=(302, 16)), ids).add_prefix("test ")
    table[list(demo.COVARIATES)] = rng.normal(size=(302, len(demo.COVARIATES)))
    table.to_csv(folder / "scores.csv", index_label="participant_id")
    nodes = pd.DataFrame({"network": np.resize([*"ABCDEFG"], 1000), "node": np.arange(1, 1001)})
    nodes.to_csv(networks := folder / "networks.csv", index=False)
    job = run_job(folder, "fine", "scores.csv", "--networks", networks, "--edge-scaling", "cohort")
    search = [*TTT, "search", folder / "out-fine", "--kind", "forward"]
    cost = whole_process(search, folder / "workspace-fine")
    shown, ratio = f"{cost}, against {job}", cost.seconds / job.seconds
    targets.check("split job at 1,000 nodes", shown, ratio <= 2, "twice the main job")


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as name:
        fine_atlas(targets, Path(name))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder)
        job, out = run_job(folder, "exact", "gappy.csv"), folder / "out-exact"
        print(f"The main job: {job}")

        def search(kind, *options):
            return whole_process([*TTT, "search", out, "--kind", kind, *options], folder / "workspace-exact")

        quick = search("forward", "--edge-scaling", "cohort")
        targets.check("split job, quick scaling", quick, quick.seconds < 15, "15 s")
        exact = search("forward")
        ratio = exact.seconds / job.seconds
        targets.check("split job", f"{exact}, {ratio:.2f} times", ratio <= 1.5, "1.5 times the main job")
        for kind in SEARCHES:
            cost = search(kind)
            targets.check(f"{kind} search", cost, cost.seconds < 3, "3 s")
        wide = widened(open_splits(out))
    for kind, run in SEARCHES.items():
        start = time.perf_counter()
        run(wide, "network 0")
        seconds = time.perf_counter() - start
        targets.check(f"{kind}, one of 17 networks, 146 tests", f"{seconds:.1f} s", seconds < 3, "3 s")
    targets.finish()


if __name__ == "__main__":
    main()
