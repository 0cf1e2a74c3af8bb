"""The server's state over UDP, where only its datagrams and its refusals tell anything."""

import pytest

from robots.metrics.incidents import ServerHistory
from robots.metrics.server_state import ServerWatch
from robots.metrics.signs import Sign, SignKind
from tests.behaviour.rig import write_scenario
from tests.support import sparring
from tests.udp.rig import UdpServer


def watched(*signs):
    watch = ServerWatch(history := ServerHistory(), 2.0)
    watch.add(Sign(at_s, kind, count=3) for at_s, kind in signs)
    watch.advance(20, players=3, online=0)
    watch.close()
    return history.was_reached, [each.state for each in history.incidents], watch.refusing_since_s()


def test_a_port_that_refuses_from_the_start_was_never_reached():
    sent, refused = SignKind.SENT, SignKind.UNCONNECTED
    assert watched((1, sent), (1.01, refused), (5, sent), (9, refused)) == (False, [], 1.01)


def test_a_mute_port_that_took_datagrams_and_then_refuses_has_gone():
    assert watched((1, SignKind.SENT), (9, SignKind.UNCONNECTED)) == (True, ["refusing"], 9)


def test_timeouts_in_a_black_hole_let_the_run_give_up_and_are_no_contact():
    assert watched((1, SignKind.SENT), (6, SignKind.UNHEARD)) == (False, [], 6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("op", "is_closed", "told"),
    [
        ("send", True, "is closed: nothing listens there"),
        ("call", False, "Nothing has come from this server"),
    ],
)
def test_a_run_gives_up_on_a_closed_port_and_on_a_black_hole(tmp_path, op, is_closed, told):
    udp = UdpServer()  # Nothing runs its loop while the command does.
    if is_closed:
        udp.stop()
    scenario = write_scenario(
        tmp_path,
        1,
        f"[{{id: 1, op: {op}, param: [move]}}]",
        robot={"rounds": None, "interval": "50ms"},
        target=udp.target(url="tcp://127.0.0.1:1", timeout="200ms"),
        load={"users": 3, "spawn_rate": 100, "duration": "2m", "give_up_after": "500ms"},
    )
    done = sparring(
        "run", scenario, "--host", f"udp://127.0.0.1:{udp.port}", out=tmp_path / "out", timeout=60
    )
    udp.stop()
    assert done.code == 3 and "was never reached" in done.summary["reasons"][0], done.output
    assert told in done.summary["reasons"][0]
