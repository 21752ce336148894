import ctypes
import gc
import os
import shutil
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from filelock import FileLock
from hypothesis import settings

from tests.cohorts import analysed
from tests.mirror import serve_mirror
from ttt_core import read_connectomes
from ttt_core.cli import main
from ttt_core.controls.verdicts import verdicts
from ttt_core.demo.study import demo_study
from ttt_core.workspace.analyses import list_analyses

os.environ["TTT_ATLAS_URL"] = "http://"  # no test may reach the atlas's real address
os.environ["TTT_COHORT_URL"] = "http://"  # nor the public cohorts'
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every job and server would compile the package again
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the workers share the cores, and idle BLAS threads spin
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
# A page lives for seconds, so optimising its scripts costs more than it saves.
CHROMIUM_FLAGS = [
    "--disable-quic",
    "--enable-unsafe-swiftshader",
    "--js-flags=--no-opt --no-maglev",
]


def pytest_collection_finish():
    gc.freeze()  # or each of the many collections would walk through every imported library


def pytest_runtest_setup(item):
    if os.name != "posix" and (mark := item.get_closest_marker("posix")):
        pytest.skip(f"Windows lacks {mark.args[0]}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except ImportError as error:
        if "calamine" in str(error) and os.name == "nt" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
            pytest.skip("Wine 8 lacks bcryptprimitives.dll, which the reader of spreadsheets needs")
        raise


@pytest.fixture(autouse=True)
def workspace(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("workspace")
    monkeypatch.setenv("TTT_WORKSPACE", str(folder))
    monkeypatch.delenv("TTT_DATA", raising=False)
    return folder


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def abide_connectomes(real_data):
    return read_connectomes(real_data / "abide" / "timeseries.zip")


@pytest.fixture
def mirror(monkeypatch):
    """An empty S3 server in the place of the public cohorts' own."""
    with serve_mirror() as served:
        monkeypatch.setenv("TTT_COHORT_URL", served.url)
        monkeypatch.setattr("ttt_core.public_cohorts.download.PAUSES", (0, 0))
        yield served


@pytest.fixture
def offline(monkeypatch):
    """The cohorts' address is a port on which nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TTT_COHORT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setattr("ttt_core.public_cohorts.download.PAUSES", (0, 0))
        yield


@pytest.fixture
def signed_in(monkeypatch):
    """For AppTest, which has no cookies."""
    monkeypatch.setattr("ttt_core.server.Access.signed_in", lambda *_: True)


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    path = os.environ.get("TTT_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH or in TTT_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture
def new_page(chromium):
    """Makes pages, each in a browser session of its own. A request to another host or port fails the test."""
    contexts, origins, blocked = [], set(), []

    def make(**options):
        contexts.append(chromium.new_context(**{"viewport": {"width": 1366, "height": 900}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on(
            "request", lambda r: r.url.startswith("http") and not r.is_navigation_request() and check(r, page)
        )
        page.on(
            "console",
            lambda message: "Content Security Policy" in message.text and blocked.append(message.text),
        )
        return page

    def check(request, page):
        if urlsplit(request.url).netloc != urlsplit(page.url).netloc and page.url.startswith(
            ("http", "file")
        ):
            origins.add(request.url)

    yield make
    for context in contexts:
        context.close()
    assert not origins
    assert not blocked


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="session")
def demo_template(tmp_path_factory, worker_id):
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "demo-template"
    with FileLock(f"{folder}.lock"), pytest.MonkeyPatch.context() as patch:
        patch.setenv("TTT_WORKSPACE", str(folder))
        if not list_analyses():
            verdicts(analysed(demo_study(), repeats=10, permutations=1000, edge_scaling="cohort").folder)
    return folder


@pytest.fixture
def demo_analysis(demo_template, workspace):
    """Puts the demo study, with a quick analysis and its verdicts, in this test's workspace cheaply."""
    for name in "studies", "analyses":
        shutil.copytree(demo_template / name, workspace / name, copy_function=os.link, dirs_exist_ok=True)
    return next(analysis for analysis in list_analyses() if analysis.study == "demo")


@pytest.fixture
def run_to_folder(tmp_path):
    """`ttt run` on a simulated cohort, quickly scaled so that the controls' numbers must equal its own."""

    def run(cohort, *options, name="out"):
        usual = [
            "--covariates",
            "age,site",
            "--repeats",
            "2",
            "--permutations",
            "0",
            "--edge-scaling",
            "cohort",
        ]
        files = cohort.save(tmp_path)
        assert main(["run", *files, *usual, *options, "--out", str(tmp_path / name)]) == 0
        return tmp_path / name

    return run
