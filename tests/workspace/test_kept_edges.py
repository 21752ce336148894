"""The cache's copy of the edges: files are read once, and never stand for other files."""

import gc
import os
import stat
import time

import numpy as np
import pytest

import ttt_core
from tests.cohorts import NETWORKS, simulate
from ttt_core.cli import main
from ttt_core.workspace import cache, kept_edges
from ttt_core.workspace.analyses import add_analysis
from ttt_core.workspace.removal import delete_analysis

COHORT = simulate(n=24, n_runs=1)


@pytest.fixture
def reads(monkeypatch):
    """The paths that were really read."""
    paths, read = [], kept_edges.read_connectomes

    def spy(path, *rest, **options):
        paths.append(path)
        return read(path, *rest, **options)

    monkeypatch.setattr(kept_edges, "read_connectomes", spy)
    monkeypatch.setattr(kept_edges, "_SETTLED", 0.02)
    return paths


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "matrices").mkdir()
    for name, matrix in zip(COHORT.table["id"], COHORT.matrices[:, 0], strict=True):
        np.savetxt(folder / f"{name}.txt", matrix, "%+.4f")
    return folder


def let_go():
    """Windows keeps a file, and its name, while a finished analysis's garbage still maps it."""
    if os.name == "nt":
        gc.collect()


def rank(path, **options):
    time.sleep(0.03)
    return ttt_core.rank_tests(
        path, COHORT.table, NETWORKS, tests=["memory"], repeats=1, folds=3, permutations=0, **options
    )


def copies(workspace):
    let_go()
    return sorted(workspace.glob("results-cache/*/*.np[yz]"))


def test_files_are_read_once_and_their_copy_is_private_and_deleted(reads, folder, workspace, tmp_path):
    first, second = rank(folder), rank(folder)
    assert second.provenance == first.provenance
    ttt_core.write_outputs(second, tmp_path / "out")
    ttt_core.detectable_effects(tmp_path / "out")
    assert len(reads) == 1
    assert len(copies(workspace)) == 2
    assert os.name == "nt" or {stat.S_IMODE(path.stat().st_mode) for path in copies(workspace)} == {0o600}
    delete_analysis(add_analysis(tmp_path / "out"))
    assert not copies(workspace)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param("disguised", marks=pytest.mark.posix("a time of last change")),
        "changed",
        "added",
        "removed",
        "renamed",
    ],
)
def test_other_files_are_read_afresh_and_the_old_copy_goes(reads, folder, workspace, change):
    before, file = rank(folder), folder / "sub-003.txt"
    old, status = copies(workspace), file.stat()
    if change in ("changed", "disguised"):
        np.savetxt(file, COHORT.matrices[2, 0, ::-1, ::-1], "%+.4f")
    elif change == "added":
        np.savetxt(folder / "sub-099.txt", COHORT.matrices[2, 0, ::-1, ::-1], "%+.4f")
    elif change == "removed":
        file.unlink()
    else:
        file.rename(folder / "sub-099.txt")
    if change == "disguised":  # with the same size and time of modification
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert before.provenance != rank(folder).provenance == rank(folder, cache=False).provenance
    assert not set(old) & set(copies(workspace))


def test_another_option_is_read_afresh(reads, folder):
    rank(folder)
    assert len(rank(folder, pattern="*[1-8].txt").sample.rows) == 20


def test_a_list_of_ids_above_the_path_counts_as_one_of_its_files(folder):
    before = kept_edges._Source.at(folder).state
    (folder.parent / "subjectIDs.txt").write_text("1 2 3")
    assert kept_edges._Source.at(folder).state != before


@pytest.mark.parametrize("which", [0, 1], ids=["edges", "description"])
def test_a_damaged_copy_is_replaced(reads, folder, workspace, which):
    expected, path = rank(folder).summary, copies(workspace)[which]
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.unlink()
    path.write_bytes(content)
    assert rank(folder).summary.equals(expected)
    rank(folder)
    assert len(reads) == 2


@pytest.mark.parametrize("reason", ["no cache", "too large", "just changed"])
def test_nothing_is_kept(reads, folder, workspace, monkeypatch, tmp_path, reason):
    if reason == "too large":
        monkeypatch.setattr(kept_edges, "_MOST_BYTES", 1000)
    if reason == "just changed":
        monkeypatch.setattr(kept_edges, "_SETTLED", 600)
    ttt_core.write_outputs(rank(folder, cache=reason != "no cache"), tmp_path / "out")
    ttt_core.detectable_effects(tmp_path / "out")
    assert not copies(workspace)


@pytest.mark.parametrize("words", [[], ["--no-cache"]])
def test_the_command_can_leave_nothing_in_the_workspace(reads, workspace, tmp_path, words):
    files = COHORT.save(tmp_path)
    time.sleep(0.03)
    options = "--tests", "memory", "--repeats", "1", "--permutations", "0", "--out", str(tmp_path / "out")
    assert main(["run", *files, *options, *words]) == 0
    let_go()
    assert {path.suffix for path in workspace.rglob("*.*")} == (set() if words else {".npy", ".npz", ".db"})


def test_a_copy_pushes_out_older_ones(reads, folder, workspace, monkeypatch):
    rank(folder)
    old = copies(workspace)
    monkeypatch.setattr(cache, "_MOST_BYTES", 1.5 * old[0].stat().st_size)
    rank(folder, pattern="*[1-8].txt")
    assert len(copies(workspace)) == 2
    assert not set(old) & set(copies(workspace))
