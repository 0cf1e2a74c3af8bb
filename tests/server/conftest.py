import pytest

from tests.server.harness import running_server


@pytest.fixture(scope="package")
def shared_server():
    with running_server(
        "--gm", "--time-scale", 100, "--reconnect-grace", "1m", "--match-wait", "1m"
    ) as server:
        yield server


@pytest.fixture
def server(shared_server):
    """Patient with dropped and queueing players, so that a busy machine changes no outcome."""
    yield shared_server
    shared_server.disconnect_all()
