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
    return [
        pytest.param(block, marks=[pytest.mark.external] * ("node " in block)) for block in blocks(name, "sh")
    ]


def test_the_examples_print_what_the_page_shows():
    check_python("guides/tuning.md")


@pytest.mark.slow
@pytest.mark.parametrize("block", commands("guides/tuning.md"))
def test_the_commands_succeed(sparring, request, block):
    if "node " in block:
        request.getfixturevalue("node")
    for line in block.splitlines():
        code, output = sparring(*shlex.split(line)[1:])
        assert code == 0, output


def test_the_knob_file_is_the_example():
    (shown,) = blocks("guides/tuning.md", "yaml")
    assert shown in (ROOT / "examples" / "tuning" / "knobs.yaml").read_text(encoding="utf-8")


def test_the_findings_are_those_of_the_code():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("robots/tuning/calibrate/*.py"))
    text = page("reference/tuning.md")
    listed = re.findall(r"^\| `(\w+)` \| (?:none|unfit|warning) \|", text, re.MULTILINE)
    assert set(listed) == set(re.findall(r'Diagnosis\(\s*"(\w+)"', source))
