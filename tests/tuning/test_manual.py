import re
import shlex

import pytest

from tests.ai.manual import blocks, check_python, page
from tests.support import ROOT


@pytest.fixture(autouse=True)
def checkout(sparring, tmp_path):
    for folder in ("examples", "docs"):
        (tmp_path / folder).symlink_to(ROOT / folder)


def commands(name):
    lines = [line for block in blocks(name, "sh") for line in block.splitlines()]
    return [pytest.param(line, marks=[pytest.mark.external] * ("node " in line)) for line in lines]


def test_the_examples_print_what_the_page_shows():
    check_python("guides/tuning.md")


@pytest.mark.slow
@pytest.mark.parametrize("line", commands("guides/tuning.md"))
def test_the_commands_succeed(sparring, request, line):
    if "node " in line:
        request.getfixturevalue("node")
    code, output = sparring(*shlex.split(line)[1:])
    assert code == 0, output


def test_the_findings_are_those_of_the_code():
    source = (ROOT / "robots" / "tuning" / "calibrate" / "diagnosis.py").read_text(encoding="utf-8")
    text = page("reference/tuning.md")
    listed = re.findall(r"^\| `(\w+)` \| (?:none|unfit|warning) \|", text, re.MULTILINE)
    assert set(listed) == set(re.findall(r'Diagnosis\(\s*"(\w+)"', source))
