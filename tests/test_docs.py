"""The manual's examples run as they stand, its reference is current, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
from dataclasses import replace

import pytest

import ttt_core
from docs.make_reference import PAGES, PART, generated_parts, regenerated
from tests.dashboard import ROOT
from ttt_core.cli import main
from ttt_core.composites.splits import split_settings
from ttt_core.demo import FIRST, SECOND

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


def released_pages():
    """The last release's pages by name, or no pages where this checkout lacks its commit."""

    def git(*words):
        return subprocess.run(["git", *words], cwd=ROOT, capture_output=True).stdout.decode()

    names = git("ls-tree", "--name-only", f"{RELEASE}:docs").split() if shutil.which("git") else []
    return {name: git("show", f"{RELEASE}:docs/{name}") for name in names if name.endswith(".md")}


@pytest.fixture
def small_demo(monkeypatch):
    """`ttt demo` writes the same tests and files for fewer people and runs, and splits take one repeat."""
    first = replace(FIRST, participants=FIRST.participants[:80], runs=FIRST.runs[:3])
    second = replace(SECOND, participants=SECOND.participants[:60])
    monkeypatch.setattr("ttt_core.demo.study._PREFIXES", {"": first, "second_": second})
    monkeypatch.setattr(
        "ttt_core.composites.split_store.split_settings",
        lambda result, repeats, scaling: split_settings(result, repeats or 1, scaling),
    )


def test_every_example_runs_and_so_do_those_of_the_last_release(small_demo, tmp_path, monkeypatch, subtests):
    """All pages share one folder, so that the analysis, its verdicts and its splits are computed once."""
    pages = {page.name: examples(page.read_text(encoding="utf-8")) for page in DOCS}
    released = {f"released {name}": examples(text) for name, text in released_pages().items()}
    with subtests.test("the last release"):
        if not released:
            pytest.skip("this checkout lacks the last release's commit")
    monkeypatch.chdir(tmp_path)
    run_examples([first := pages["commands.md"][0]])  # it makes demo/ and results/
    for page, blocks in (pages | released).items():
        for path in [*tmp_path.glob("*.xlsx"), *tmp_path.glob("results/derived/saved-*.json")]:
            path.unlink()  # a command never replaces a sheet or a saved composite
        with subtests.test(page):
            run_examples(block for block in blocks if block != first)


def test_the_reference_is_what_the_code_says():
    parts, texts = generated_parts(), [page.read_text(encoding="utf-8") for page in PAGES]
    assert [name for text in texts for name in PART.findall(text)] == list(parts), "a part lacks its place"
    for text in texts:
        assert text == regenerated(text, parts), "run: python -m docs.make_reference"


def test_examples_use_only_the_public_names():
    code = "".join(code for page in DOCS for _, code in examples(page.read_text(encoding="utf-8")))
    assert "from ttt_core" not in code
    assert set(re.findall(r"ttt_core\.(\w+)", code)) <= set(ttt_core.__all__)


def test_the_source_points_to_pages_that_exist():
    for path in (
        path for name in ("ttt_core", "pages", "benchmarks") for path in (ROOT / name).rglob("*.py")
    ):
        for target, anchor in re.findall(r"(docs/[\w-]+\.md)#?([\w-]*)", path.read_text(encoding="utf-8")):
            assert leads_somewhere(ROOT / target, anchor), path


def leads_somewhere(path, anchor):
    if not (path.exists() and anchor):
        return path.exists()
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text(encoding="utf-8"))
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    assert not [link for link in links if not leads_somewhere(page.parent / (link[0] or page.name), link[1])]
    assert page.parent == ROOT or f"docs/{page.name}" in (ROOT / "README.md").read_text(encoding="utf-8")
