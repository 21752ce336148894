"""The manual's `sh` and `python` examples run as they stand, and its links lead somewhere."""

import os
import re
import shlex
import shutil

import pytest

from tests.dashboard import ROOT
from ttt_core.cli import main

DOCS = sorted((ROOT / "docs").glob("*.md"))


def examples(page):
    """Those at the left margin. One that needs the reader's own files is indented, or marked `text`."""
    return re.findall(
        r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def run_examples(page):
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *words = shlex.split(line.partition(" > ")[0], comments=True)
            assert (program, main(words)) == ("ttt", 0), line


def test_every_example_runs(tmp_path, monkeypatch, subtests):
    monkeypatch.chdir(first := tmp_path)
    run_examples(ROOT / "docs" / "commands.md")  # it makes demo/ and results/, which the others use
    for page in DOCS:
        if page.name != "commands.md" and examples(page):
            for name in "demo", "results":
                shutil.copytree(first / name, first / page.stem / name, copy_function=os.link)
            with subtests.test(page.name):
                monkeypatch.chdir(first / page.stem)
                run_examples(page)
    for path in tmp_path.rglob("connectomes.npz"):
        path.unlink()


@pytest.mark.parametrize("page", [ROOT / "README.md", *DOCS], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
    assert page.name == "README.md" or f"docs/{page.name}" in (ROOT / "README.md").read_text(encoding="utf-8")
