import re
import shlex

import pytest

from robots.tuning.audit.columns import HEADINGS
from tests.ai.manual import blocks, page
from tests.tuning.logs import simulate, write_log


@pytest.mark.parametrize(
    "line", [line for block in blocks("guides/audit.md", "sh") for line in block.splitlines()]
)
def test_the_commands_succeed(sparring, tmp_path, line):
    write_log(tmp_path / "matches.csv", simulate(players=20, games=20))
    code, output = sparring(*shlex.split(line)[1:])
    assert code == 0, output


def test_the_headings_are_those_of_the_code():
    for column, known in HEADINGS.items():
        (others,) = re.findall(rf"^\| `{column}` \| (.+?) \|", page("reference/audit.md"), re.MULTILINE)
        assert set(re.findall(r"\w+", others)) <= set(known.split())
