import sys

import pytest

from tests.cluster.support import home
from tests.runs.helpers import finish, write_scenario
from tests.support import ROOT, SPARRING, free_port

__all__ = ["home"]

pytestmark = pytest.mark.slow


def test_one_users_master_and_worker_need_no_set_up(tmp_path, game, out, start):
    scenario, port = write_scenario(tmp_path, game, robot={"rounds": 1}), free_port()
    worker = start(*SPARRING, "run", "--worker", "--master-port", port)
    master = start(*SPARRING, "run", scenario, "-u", 1, "--master", "--master-bind-port", port, "--out", out)
    done = finish(master, out)
    assert (done.code, finish(worker, None).code) == (0, 0), done.output
    assert "Refused" not in done.stderr


def test_master_and_worker_meet_again_after_locust_resets_their_sockets(start):
    done = finish(start(sys.executable, "-m", "tests.platform.reset_connections", cwd=ROOT), None)
    assert (done.code, done.stdout.split()) == (0, ["joined", "worker", "master"]), done.output
