"""Names that look like Markdown, HTML or formulas, on every page and in every download."""

import csv
import io
from pathlib import Path
from urllib.parse import urlencode

import openpyxl
import pytest
from playwright.sync_api import expect

from pages.widgets.links import PAGES
from tests.dashboard import serve, settle
from tests.full_study import full_study

NAMES = "![x](http://127.0.0.1:9/)", "<b>x</b>", "=1+1"
VIEWS = [(name, {}) for section in PAGES.values() for name in section if name != "home"]
VIEWS += [("checks", {"control": kind}) for kind in ("whole-brain", "errors", "grid", "reliability")]
VIEWS += [
    *(("find", {"want": want, "published": "yes"}) for want in ("specific", "weights", "battery")),
    *(("build", {"tab": tab}) for tab in ("compare", "map", "saved", "numbers")),
    ("build", {"view": "subscores"}),
    ("confirm", {"step": "confirm"}),
    ("confirm", {"step": "sheet"}),
    *(("test", {"more": more}) for more in ("brain", "tests", "networks", "numbers", "all")),
]
MARKUP = """() => [...document.querySelectorAll('img, a, b, strong, tspan[style*=bold]')]
    .filter(node => /127\\.0\\.0\\.1:9\\//.test(node.src || node.getAttribute('href') || '')
        && !node.href?.startsWith(location.origin) || node.textContent === 'x')
    .map(node => node.outerHTML)"""


def cells_of(path, name):
    """Each cell's text, with whether a spreadsheet would run it."""
    if name.endswith(".csv"):
        rows = csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig")))
        return [(cell, cell.startswith("=")) for row in rows for cell in row]
    book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()))
    cells = (cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value is not None)
    return [
        (str(cell.value), bool(cell.hyperlink) or (cell.data_type == "f" and "1+1" in cell.value))
        for cell in cells
    ]


@pytest.mark.browser
def test_every_page_and_download(workspace, page):
    analysis, downloads = full_study(" ".join(NAMES), NAMES), 0
    with serve(workspace) as server:
        for name, view in VIEWS:
            view = {"analysis": analysis.id, "study": analysis.study} | view
            page.goto(server.link(f"{name.replace('_', '-')}?{urlencode(view)}"))
            expect(page.locator("h1")).to_be_visible()
            settle(page)
            assert page.evaluate(MARKUP) == [], name
            assert not page.get_by_test_id("stAlertContentError").count(), name
            shown = page.get_by_test_id("stMain").text_content()
            shown += "".join(box.input_value() for box in page.get_by_role("combobox").all())
            assert all(text in shown for text in NAMES), name
            assert "gray[" not in shown, name
            for button in page.get_by_test_id("stDownloadButton").locator("button:visible").all():
                with page.expect_download() as caught:
                    button.click()
                if (file := caught.value.suggested_filename).endswith((".csv", ".xlsx")):
                    assert not [text for text, live in cells_of(Path(caught.value.path()), file) if live], (
                        file
                    )
                    downloads += 1
    assert downloads > 15
    assert 'File "' not in server.log.read_text()
