from textwrap import dedent

import pytest

from server_stub.rules.content import Vocabulary, load_rules
from tests.rules.harness import DUMMY, Yard, write_content


@pytest.fixture
def yard(tmp_path):
    def build(units="", **files):
        folder = write_content(tmp_path, units=dedent(units) + "\n" + DUMMY, **files)
        return Yard(load_rules(folder, Vocabulary()), seed=7)

    return build
