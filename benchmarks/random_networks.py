"""The random networks against the last release's: python -m benchmarks.random_networks

1,100 simulated people, 200 nodes, seven networks of Yeo's sizes, and five tests with ABIDE's shares of gaps.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import TTT, Targets, last_release, whole_process

PEOPLE, NODES, SIZES = 1_100, 200, (26, 22, 19, 22, 17, 22, 43)


def write_inputs(folder):
    rng, ids = np.random.default_rng(0), [f"sim-{number:04}" for number in range(PEOPLE)]
    upper = 0.2 * rng.standard_normal((PEOPLE, NODES, NODES), np.float32)
    np.savez(folder / "connectomes.npz", connectomes=upper + upper.mT, participants=ids, simulated=True)
    table = pd.DataFrame(
        {"id": ids, "age": rng.uniform(6, 60, PEOPLE), "site": rng.choice([*"abcdefghijklmnopq"], PEOPLE)}
    )
    for test, have in zip("ABCDE", (0.94, 0.84, 0.85, 0.37, 0.4), strict=True):
        table[test] = np.where(rng.random(PEOPLE) < have, rng.normal(size=PEOPLE), np.nan)
    table.to_csv(folder / "scores.csv", index=False)
    names = np.repeat([f"network {number}" for number in range(len(SIZES))], SIZES)
    nodes = pd.DataFrame({"network": names, "node": rng.permutation(NODES)[: len(names)] + 1})
    nodes.to_csv(folder / "networks.csv", index=False)
    files = {"connectomes": "connectomes.npz", "scores": "scores.csv", "networks": "networks.csv"}
    return [word for option, name in files.items() for word in (f"--{option}", folder / name)]


def main():
    targets, costs = Targets(), {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run = [
            *TTT,
            "run",
            *write_inputs(folder),
            "--covariates",
            "age,site",
            "--edge-scaling",
            "cohort",
            "--repeats",
            2,
        ]
        for name, cwd in ("now", None), ("released", last_release(folder)):
            out, workspace = folder / f"out-{name}", folder / f"workspace-{name}"
            whole_process([*run, "--permutations", 100, "--out", out], workspace, cwd)
            costs[name] = whole_process([*TTT, "control", out, "--kind", "random"], workspace, cwd)
        power = whole_process([*TTT, "power", folder / "out-now"], folder / "workspace-now")
    print(f"The last release, with 100 random sets: {costs['released']}. ttt power: {power}")
    ratio = costs["released"].seconds / costs["now"].seconds
    targets.check("Now, with 200", f"{costs['now']}, {ratio:.1f} times", ratio >= 8, "8 times")
    targets.finish()


if __name__ == "__main__":
    main()
