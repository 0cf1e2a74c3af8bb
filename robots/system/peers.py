"""Who is at the other end: this machine or not, this user or not."""

import ipaddress
from contextlib import suppress

import psutil


def is_loopback(host: str) -> bool:
    """No name but `localhost` counts: another could resolve differently when it is used."""
    try:
        return ipaddress.ip_address(_plain(host)).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_own_connection(peer_host: str, peer_port: int, our_port: int) -> bool:
    """Whether a process of this user made a TCP connection that we accepted. It looks at each: not quick."""
    if not is_loopback(peer_host):
        return False
    user, wanted = psutil.Process().username(), (_plain(peer_host), peer_port, our_port)
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.username() == user and any(
                each.laddr
                and each.raddr
                and (_plain(each.laddr.ip), each.laddr.port, each.raddr.port) == wanted
                for each in process.net_connections("tcp")
            ):
                return True
    return False


def _plain(host: str) -> str:
    """Without the brackets of a URL, or the prefix that IPv4 has on an IPv6 socket."""
    return host.strip("[]").removeprefix("::ffff:") if "." in host else host.strip("[]")
