"""Time and memory as the cohort grows: python -m benchmarks.scale [PARTICIPANTS ...]

8 runs × 268 nodes from an .npz file, 6 networks, 16 tests, 5 covariates, 10 repeats, 1,000 permutations and
quick scaling, import included. The largest cohort needs 11 GB of free disk.
"""

import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import TTT, Targets, whole_process
from ttt_core import Settings
from ttt_core.base.threads import cores
from ttt_core.model.cost import Size, seconds
from ttt_core.model.memory import memory_needed
from ttt_core.networks.builtin import builtin_networks

SETTINGS = Settings(repeats=10, edge_scaling="cohort")
COVARIATES = [f"covariate{number}" for number in range(5)]


def write_cohort(folder, n):
    rng, ids = np.random.default_rng(n), [f"sim-{number:05}" for number in range(n)]
    with zipfile.ZipFile(folder / "connectomes.npz", "w") as archive:
        for name, values in {"participants": ids, "runs": list("abcdefgh"), "simulated": True}.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, values)
        with archive.open("connectomes.npy", "w", force_zip64=True) as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": (n, 8, 268, 268)}
            np.lib.format.write_array_header_1_0(file, header)
            for _ in ids:
                half = rng.random((8, 268, 268), dtype=np.float32) - np.float32(0.4)
                file.write((half + half.mT).tobytes())
    table = pd.DataFrame(
        rng.normal(size=(n, 21)), ids, COVARIATES + [f"test{number}" for number in range(16)]
    )
    table.to_csv(folder / "scores.csv", index_label="participant_id")


def estimate(n):
    size = Size.of(n, 16, 8, [network.edge_mask(268) for network in builtin_networks("constructs", 268)])
    return f"{seconds(size, SETTINGS):.0f} s, {memory_needed(size, SETTINGS, cores()) / 1e9:.2f} GB"


def main():
    targets = Targets()
    for n in map(int, sys.argv[1:] or (302, 1000, 3020)):
        with tempfile.TemporaryDirectory() as name:
            write_cohort(folder := Path(name), n)
            files = "--connectomes", folder / "connectomes.npz", "--scores", folder / "scores.csv"
            options = "--covariates", ",".join(COVARIATES), "--repeats", 10, "--edge-scaling", "cohort"
            cost = whole_process(
                [*TTT, "run", *files, *options, "--out", folder / "out"], folder / "workspace"
            )
        print(f"{n:,} participants: {cost} (the program's estimate, without the import: {estimate(n)})")
        if n == 3020:
            targets.check(
                "3,020 participants", cost, cost.seconds < 240 and cost.gigabytes < 4, "240 s, 4 GB"
            )
    print(f"10,000 participants, estimated and not run: {estimate(10_000)}")
    targets.finish()


if __name__ == "__main__":
    main()
