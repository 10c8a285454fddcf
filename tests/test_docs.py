"""Runs the examples of each page, in order, in an empty folder, and follows its links."""

import re
import shlex
from pathlib import Path

import matplotlib
import pytest
from typer.testing import CliRunner

from annealnet.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


def name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def pages_to_run():
    """Today's pages, and the released ones whose examples are no longer among them."""
    current = {block for page in PAGES for block in blocks(page)}
    released = sorted((ROOT / "tests" / "released" / "examples").glob("*.md"))
    return [*filter(blocks, PAGES), *(page for page in released if not current.issuperset(blocks(page)))]


@pytest.mark.parametrize("page", pages_to_run(), ids=name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    namespace = {"__name__": "example"}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for command in re.findall(r"(?:^|&& )annealnet (.*)", code.replace("\\\n", " "), re.MULTILINE):
            result = CliRunner().invoke(app, shlex.split(command, comments=True), catch_exceptions=False)
            assert result.exit_code == 0, f"annealnet {command}\n{result.output}"


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """GitHub's names for the headings: in lower case, without punctuation, and with hyphens for spaces."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor, if any, of each link within the project."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [(path, anchor) for path, anchor in links(page) if anchor and anchor not in anchors(path)] == []


def test_links_reach_every_page_from_an_index():
    indexes = [ROOT / "README.md", ROOT / "docs" / "benchmarks.md"]
    listed = {path for index in indexes for path, _ in links(index)}
    assert [name(page) for page in PAGES if page not in indexes and page.resolve() not in listed] == []
