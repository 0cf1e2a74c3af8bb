import platform
import re
import socket
import sys
from pathlib import Path

import pytest

from robots.system.limits import raise_descriptor_limit
from robots.system.sockets import reset_on_close, spread_local_ports

KERNEL = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))


@pytest.mark.skipif(sys.platform != "linux" or KERNEL < (6, 8), reason="needs Linux 6.8")
@pytest.mark.parametrize(("descriptor", "parities"), [(0, 1), (2000, 2)], ids=["few", "crowd"])
def test_only_a_crowd_takes_both_odd_and_even_ports(descriptor, parities):
    import fcntl

    raise_descriptor_limit()
    low, high = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    ports = []
    with socket.create_server(("127.0.0.1", 0)) as server:
        for _ in range(40):
            with (
                socket.socket() as first,
                socket.socket(fileno=fcntl.fcntl(first, fcntl.F_DUPFD, descriptor)) as client,
            ):
                reset_on_close(client)
                spread_local_ports(client)
                client.connect(server.getsockname())
                ports.append(client.getsockname()[1])
    assert len({port % 2 for port in ports}) == parities
    assert low <= min(ports) <= max(ports) <= high
