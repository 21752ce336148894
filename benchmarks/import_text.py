"""Import a paper-sized cohort as the Data page does, and open it again: 2,416 text matrices of 268 × 268.

The matrices are simulated. Each import runs in a fresh process, so its peak memory is its own.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Targets, whole_process
from ttt_core.readers.connectomes import ConnectomeOptions, survey
from ttt_core.readers.quality.report import quality_report, quick_warnings
from ttt_core.readers.tables import TableOptions
from ttt_core.workspace.importing import edge_summary, import_study
from ttt_core.workspace.studies import open_study, study_names
from ttt_core.workspace.study_tables import add_tables

PARTICIPANTS, RUNS, NODES, TESTS = 302, 8, 268, 16
EDGE_GIGABYTES = PARTICIPANTS * RUNS * NODES * (NODES - 1) / 2 * 4 / 1e9


def write_cohort(folder: Path, number_format: str) -> None:
    """Formatting text takes longer than reading it, so each file is one matrix with its nodes shuffled."""
    rng = np.random.default_rng(0)
    noise = rng.normal(0.1, 0.2, (NODES, NODES))
    np.fill_diagonal(matrix := noise + noise.T, 6.103)
    cells = np.char.mod(number_format, matrix).astype(object)
    (folder / "text").mkdir()
    for person, run in np.ndindex(PARTICIPANTS, RUNS):
        order = rng.permutation(NODES)
        lines = ("\t".join(row) + "\t\n" for row in cells[order][:, order].tolist())  # as BioImage Suite's
        (folder / "text" / f"sub-{person:04}_task-t{run}_matrix.tsv").write_text("".join(lines), "ascii")
    scores = pd.DataFrame(np.random.default_rng(1).normal(size=(PARTICIPANTS, TESTS))).add_prefix("test ")
    scores.insert(0, "participant_id", [f"sub-{person:04}" for person in range(PARTICIPANTS)])
    scores.to_csv(folder / "scores.csv", index=False)


def import_as_the_page_does(source: Path) -> None:
    shares: list[float] = []
    survey(source)
    import_study("Simulated", source, ConnectomeOptions(), lambda share, _: shares.append(share))
    if len(set(shares)) < PARTICIPANTS or shares != sorted(shares):
        sys.exit("The import did not report steady progress.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", default="%.6f", help="how numbers are written; numpy's default is %%.18e")
    parser.add_argument("--only-import", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.only_import:
        import_as_the_page_does(arguments.only_import)
        return
    targets = Targets()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["TTT_WORKSPACE"] = str(folder / "workspace")
        write_cohort(folder, arguments.format)
        command = [sys.executable, "-m", "benchmarks.import_text", "--only-import", folder / "text"]
        cost = whole_process(command, folder / "workspace")
        targets.check(f"Import {PARTICIPANTS * RUNS:,} text matrices", cost, cost.seconds < 20, "20 s")
        within = cost.gigabytes < EDGE_GIGABYTES
        size = f"{EDGE_GIGABYTES:.2f} GB, the edges' size"
        targets.check("Its peak memory", f"{cost.gigabytes:.2f} GB", within, size)
        (study_id,) = study_names()
        add_tables(study_id, [(folder / "scores.csv", TableOptions())])

        start = time.perf_counter()
        study = open_study(study_id)
        cohort = study.cohort()
        quality_report(cohort, edge_summary(study))
        took = time.perf_counter() - start
        targets.check("Reopen it, with cohort and quality report", f"{took:.2f} s", took < 1, "1 s")

        start = time.perf_counter()
        quick_warnings(cohort)
        took = time.perf_counter() - start
        targets.check("The warnings that `ttt run` always gives", f"{took:.2f} s", took < 0.5, "0.5 s")
        del study, cohort  # Windows cannot delete a mapped file
    targets.finish()


if __name__ == "__main__":
    main()
