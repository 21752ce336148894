"""The manual's `sh` and `python` examples run as they stand, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from tests.dashboard import ROOT
from ttt_core.cli import main

RELEASE = "e370577"
DOCS = sorted((ROOT / "docs").glob("*.md"))


def examples(text):
    """Those at the left margin. One that needs the reader's own files is indented, or marked `text`."""
    return re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run_examples(blocks):
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *words = shlex.split(line.partition(" > ")[0], comments=True)
            assert (program, main(words)) == ("ttt", 0), line


def released(name):
    shown = subprocess.run(["git", "show", f"{RELEASE}:docs/{name}"], cwd=ROOT, capture_output=True)
    return shown.stdout.decode()


@pytest.mark.skipif(not shutil.which("git"), reason="the last release's examples are read with git")
def test_every_example_runs_and_so_do_those_of_the_last_release(tmp_path, monkeypatch, subtests):
    pages = {page.stem: examples(page.read_text(encoding="utf-8")) for page in DOCS}
    listing = subprocess.run(
        ["git", "ls-tree", "--name-only", f"{RELEASE}:docs"], cwd=ROOT, capture_output=True
    )
    with subtests.test("the last release"):
        if listing.returncode:
            pytest.skip("this checkout lacks the last release's commit")
    for name in re.findall(r"(\S+)\.md", listing.stdout.decode()):
        blocks, now = examples(released(f"{name}.md")), iter(pages.get(name, ()))
        if not all(block in now for block in blocks):  # which keeps their order too
            pages[f"released-{name}"] = blocks
    monkeypatch.chdir(first := tmp_path)
    run_examples(pages.pop("commands"))  # it makes demo/ and results/, which the others use
    for page, blocks in pages.items():
        if blocks:
            for name in ("demo", "results") if page != "released-commands" else ():
                shutil.copytree(first / name, first / page / name, copy_function=os.link)
            with subtests.test(page):
                (first / page).mkdir(exist_ok=True)
                monkeypatch.chdir(first / page)
                run_examples(blocks)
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
