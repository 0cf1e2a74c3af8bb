import dataclasses
import re
import shlex
import subprocess

import pytest

from robots.ladder import Ladder
from robots.tuning.audit.matchlog import HEADINGS
from tests.ai.manual import blocks, check_python, page
from tests.support import ROOT
from tests.tuning.logs import simulate, write_log


@pytest.fixture(autouse=True)
def checkout(sparring, tmp_path):
    for folder in ("examples", "docs"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    write_log(tmp_path / "matches.csv", simulate(players=20, games=20))


def commands(name):
    lines = [line for block in blocks(name, "sh") for line in block.splitlines()]
    return [pytest.param(line, marks=[pytest.mark.external] * ("node " in line)) for line in lines]


@pytest.mark.parametrize("name", ["guides/ladder.md", "guides/tuning.md"])
def test_the_examples_print_what_the_page_shows(name):
    check_python(name)


@pytest.mark.slow
@pytest.mark.parametrize("line", commands("guides/tuning.md") + commands("guides/audit.md"))
def test_the_commands_succeed(sparring, request, line):
    if "node " in line:
        request.getfixturevalue("node")
    code, output = sparring(*shlex.split(line)[1:])
    assert code == 0, output


@pytest.mark.parametrize("line", commands("guides/ladder.md"))
def test_the_javascript_port_agrees_with_the_vectors(node, line):
    steps = page("ladder-vectors.json").count('"event"')
    assert subprocess.check_output(shlex.split(line), text=True) == f"{steps} steps agree\n"


def test_the_ladders_settings_are_listed_with_their_defaults():
    listed = dict(re.findall(r"^\| `(\w+)` \| `(.+?)` \|", page("reference/ladder.md"), re.MULTILINE))
    from_table = ("multipliers", "content_hash")
    assert listed == {f.name: repr(f.default) for f in dataclasses.fields(Ladder) if f.name not in from_table}


def test_the_findings_and_headings_are_those_of_the_code():
    source = (ROOT / "robots" / "tuning" / "calibrate" / "diagnosis.py").read_text(encoding="utf-8")
    text = page("reference/tuning.md") + page("reference/audit.md")
    listed = re.findall(r"^\| `(\w+)` \| (?:none|unfit|warning) \|", text, re.MULTILINE)
    assert set(listed) == set(re.findall(r'Diagnosis\(\s*"(\w+)"', source))
    for column, known in HEADINGS.items():
        (others,) = re.findall(rf"^\| `{column}` \| (.+?) \|", text, re.MULTILINE)
        assert set(re.findall(r"\w+", others)) <= set(known.split())
