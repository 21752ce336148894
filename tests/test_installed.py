"""The wheel and an install from git both work outside the checkout. Run with `pytest -m installed`."""

import os
import subprocess
import sys
import tomllib

import pandas as pd
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

from tests.cohorts import simulate
from tests.dashboard import ROOT, serve, settle

LOCK = ROOT / "requirements.txt"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_lock_satisfies_every_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pins = [Requirement(line) for line in LOCK.read_text().splitlines() if line[0].isalpha()]
    for text in project["dependencies"] + [
        one for extra in project["optional-dependencies"].values() for one in extra
    ]:
        if (wanted := Requirement(text)).name != project["name"]:
            versions = [str(pin.specifier)[2:] for pin in pins if pin.name == canonicalize_name(wanted.name)]
            assert versions and all(version in wanted.specifier for version in versions), text


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A fresh environment with the wheel and its declared dependencies alone."""
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "build", "--installer", "uv", "--outdir", folder, ROOT)
    run(sys.executable, "-m", "venv", folder / "venv")
    wheel = next(folder.glob("*.whl"))
    run(sys.executable, "-m", "uv", "pip", "install", "--python", folder / "venv", "-c", LOCK, wheel)
    return folder / "venv" / "bin"


@pytest.mark.installed
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_anywhere(source, installed, tmp_path, page):
    if source == "git":
        run(installed / "pip", "uninstall", "-y", "testing-the-tests")
        run(installed / "pip", "install", f"git+{ROOT.as_uri()}")
    home = {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path), "TTT_WORKSPACE": "", "PYTHONPATH": ""}
    files = simulate(n_nodes=268, n_runs=1).save(tmp_path)[:4]
    run(
        installed / "ttt",
        "run",
        *files,
        "--repeats",
        "2",
        "--out",
        "out",
        cwd=tmp_path,
        env=os.environ | home,
    )
    assert pd.read_csv(tmp_path / "out/summary.csv")["network"].nunique() == 6
    assert (tmp_path / "testing-the-tests" / "results-cache").is_dir()

    command = installed / "ttt", "open", "out", "--no-browser", "--port"
    with serve(tmp_path / "log", command, cwd=tmp_path, env=home) as server:
        page.goto(server.link("test?more=brain&draw=networks"))
        expect(page.locator(".boxlayer path").first).to_be_attached()
        settle(page)
        expect(page.get_by_text("sagittal")).to_be_visible()
        expect(page.get_by_text("Deploy")).to_have_count(0)
        page.goto(server.url)
        page.get_by_role("button", name="Try the demo").click()
        expect(page.get_by_text("specific to a network")).to_be_visible()
