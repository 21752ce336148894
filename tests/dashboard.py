"""Driving the dashboard, in Chromium and with AppTest."""

import html
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

ROOT = Path(__file__).parents[1]
TOKEN = "code-for-tests"
expect.set_options(timeout=60_000)


@dataclass(frozen=True)
class Server:
    url: str
    workspace: Path
    process: subprocess.Popen
    log: Path

    def link(self, page=""):
        """An address that signs in on the way."""
        return f"{self.url}/{page}{'&' if '?' in page else '?'}token={TOKEN}"


@contextmanager
def serve(
    workspace, command=(sys.executable, "-m", "ttt_core", "--no-browser", "--port"), cwd=ROOT, env=None
):
    """Start the dashboard on a free port, which is appended to `command`, and stop it and its jobs after."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = os.environ | {"TTT_WORKSPACE": str(workspace), "TTT_TOKEN": TOKEN} | (env or {})
    log = Path(f"{workspace}-{port}.log")
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*command, str(port)], cwd=cwd, env=environment, stdout=output, stderr=output
        )
    server = Server(f"http://127.0.0.1:{port}", workspace, process, log)
    try:
        wait_until(lambda: process.poll() is not None or _healthy(server))
        assert process.poll() is None, log.read_text()
        yield server
    finally:
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()
        process.kill()
        process.wait()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found


def _healthy(server):
    with suppress(OSError), urllib.request.urlopen(f"{server.url}/_stcore/health", timeout=2):
        return True
    return False


def settle(page):
    """Wait until the page's script has run and its figures are drawn."""
    page.wait_for_timeout(150)
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    expect(page.locator("[data-testid=stSkeleton], [data-stale=true]")).to_have_count(0)
    expect(page.locator("[data-testid=stPlotlyChart]:not(:has(.main-svg))")).to_have_count(0)
    expect(page.get_by_test_id("stException")).to_have_count(0)


def pick(page, label, option):
    """Choose in a selectbox or multiselect."""
    box = page.get_by_role("combobox", name=label).first
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()
    settle(page)


def set_display_name(page, text):
    """In the first row of the Data page's editor."""
    page.get_by_test_id("data-grid-canvas").last.scroll_into_view_if_needed()
    box = page.get_by_test_id("data-grid-canvas").last.bounding_box()
    page.mouse.click(box["x"] + 20, box["y"] + 52)
    for key in ["ArrowRight"] * 3 + ["Enter"]:
        page.wait_for_timeout(100)
        page.keyboard.press(key)
    page.locator(".gdg-input").fill(text)
    page.keyboard.press("Enter")


def app_test(page, **view):
    """One page, run once, as the address `/page?view` would."""
    test = AppTest.from_string("import app\napp.main()", default_timeout=60)
    return open_page(test, page, **view)


def open_page(test, page, /, **view):
    """Go on to another page in the same session."""
    test.query_params = view
    test._page_hash = _page_hash(page)
    test.run()
    assert not test.exception, test.exception[0].value + "\n".join(test.exception[0].stack_trace)
    return test


def assert_reopens(page, test):
    """A new session at this one's address shows the same prose, figures, tables and choices."""

    def view(one):
        assert not one.exception
        figures = [chart.proto.spec for chart in one.get("plotly_chart")]
        choices = [(widget.label, widget.value) for widget in choices_of(one)]
        return choices, text_of(one), figures, [table.value.to_csv() for table in one.dataframe]

    assert view(app_test(page, **test.query_params)) == view(test)


def choices_of(test):
    """The widgets that hold a choice, in the page's order."""
    kinds = (
        "selectbox",
        "button_group",
        "radio",
        "toggle",
        "checkbox",
        "multiselect",
        "slider",
        "number_input",
    )
    return [element for element in test.main if element.type in kinds]


def _page_hash(page):
    from streamlit.util import calc_hash

    return calc_hash(page.replace("_", "-"))


def text_of(test):
    """All the prose on a page of an AppTest, with Markdown's escapes taken out."""
    parts = [element.proto.body for element in test.get("html")]
    kinds = "title", "subheader", "markdown", "caption", "text", "info", "success", "warning", "error"
    parts += [
        element.value.replace("\\", "").replace(":gray[]", "") for kind in kinds for element in test.get(kind)
    ]
    return html.unescape("\n".join(parts))
