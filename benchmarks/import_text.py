"""Time the import of a paper-sized cohort: 2,416 text matrices of 268 × 268, and the same as one `.npz`.

The matrices are simulated. Each import runs in a fresh process, so its peak memory is its own.
"""

import argparse
import io
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from ttt_core.readers.connectomes import read_connectomes

RUNS, NODES = 8, 268
DISTINCT = 16  # formatting text takes longer than reading it, so the files repeat a few matrices
TARGETS = {"text": 20.0, "cohort.npz": 1.0}


def write_cohort(folder: Path, participants: int, number_format: str) -> None:
    noise = np.random.default_rng(0).normal(0.1, 0.2, (DISTINCT, NODES, NODES))
    matrices = noise + noise.transpose(0, 2, 1)
    texts = []
    for matrix in matrices:
        np.fill_diagonal(matrix, 6.103)
        text = io.BytesIO()
        np.savetxt(text, matrix, number_format, "\t", newline="\t\n")  # as BioImage Suite writes them
        texts.append(text.getvalue())
    (folder / "text").mkdir()
    chosen = np.arange(participants * RUNS).reshape(participants, RUNS) % DISTINCT
    for (person, run), index in np.ndenumerate(chosen):
        (folder / "text" / f"sub-{person:04}_task-t{run}_matrix.tsv").write_bytes(texts[index])
    np.savez(folder / "cohort.npz", connectomes=matrices.astype(np.float32)[chosen], simulated=True)


def measure(source: Path) -> bool:
    shares: list[float] = []
    wall, cpu = time.perf_counter(), time.process_time()
    into = source.with_name(f"{source.stem}_edges.npy")
    cohort = read_connectomes(source, into=into, jobs=2, progress=lambda share, _: shares.append(share))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(
        f"{source.name}: {cohort.present.sum():,} simulated matrices in {wall:.2f} s "
        f"(target {TARGETS[source.name]:g} s, CPU {cpu:.2f} s), peak memory {peak:.0f} MB, "
        f"{len(shares)} progress reports"
    )
    return wall < TARGETS[source.name]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=302)
    parser.add_argument("--format", default="%.6f", help="how numbers are written; numpy's default is %%.18e")
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        write_cohort(arguments.write, arguments.participants, arguments.format)
        return 0
    if arguments.measure:
        return 0 if measure(arguments.measure) else 1
    command = [sys.executable, __file__, *sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        # A child inherits its parent's peak memory, so the writing has a process of its own too.
        subprocess.run([*command, "--write", folder], check=True)
        return max(subprocess.call([*command, "--measure", str(Path(folder, name))]) for name in TARGETS)


if __name__ == "__main__":
    sys.exit(main())
