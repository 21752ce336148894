"""Preview folders of 50,000 files as the Data page does. The files are small and simulated."""

import io
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import Targets
from ttt_core.readers.connectomes import ConnectomeOptions, survey

FILES, NODES = 50_000, 20


def xcp_d(person: int) -> Iterator[tuple[str, str]]:
    for run in ("_run-1", "_run-2", ""):
        stem = f"sub-{person:05}/ses-1/func/sub-{person:05}_ses-1_task-rest{run}_space-MNI152NLin2009cAsym"
        for atlas in ("Gordon", "Glasser"):
            yield f"{stem}_seg-{atlas}_stat-pearsoncorrelation_relmat.tsv", "matrix"
            yield f"{stem}_seg-{atlas}_stat-mean_timeseries.tsv", "series"
            yield f"{stem}_seg-{atlas}_stat-reho_bold.tsv", "series"


def dpabi(person: int) -> Iterator[tuple[str, str]]:
    for kind in ("ROICorrelation", "ROICorrelation_FisherZ", "ROISignals", "ROI_OrderKey"):
        yield f"Results/ROISignals_FunImgARCWF/{kind}_Sub_{person:05}.txt", "matrix"


def unknown(person: int) -> Iterator[tuple[str, str]]:
    for run in ("rest", "nback", "movie", "faces"):
        yield f"site{person % 9}/P{person:05}_{run}_shen.txt", "matrix"


def write(folder: Path, names_of) -> int:
    series, texts = np.random.default_rng(0).normal(size=(50, NODES)), {}
    for kind, values in ("series", series), ("matrix", np.corrcoef(series.T)):
        np.savetxt(text := io.BytesIO(), values, "%.2f", "\t")
        texts[kind] = text.getvalue()
    people = -(-FILES // len(list(names_of(0))))
    for name, kind in (one for person in range(people) for one in names_of(person)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(texts[kind])
    return people


def main() -> None:
    targets = Targets()
    for names_of, files in (xcp_d, "Gordon"), (dpabi, None), (unknown, None):
        with tempfile.TemporaryDirectory() as name:
            people = write(Path(name), names_of)
            start, cpu = time.perf_counter(), time.process_time()
            found = survey(name, ConnectomeOptions(files=files))
            took, cpu = time.perf_counter() - start, time.process_time() - cpu
            shown = f"{took:.1f} s ({cpu:.1f} s of CPU)"
            met = took < 5 and found.n_participants == people
            targets.check(f"Survey {FILES:,} files: {names_of.__name__}", shown, met, "5 s")
    targets.finish()


if __name__ == "__main__":
    main()
