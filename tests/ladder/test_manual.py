import dataclasses
import re
import shlex
import subprocess

import pytest

from robots.ladder import Ladder
from tests.ai.manual import blocks, check_python, page
from tests.support import ROOT
from tests.tuning.conftest import node  # noqa: F401 (a fixture)


def test_the_examples_print_what_the_page_shows():
    check_python("guides/ladder.md")


@pytest.mark.external
def test_the_javascript_port_agrees_with_the_vectors(node):  # noqa: F811
    (line,) = blocks("guides/ladder.md", "sh")
    steps = page("ladder-vectors.json").count('"event"')
    assert subprocess.check_output(shlex.split(line), text=True, cwd=ROOT) == f"{steps} steps agree\n"


def test_the_ladders_settings_are_listed_with_their_defaults():
    listed = dict(re.findall(r"^\| `(\w+)` \| `(.+?)` \|", page("reference/ladder.md"), re.MULTILINE))
    defaults = {field.name: repr(getattr(Ladder(), field.name)) for field in dataclasses.fields(Ladder)}
    assert listed | {"content_hash": "None"} == defaults
