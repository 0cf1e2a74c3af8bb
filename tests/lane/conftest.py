from functools import partial

import pytest

from tests.lane.harness import Yard


@pytest.fixture
def yard(tmp_path):
    return partial(Yard, tmp_path)
