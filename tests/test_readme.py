"""The README's commands, and the links of the whole manual."""

import re
import shlex

import pytest

from tests.support import ROOT, sparring

README = (ROOT / "README.md").read_text(encoding="utf-8")
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.S | re.M)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_leads_to_an_index_of_every_page():
    assert "(docs/README.md)" in README
    index = prose(DOCS / "README.md")
    names = [page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md")]
    assert [name for name in names if f"({name})" not in index] == ["README.md"]


def test_the_rows_shown_are_those_that_the_guide_plays():
    (rows,) = blocks("yaml")
    assert rows in (DOCS / "guides/by-hand.md").read_text(encoding="utf-8")


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    "block",
    # A tune keeps every core busy for a minute.
    [
        pytest.param(block, marks=pytest.mark.long if " tune " in block else pytest.mark.slow)
        for block in blocks("sh")
    ],
    ids=lambda block: block.split()[1],
)
def test_commands_do_what_is_said(tmp_path, block):
    for line in block.splitlines():
        done = sparring(*shlex.split(line)[1:], cwd=tmp_path, timeout=590)
        leaks = "fault=memory_leak" in line
        assert done.code == (1 if leaks else 0), done.output
        assert not leaks or "memory_leak" in done.stdout
