import pytest

from tests.behaviour.conftest import play, server, start
from tests.udp.rig import UdpServer

__all__ = ["play", "server", "start"]


@pytest.fixture
def udp():
    udp = UdpServer()
    yield udp
    udp.stop()
