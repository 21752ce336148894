"""The simulated cohorts as studies, and as ordinary input files."""

import hashlib
from dataclasses import replace
from functools import partial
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
from ttt_core.workspace.studies import (
    DEMO,
    SECOND_DEMO,
    Study,
    TableFile,
    create_study,
    keep_file,
    open_study,
)

DEMO_NAMES = {DEMO: "Demo (simulated)", SECOND_DEMO: "Second demo cohort (simulated)"}
_STUDIES = {DEMO: demo.FIRST, SECOND_DEMO: demo.SECOND}
_PREFIXES = {"": demo.FIRST, "second_": demo.SECOND}


def demo_study(study_id: str = DEMO) -> Study:
    """Generated on first use."""
    with FileLock(area("locks") / DEMO):
        if entry("studies", study_id).exists():
            return open_study(study_id)
        cohort = _STUDIES[study_id]
        return create_study(
            DEMO_NAMES[study_id], partial(_write_edges, cohort), partial(_set_up, cohort), study_id
        )


def write_demo_files(folder: Path) -> None:
    """`connectomes.npz` and `scores.csv`, both with `second_` too; `measures.csv` and `planted_truth.csv`."""
    measures = pd.DataFrame([{"test": test} | vars(measure) for test, measure in demo.MEASURES.items()])
    planted = (demo.TESTS | demo.SCALE_PARTS).items()
    truth = [(name, *tap) for name, test in planted for tap in test.taps.items() or [("none", 0)]]
    truth.append((demo.DISTRESS, demo.DIAGNOSIS, demo.DISTRESS_WITH_DIAGNOSIS))
    tables = {f"{prefix}scores": demo.demo_table(cohort) for prefix, cohort in _PREFIXES.items()}
    tables["measures"] = measures.drop(columns="label")
    tables["planted_truth"] = pd.DataFrame(truth, columns=["test", "simulated_factor", "correlation"])
    texts = {f"{name}.csv": csv_text(table) for name, table in tables.items()}
    stacks = {f"{prefix}connectomes.npz": cohort for prefix, cohort in _PREFIXES.items()}
    unchanged = dict.fromkeys(texts, lambda path: path.read_text(encoding="utf-8") == texts[path.name])
    own = {name: partial(_is_stack_of, cohort) for name, cohort in stacks.items()}
    with output_files(folder, {**own, **unchanged}) as staged:
        for name, text in texts.items():
            (staged / name).write_bytes(text.encode())
        for name, cohort in stacks.items():
            write_stack(cohort, staged / name)


def write_stack(cohort: demo.SimulatedCohort, path: Path) -> None:
    first, second = np.triu_indices(SHEN_NODES, 1)
    matrices = np.zeros((len(cohort.participants), len(cohort.runs), SHEN_NODES, SHEN_NODES), np.float32)
    for matrix, edges in zip(matrices, demo.demo_edges(cohort), strict=True):
        matrix[:, first, second] = matrix[:, second, first] = edges
    np.savez(path, connectomes=matrices, participants=cohort.participants, runs=cohort.runs, simulated=True)


def _is_stack_of(cohort: demo.SimulatedCohort, path: Path) -> bool:
    with open_arrays(path) as stored:
        return bool(stored["simulated"]) and tuple(stored["participants"]) == cohort.participants


def _write_edges(cohort: demo.SimulatedCohort, path: Path) -> Connectomes:
    present, digest = np.ones((len(cohort.participants), len(cohort.runs)), dtype=bool), hashlib.sha256()
    shape = *present.shape, SHEN_NODES * (SHEN_NODES - 1) // 2
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        for edges in demo.demo_edges(cohort):
            file.write(edges.data)
            digest.update(edges.data)
    about = cohort.participants, cohort.runs, SHEN_NODES, digest.hexdigest()
    return Connectomes(map_array(path), present, *about, simulated=True)


def _set_up(cohort: demo.SimulatedCohort, study: Study, folder: Path) -> Study:
    table = TableFile(keep_file(folder, "simulated scores.csv", csv_text(demo.demo_table(cohort)).encode()))
    measures = {test: measure for test, measure in demo.MEASURES.items() if test not in cohort.not_given}
    choices = Choices(tests=tuple(measures), covariates=demo.COVARIATES, subgroups=(demo.DIAGNOSIS,))
    return replace(study, tables=(table,), choices=choices, measures=measures)
