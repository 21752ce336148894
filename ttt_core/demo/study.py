"""The simulated cohort as a study, and as ordinary input files."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from ttt_core import demo
from ttt_core.base.mapped import map_array
from ttt_core.base.paths import area, entry
from ttt_core.base.table_files import csv_text
from ttt_core.data.choices import Choices
from ttt_core.data.cohort import Connectomes
from ttt_core.networks.builtin import SHEN_NODES
from ttt_core.workspace.outputs import output_files
from ttt_core.workspace.store import open_arrays
from ttt_core.workspace.studies import DEMO, Study, TableFile, create_study, keep_file, open_study

DEMO_NAME = "Demo (simulated)"
_SHAPE = len(demo.PARTICIPANTS), len(demo.RUNS)


def demo_study() -> Study:
    """Generated on first use."""
    with FileLock(area("locks") / DEMO):
        if entry("studies", DEMO).exists():
            return open_study(DEMO)
        return create_study(DEMO_NAME, _write_edges, _set_up, DEMO)


def write_demo_files(folder: Path) -> None:
    """`connectomes.npz`, `scores.csv`, `measures.csv` and `planted_truth.csv`."""
    measures = pd.DataFrame([{"test": test} | vars(measure) for test, measure in demo.MEASURES.items()])
    planted = (demo.TESTS | demo.SCALE_PARTS).items()
    truth = [(name, *tap) for name, test in planted for tap in test.taps.items() or [("none", 0)]]
    tables = {
        "scores": demo.demo_table(),
        "measures": measures.drop(columns="label"),
        "planted_truth": pd.DataFrame(truth, columns=["test", "simulated_factor", "correlation"]),
    }
    texts = {f"{name}.csv": csv_text(table) for name, table in tables.items()}
    unchanged = dict.fromkeys(texts, lambda path: path.read_text(encoding="utf-8") == texts[path.name])
    with output_files(folder, {"connectomes.npz": _is_demo_stack} | unchanged) as staged:
        for name, text in texts.items():
            (staged / name).write_bytes(text.encode())
        first, second = np.triu_indices(SHEN_NODES, 1)
        matrices = np.zeros((*_SHAPE, SHEN_NODES, SHEN_NODES), dtype=np.float32)
        for matrix, edges in zip(matrices, demo.demo_edges(), strict=True):
            matrix[:, first, second] = matrix[:, second, first] = edges
        np.savez(
            staged / "connectomes.npz",
            connectomes=matrices,
            participants=demo.PARTICIPANTS,
            runs=demo.RUNS,
            simulated=True,
        )


def _is_demo_stack(path: Path) -> bool:
    with open_arrays(path) as stored:
        return bool(stored["simulated"]) and tuple(stored["participants"]) == demo.PARTICIPANTS


def _write_edges(path: Path) -> Connectomes:
    shape, digest = (*_SHAPE, SHEN_NODES * (SHEN_NODES - 1) // 2), hashlib.sha256()
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        for edges in demo.demo_edges():
            file.write(edges.data)
            digest.update(edges.data)
    stored, present = map_array(path), np.ones(_SHAPE, dtype=bool)
    return Connectomes(
        stored, present, demo.PARTICIPANTS, demo.RUNS, SHEN_NODES, digest.hexdigest(), simulated=True
    )


def _set_up(study: Study, folder: Path) -> Study:
    table = TableFile(keep_file(folder, "simulated scores.csv", csv_text(demo.demo_table()).encode()))
    choices = Choices(tests=tuple(demo.MEASURES), covariates=demo.COVARIATES)
    return replace(study, tables=(table,), choices=choices, measures=demo.MEASURES)
