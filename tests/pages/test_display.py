"""Saved figures, the theme and large type, in Chromium."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from pages.widgets.links import PAGES
from tests.dashboard import pick, serve, settle

pytestmark = pytest.mark.browser

# Headings, menu entries and figures' labels that leave their frame or come within 2 pixels of one another.
CROWDED = """() => {
  const wanted = "h1, h3, nav p, .infolayer text, .xtick text, .ytick text";
  const texts = [...document.querySelectorAll(wanted)].filter(
    (one) => one.textContent.trim() && one.checkVisibility({ opacityProperty: true }));
  const slanted = (one) => /rotate\\((?!0|-90)/.test(one.getAttribute("transform"));
  const boxes = texts.filter((one) => !slanted(one)).map((one) => {
    const range = new Range();
    range.selectNodeContents(one);
    const frame = one.ownerSVGElement ?? one;
    const box = (frame === one ? range : one).getBoundingClientRect();
    return [one.textContent, box, frame.getBoundingClientRect()];
  });
  const meet = (a, b) =>
    a.left < b.right + 2 && b.left < a.right + 2 && a.top < b.bottom - 6 && b.top < a.bottom - 6;
  return boxes.flatMap(([text, box, frame], place) => [
    ...(box.left < frame.left - 1 || box.right > frame.right + 1 ? [`clipped: ${text}`] : []),
    ...boxes.slice(0, place).filter(([, other]) => meet(box, other)).map(([other]) => `${other} | ${text}`),
  ]);
}"""


def visit(page, address):
    page.goto(address)
    expect(page.locator("h1")).to_be_visible()
    settle(page)


def save(page, choice):
    plot = page.locator(".js-plotly-plot").first
    plot.hover()
    plot.locator(".modebar-btn").first.click()
    with page.expect_download() as caught:
        page.get_by_role("button", name=choice).dblclick()
    return caught.value


def is_dark(page):
    return page.get_by_test_id("stApp").evaluate("app => getComputedStyle(app).colorScheme") == "dark"


def choose_theme(page, name):
    page.get_by_test_id("stMainMenuButton").click()
    page.get_by_role("menuitemradio", name=name).click()
    page.keyboard.press("Escape")


def test_the_theme_holds_everywhere_and_figures_are_saved_for_print(demo_analysis, workspace, page):
    with serve(workspace) as server:
        visit(page, server.link())
        assert not is_dark(page)
        choose_theme(page, "Dark")
        page.get_by_role("button", name="Results").click()
        page.get_by_text("Overview", exact=True).last.click()
        page.wait_for_url("**/overview*")
        visit(page, page.url)
        assert is_dark(page)

        other = page.context.new_page()
        visit(other, f"{server.url}/test?more=brain&test=Picture+naming&type=large")
        assert is_dark(other)
        saved = save(other, "Single column PNG")
        assert saved.suggested_filename.startswith("Picture-naming-")
        assert saved.suggested_filename.endswith("-simulated-89mm.png")
        with Image.open(saved.path()) as image:
            assert image.info["dpi"][0] == pytest.approx(600, abs=1)
            assert image.width / image.info["dpi"][0] * 25.4 == pytest.approx(89, abs=0.05)
            assert np.median(image.convert("L")) == 255
        svg = ElementTree.parse(save(other, "Double column SVG").path()).getroot()
        assert svg.get("width") == "183mm"
        (title,) = svg.findall("{*}text")
        assert title.text.startswith("Picture naming: ")
        points = 183 / float(svg.get("viewBox").split()[2]) / 25.4 * 72
        sizes = re.findall(r"font-size: ([\d.]+)px", ElementTree.tostring(svg, "unicode"))
        assert 6 < min(map(float, sizes)) * points < 8

        choose_theme(other, "Light")
        visit(page, page.url)
        assert not is_dark(page)


def test_large_type_fits_a_projector(demo_analysis, workspace, new_page):
    page = new_page(viewport={"width": 1280, "height": 720})
    crowded = {}
    with serve(workspace) as server:
        for name in *PAGES["Results"], "build?view=subscores", "test?more=brain&draw=networks":
            visit(page, server.link(f"{name}{'&' if '?' in name else '?'}type=large"))
            crowded[name] = page.evaluate(CROWDED)
    assert not {name: texts for name, texts in crowded.items() if texts}


def test_back_undoes_one_click(demo_analysis, workspace, page):
    def shown():
        return page.locator(".js-plotly-plot .annotation-text").first

    with serve(workspace) as server:
        visit(page, server.link())
        page.get_by_role("button", name="Results", exact=True).click()
        page.get_by_role("menuitem", name="Test", exact=True).click()
        expect(shown()).to_have_text("Picture naming")
        settle(page)
        pick(page, "Test", "Digit ordering")
        expect(shown()).to_have_text("Digit ordering")
        settle(page)
        page.go_back()
        expect(shown()).to_have_text("Picture naming")
        page.go_back()
        expect(page.locator("h1")).to_have_text("Testing the Tests")
