"""Time and memory as the cohort grows: python -m benchmarks.scale [PARTICIPANTS ...]

8 runs × 268 nodes from an .npz file, 6 networks, 16 tests, 5 linear covariates, 10 repeats, 1,000
permutations and quick scaling, import included. 3,020 people are also run by the last release, which
solves in double precision. They then get their verdicts.
10,000 get one repeat, and need 35 GB of free disk.
"""

import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import TTT, Cost, Targets, last_release, whole_process
from ttt_core import Settings, load_result
from ttt_core.base.threads import cores
from ttt_core.model.cost import Size, seconds
from ttt_core.model.memory import memory_needed
from ttt_core.networks.builtin import builtin_networks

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


def estimate(n, repeats):
    size = Size.of(n, 16, 8, [network.edge_mask(268) for network in builtin_networks("constructs", 268)])
    settings = Settings(repeats=repeats, edge_scaling="cohort")
    return Cost(seconds(size, settings), memory_needed(size, settings, cores()) / 1e9)


def run(folder, name, *options, cwd=None):
    files = (
        "--connectomes",
        folder / "connectomes.npz",
        "--scores",
        folder / "scores.csv",
        "--out",
        folder / name,
    )
    usual = "--covariates", ",".join(COVARIATES), "--edge-scaling", "cohort"
    return whole_process([*TTT, "run", *files, *usual, *options], folder / f"workspace-{name}", cwd)


def against_the_last_release(targets, folder, cost):
    before = run(folder, "released", "--repeats", 10, cwd=last_release(folder))
    ratio, leaner = before.seconds / cost.seconds, cost.gigabytes <= before.gigabytes
    targets.check("Against the last release", f"{before}, {ratio:.2f} times", ratio >= 1.8, "1.8 times")
    targets.check("Its peak memory", f"{cost.gigabytes:.2f} GB", leaner, f"{before.gigabytes:.2f} GB")
    ours, theirs = (load_result(folder / name).arrays.predicted for name in ("out", "released"))
    gap = np.abs(ours - theirs).max()
    targets.check("Largest difference from its predictions", f"{gap:.1e}", gap < 1e-4, "1e-4")


def main():
    targets = Targets()
    for n in map(int, sys.argv[1:] or (302, 1000, 3020, 10_000)):
        repeats = 10 if n < 10_000 else 1
        with tempfile.TemporaryDirectory() as name:
            write_cohort(folder := Path(name), n)
            cost = run(folder, "out", "--repeats", repeats, "--covariate-shape", "linear")
            print(
                f"{n:,} participants: {cost} (estimated, without the import: {estimate(n, repeats)})",
                flush=True,
            )
            if n == 3020:
                against_the_last_release(targets, folder, cost)
                verdicts = whole_process([*TTT, "verdicts", folder / "out"], folder / "workspace-out")
                print(f"Its verdicts, with 200 random sets: {verdicts}", flush=True)
        if n == 10_000:
            targets.check("10,000 participants", cost, cost.gigabytes < 12, "12 GB")
    targets.finish()


if __name__ == "__main__":
    main()
