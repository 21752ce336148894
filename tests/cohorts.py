"""Small simulated cohorts for the tests."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

import ttt_core
from ttt_core.commands.worker import carry_out
from ttt_core.data.choices import Choices
from ttt_core.readers.connectomes import from_array
from ttt_core.workspace.analyses import analysis_request, open_analysis
from ttt_core.workspace.studies import TableFile, create_study, edit_study, keep_file

REFERENCE = Path(__file__).parent / "reference"
NETWORKS = {"front": [1, 2, 3], "back": [3, 10, 11]}
TESTS = ["memory", "speed", "noise"]
COVARIATES = ["age", "site"]


@dataclass
class Simulated:
    matrices: np.ndarray
    table: pd.DataFrame

    def set_edge(self, a, b, values):
        """Nodes count from 1. `values` is one number, or one for each participant."""
        self.matrices[:, :, a - 1, b - 1] = self.matrices[:, :, b - 1, a - 1] = np.reshape(values, (-1, 1))

    def rank(self, networks=NETWORKS, **options):
        defaults = {"tests": TESTS, "covariates": COVARIATES, "repeats": 2, "permutations": 0, "cache": False}
        ids = [f"sub-{number:03}" for number in range(1, len(self.matrices) + 1)]
        return ttt_core.rank_tests(
            self.matrices, self.table, networks, participants=ids, **defaults | options
        )

    def study(self, name="Small study", **fields):
        """Saved in the workspace, with NETWORKS and the usual roles unless `fields` say otherwise."""

        def read(path):
            connectomes = from_array(self.matrices, self.table["id"])
            np.save(path, connectomes.edges)
            return connectomes

        def finish(study, folder):
            table = TableFile(keep_file(folder, "scores.csv", self.table.to_csv(index=False).encode()))
            networks = tuple(ttt_core.Network(name, tuple(nodes)) for name, nodes in NETWORKS.items())
            choices = Choices(tests=tuple(TESTS), covariates=tuple(COVARIATES))
            return replace(study, **{"tables": (table,), "networks": networks, "choices": choices} | fields)

        return create_study(name, read, finish)

    def save(self, folder):
        """Write the files, and return the arguments that give them to `ttt run`."""
        runs = [f"run{number}" for number in range(self.matrices.shape[1])]
        ids = self.table["id"].to_numpy(str)
        np.savez(folder / "connectomes.npz", connectomes=self.matrices, participants=ids, runs=runs)
        self.table.to_csv(folder / "scores.csv", index=False)
        pairs = [(name, node) for name, nodes in NETWORKS.items() for node in nodes]
        pd.DataFrame(pairs, columns=["network", "node"]).to_csv(folder / "networks.csv", index=False)
        files = {"connectomes": "connectomes.npz", "scores": "scores.csv", "networks": "networks.csv"}
        return [word for option, name in files.items() for word in (f"--{option}", str(folder / name))]


def update_study(study_id, **fields):
    return edit_study(study_id, lambda study: replace(study, **fields))


def analysed(study, **settings):
    """The study's finished analysis, computed in this process."""
    request = analysis_request(study, ttt_core.Settings(**{"repeats": 4, "permutations": 99} | settings))
    carry_out(request)
    return open_analysis(request.analysis)


def simulate(seed=0, n=60, n_nodes=12, n_runs=2, signal=1.0, confound=1.0):
    """`memory` reflects node 1 (front), `speed` node 11 (back), and everything reflects age and site."""
    rng = np.random.default_rng(seed)
    age, site = rng.uniform(18, 70, n), rng.choice(["east", "north", "west"], n)
    nuisance = confound * ((age - 44) / 15 + (site == "east"))
    memory, speed = rng.normal(size=(2, n))
    upper = rng.normal(size=(n, n_runs, n_nodes, n_nodes))
    upper += nuisance[:, None, None, None] * rng.normal(size=(n_runs, n_nodes, n_nodes))
    upper[:, :, 0, 3:9] += signal * memory[:, None, None]
    upper[:, :, 3:9, 10] += signal * speed[:, None, None]
    upper = np.triu(0.3 + 0.2 * upper, 1)
    table = pd.DataFrame({"id": [f"sub-{number:03}" for number in range(1, n + 1)], "age": age, "site": site})
    for name, cause in zip(TESTS, (memory, speed, rng.normal(size=n)), strict=True):
        table[name] = 100 + 10 * (cause + nuisance + 0.5 * rng.normal(size=n))
    return Simulated(upper + upper.swapaxes(2, 3), table)
