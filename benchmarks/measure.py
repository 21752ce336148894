"""What the benchmarks share."""

import compileall
import io
import os
import subprocess
import sys
import tarfile
import time
from dataclasses import dataclass
from pathlib import Path

import threadpoolctl

RELEASE = "e370577"
TTT = (sys.executable, "-m", "ttt_core")
# A child inherits its parent's peak memory, so a small process in between starts it and reports.
_LAUNCHER = (
    "import os, subprocess, sys; child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL); "
    "_, status, use = os.wait4(child.pid, 0); print(use.ru_maxrss); sys.exit(bool(status))"
)
compileall.compile_dir(Path(__file__).parents[1] / "ttt_core", quiet=1)  # as installing it would


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def last_release(folder):
    """A folder in which `TTT` runs the last release, which is taken from this clone's history."""
    archive = subprocess.check_output(["git", "archive", RELEASE, "ttt_core"], cwd=Path(__file__).parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / RELEASE, filter="data")
    compileall.compile_dir(folder / RELEASE, quiet=1)
    return folder / RELEASE


def whole_process(command, workspace, cwd=None):
    """Wall time and peak resident memory of a command, from start to exit."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *map(str, command)],
        env=os.environ | {"TTT_WORKSPACE": str(workspace)},
        capture_output=True,
        text=True,
        cwd=cwd,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(
        time.perf_counter() - start, int(done.stdout) * (1 if sys.platform == "darwin" else 1024) / 1e9
    )


def blas_kernel():
    return next(
        (pool["architecture"] for pool in threadpoolctl.threadpool_info() if "architecture" in pool),
        "unknown",
    )


class Targets:
    """Prints each figure beside its target. `finish` exits with 1 if one was missed."""

    def __init__(self):
        self.missed = []

    def check(self, name, shown, met, target):
        print(f"{name:<44} {shown!s:<34} {'meets' if met else 'MISSES'} {target}", flush=True)
        if not met:
            self.missed.append(name)

    def finish(self):
        sys.exit(f"Missed: {'; '.join(self.missed)}" if self.missed else 0)
