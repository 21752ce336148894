"""Make the manual's pictures of the simulated demo: python -m docs.make_pictures

It follows the tutorial in Chromium, in an empty workspace.
"""

import io
import re
import shutil
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from tests.dashboard import Server, serve, settle

FOLDER = Path(__file__).parent / "pictures"
WIDTH = 1280


def save(page: Page, name: str, top: float, height: float) -> None:
    """A strip of the page, with few enough colours to make a small file."""
    page.mouse.move(0, 0)
    settle(page)
    page.wait_for_timeout(1000)
    strip = page.screenshot(clip={"x": 0, "y": top, "width": WIDTH, "height": height})
    picture = Image.open(io.BytesIO(strip)).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    picture.save(FOLDER / f"{name}.png", optimize=True)


def follow_tutorial(page: Page, server: Server) -> None:
    def visit(name: str, **view: str) -> None:
        page.goto(f"{server.url}/{name}?{urlencode(view)}")
        expect(page.get_by_role("heading", name=name.title(), exact=True)).to_be_visible()
        settle(page)

    page.goto(server.link())
    page.get_by_role("button", name="Try the demo").click()
    expect(page.get_by_text(re.compile(r"Of \d+ tests.* specific to a network"))).to_be_visible(
        timeout=600_000
    )
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0, timeout=600_000)
    save(page, "overview", 0, 1085)

    visit("test", test="Picture naming")
    save(page, "test", 0, 870)

    visit("test", test="Distress", more="groups")
    save(page, "subgroups", page.get_by_text("Who was tested").bounding_box()["y"] - 20, 700)

    visit("compare")
    page.get_by_role("button", name="Replicate", exact=True).click()
    expect(page.get_by_text("Replicated in")).to_be_visible(timeout=600_000)
    save(page, "replication", 0, 1155)

    visit("build", network="Language", tests="Picture naming,Verbal fluency")
    save(page, "build", 0, 660)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with serve(Path(scratch) / "workspace") as server:
            follow_tutorial(browser.new_page(viewport={"width": WIDTH, "height": 1900}), server)


if __name__ == "__main__":
    main()
