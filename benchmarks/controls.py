"""Each control, and a brain map, at the paper's size and their defaults: python -m benchmarks.controls

The whole command is timed, with nothing cached, on an analysis of 100 repeats. Tuning is timed last.
"""

import tempfile
from pathlib import Path

from benchmarks.measure import TTT, Targets, whole_process
from ttt_core import demo
from ttt_core.base.threads import cores
from ttt_core.controls.record import TITLES

MAP = ["map", "--test", "Picture naming", "--network", "Language"]


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        whole_process([*TTT, "demo", "--out", folder], folder)
        run = [*TTT, "run", "--connectomes", folder / "connectomes.npz", "--scores", folder / "scores.csv"]
        run += ["--covariates", ",".join(demo.COVARIATES), "--tests", ",".join(demo.TESTS)]
        run += ["--measures", folder / "measures.csv", "--edge-scaling", "cohort"]
        whole_process([*run, "--out", folder / "out"], folder / "workspace")
        print(f"{cores()} cores")
        for words in [*([kind] for kind in TITLES), MAP]:
            cost = whole_process([*TTT, "control", folder / "out", "--kind", *words], folder / words[0])
            targets.check(words[0], cost, cost.seconds < 60 and cost.gigabytes < 1.5, "60 s and 1.5 GB")
        tenth = ["--tune", "--repeats", "10", "--permutations", "100", "--out", folder / "tuned"]
        print(f"A tenth of the quick analysis, tuned: {whole_process([*run, *tenth], folder / 'workspace')}")
    targets.finish()


if __name__ == "__main__":
    main()
