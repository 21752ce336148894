"""No command replaces a file of the user's, and a result is replaced whole or not at all."""

import errno
import io
import json
import os
import shutil
import stat
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path

import nibabel
import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.cohorts import simulate
from ttt_core import Composite, InputError, demo, load_result, run_brain_map, write_outputs, write_report
from ttt_core.cli import main
from ttt_core.composites.saved import save_composite, saved_composites

RESULT = {"result.npz", "summary.csv", "repeats.csv", "predictions.csv", "run.json"}


def ttt(*words):
    return main(list(map(str, words)))


def contents(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != ".ttt-lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


@pytest.mark.parametrize("name", [*sorted(RESULT), "quality.csv"])
def test_run_keeps_its_own_input_whatever_it_is_called(tmp_path, capsys, name):
    files = simulate().save(tmp_path)
    place = 1 if name.endswith(".npz") else 3
    if name.endswith(".json"):
        (tmp_path / name).write_text('{"versions": {"mine": 1}}')
    else:
        files[place] = Path(files[place]).rename(tmp_path / name)
    before = contents(tmp_path)
    assert ttt("run", *files, "--quality", "--out", tmp_path) == 2
    assert f"{name} is in the way" in capsys.readouterr().err
    if name in RESULT:
        with pytest.raises(InputError, match="is in the way"):
            write_outputs(simulate().rank(), tmp_path)
    assert contents(tmp_path) == before


def test_demo_replaces_only_its_own_unchanged_files(tmp_path, monkeypatch):
    few = replace(demo.SECOND, participants=demo.SECOND.participants[:50], runs=("rest",))
    monkeypatch.setattr("ttt_core.demo.study._PREFIXES", {"": few, "second_": few})
    assert [ttt("demo", "--out", tmp_path) for _ in range(2)] == [0, 0]
    written = contents(tmp_path)
    np.savez(own := io.BytesIO(), connectomes=np.eye(3), participants=["a"], simulated=True)
    for name, content in written.items():
        (tmp_path / name).write_bytes(own.getvalue() if name.endswith(".npz") else content + b"mine,1\n")
        before = contents(tmp_path)
        assert ttt("demo", "--out", tmp_path) == 2
        assert contents(tmp_path) == before
        (tmp_path / name).write_bytes(content)


def test_single_files_replace_only_their_like(tmp_path, run_to_folder):
    image = nibabel.Nifti1Image(np.arange(1, 13, dtype=np.int16).reshape(2, 2, 3), np.diag([4, 4, 4, 1]))
    image.to_filename(atlas := tmp_path / "atlas.nii.gz")
    out, study, other = (
        run_to_folder(simulate(), "--atlas", str(atlas), "--atlas-orientation", "header"),
        simulate().study(),
        simulate(1).study(),
    )
    assert ttt("studies", "export", other.id, tmp_path / "other.ttt") == 0
    to_image = "control", out, "--kind", "map", "--test", "memory", "--network", "front", "--nifti"
    for path, words, foreign in [
        (out / "report.html", ("report", out), tmp_path / "scores.csv"),
        (out / "report.xlsx", ("report", out, "--workbook"), tmp_path / "connectomes.npz"),
        (out / "map.nii.gz", (*to_image, out / "map.nii.gz"), atlas),
        (out / "a.ttt", ("studies", "export", study.id, out / "a.ttt"), tmp_path / "scores.csv"),
        (out / "a.ttt", ("studies", "export", study.id, out / "a.ttt"), tmp_path / "other.ttt"),
    ]:
        assert [ttt(*words), ttt(*words)] == [0, 0]
        path.write_bytes(foreign.read_bytes())
        before = contents(out)
        assert ttt(*words) == 2
        assert contents(out) == before
        path.unlink()


def test_a_reused_folder_loses_the_old_result_and_keeps_what_is_the_users(run_to_folder):
    out = run_to_folder(simulate(), "--quality")
    if os.name == "posix":
        assert {stat.S_IMODE(path.stat().st_mode) for path in out.glob("[!.]*")} == {0o600}
    write_report(out, participants=True, workbook=True)
    run_brain_map(out, "memory", "front")
    save_composite(out, load_result(out), Composite((("memory", 1), ("speed", 1))), "Pair")
    for name in "notes.txt", "derived/mine.npz":
        (out / name).write_text("mine")
    derived = {name for name in contents(out) if name.startswith("derived/")}
    assert set(contents(run_to_folder(simulate()))) == RESULT | derived | {"notes.txt"}  # the same result

    write_report(out, workbook=True)
    (book := openpyxl.load_workbook(out / "report.xlsx"))["About"]["C1"] = "my remark"
    book.save(out / "report.xlsx")
    (out / "result.npz").write_bytes(b"damaged")
    kept = {name for name in derived if "/saved-" in name} | {"derived/mine.npz", "notes.txt", "report.xlsx"}
    assert set(contents(run_to_folder(simulate(1)))) == RESULT | kept
    assert [one.name for one in saved_composites(out, load_result(out))] == ["Pair"]


def test_a_folder_of_the_last_release_is_replaced(tmp_path, run_to_folder):
    root = Path(__file__).parents[2]
    if (
        not shutil.which("git")
        or (
            archive := subprocess.run(
                ["git", "archive", "--format=zip", "e370577", "ttt_core"], cwd=root, capture_output=True
            )
        ).returncode
    ):
        pytest.skip("the last release is not in this copy's history")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(released := tmp_path / "released")
    out = str(tmp_path / "out")
    commands = [
        [
            "run",
            *simulate().save(tmp_path),
            "--repeats",
            "2",
            "--permutations",
            "9",
            "--quality",
            "--out",
            out,
        ],
        ["control", out, "--kind", "map", "--test", "memory", "--network", "front"],
        ["control", out, "--kind", "grid"],
        ["report", out, "--workbook", "--participants"],
    ]
    script = f"from ttt_core.cli import main; assert not any(map(main, {commands!r}))"
    subprocess.run([sys.executable, "-c", script], cwd=released, check=True, capture_output=True)
    assert json.loads((tmp_path / "out/run.json").read_bytes())["format"] == 1
    assert len(contents(tmp_path / "out")) == 10
    assert set(contents(run_to_folder(simulate(1)))) == RESULT


def test_a_failure_at_any_step_leaves_the_earlier_result_whole(tmp_path, monkeypatch):
    write_outputs(simulate().rank(), tmp_path)
    write_report(tmp_path)
    before, result, replace = contents(tmp_path), simulate(1).rank(), os.replace
    for failing in count():
        calls = count()

        def full_disk(*paths, failing=failing, calls=calls):
            if next(calls) == failing:
                raise OSError(errno.ENOSPC, "full")
            replace(*paths)

        monkeypatch.setattr(os, "replace", full_disk)
        try:
            write_outputs(result, tmp_path)
            break
        except OSError:
            assert contents(tmp_path) == before
    assert failing > 2 * len(RESULT)
    assert set(contents(tmp_path)) == RESULT


def test_writers_at_once_leave_one_result(tmp_path):
    results = [simulate(seed, n=40 + seed).rank() for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        for _ in range(5):
            list(pool.map(write_outputs, results, [tmp_path] * 4))
            assert {
                len(load_result(tmp_path).sample.rows),
                pd.read_csv(tmp_path / "summary.csv")["n"][0],
                pd.read_csv(tmp_path / "predictions.csv")["participant"].nunique(),
            } == {json.loads((tmp_path / "run.json").read_bytes())["participants"]}
