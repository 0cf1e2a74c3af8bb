"""A KCP conversation and a robot's layer, in simulated time."""

import random
import struct
import subprocess
import sys
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robots.wire import EncodeError, WireError
from robots.wire.kcp import MAX_BACKLOG_SEGMENTS, Conversation
from robots.wire.kcp_layer import ConversationIds, KcpLayer
from robots.wire.kcp_spec import KcpSpec
from tests.support import ROOT
from tests.wire.helpers import seeded

pytest.importorskip("kcp")

PUSH, ACK = 81, 82


def segment(data=b"", conv=7, command=PUSH, serial=0, fragment=0, una=0, at_ms=0, window=128):
    return struct.pack("<IBBHIIII", conv, command, fragment, window, at_ms, serial, una, len(data)) + data


def layer(now=0.0, conv=7, **keys):
    made, sent = KcpLayer(KcpSpec(**keys), lambda: conv), []
    made.attach(None, sent)
    made.opened(now)
    return made, sent


def run_timers(end, until):
    """The times at which it was called."""
    times = []
    while end.timer_at <= until:
        times.append(end.timer_at)
        end.timer_at = inf
        end.on_timer(times[-1])
    return times


@pytest.mark.parametrize("congestion_control", [False, True])
def test_a_write_and_an_acknowledgement_leave_at_once(congestion_control):
    robot, sent = layer(congestion_control=congestion_control, interval="1s")
    robot.send(b"jump", "jump", 0.125)
    assert sent == [segment(b"jump", at_ms=125, window=256)]
    assert robot.receive(segment(b"ok", una=1, at_ms=9), 0.126) == [b"ok"]
    assert sent[1:] == [segment(command=ACK, una=1, at_ms=9, window=256)]


def test_no_timer_runs_while_nothing_is_in_flight():
    robot, _ = layer()
    robot.receive(segment(b"hello"), 0)
    assert robot.timer_at == inf
    robot.send(b"jump", "jump", 1)
    robot.receive(segment(command=ACK, una=1, at_ms=1000), 1.001)
    assert len(run_timers(robot, 60)) == 1


@pytest.mark.parametrize("began_at", [0, 2**32 / 1000 - 1], ids=["new", "clock wraps after 49 days"])
@pytest.mark.parametrize("stream", [False, True])
def test_everything_arrives_once_and_in_order_over_a_bad_network(stream, began_at):
    chance, conv = random.Random(1), 2**32 - 5
    (robot, up), (server, down) = (layer(began_at, conv, stream=stream) for _ in range(2))
    messages = [chance.randbytes(chance.choice([1, 40, 1376, 1377, 5000])) for _ in range(150)]
    arrived, in_the_air = [], []
    for step in range(600):
        now = began_at + step * 0.01
        if step < len(messages):
            robot.send(messages[step], "", now)
        run_timers(robot, now)
        for sent, to in ((up, server), (down, robot)):
            assert all(len(datagram) <= 1400 for datagram in sent)
            for datagram in sent:
                copies = chance.choices([0, 1, 2], [15, 75, 10])[0]
                in_the_air += [(step + chance.randint(1, 4), to, datagram) for _ in range(copies)]
            sent.clear()
        for _, to, datagram in [each for each in in_the_air if each[0] == step]:
            arrived += to.receive(datagram, now)
    assert (b"".join(arrived) == b"".join(messages)) if stream else (arrived == messages)
    assert robot.timer_at == inf


def test_stream_mode_marks_no_fragments_and_has_no_largest_message():
    (plain, fragments), (stream, pieces) = layer(mtu=124), layer(mtu=124, stream=True)
    for robot in (plain, stream):
        robot.send(b"x" * 250, "", 0)
    assert [[datagram[5] for datagram in sent] for sent in (fragments, pieces)] == [[2, 1, 0], [0, 0, 0]]
    stream.send(b"x" * 12_701, "", 0)
    plain.send(b"x" * 12_700, "", 0)
    with pytest.raises(EncodeError, match="12701 bytes do not fit a KCP message, which holds 12700"):
        plain.send(b"x" * 12_701, "", 0)


def test_the_send_window_holds_the_rest_back():
    robot, sent = layer(send_window=2)
    for _ in range(5):
        robot.send(b"x", "", 0)
    assert len(sent) == 2
    robot.receive(segment(command=ACK, una=1), 0.001)
    assert len(sent) == 3


@pytest.mark.parametrize(("fast_resend", "resent"), [(2, [0]), (0, [])])
def test_two_later_acknowledgements_resend_a_segment_at_once(fast_resend, resent):
    robot, sent = layer(fast_resend=fast_resend)
    for _ in range(3):
        robot.send(b"x", "", 0)
    for serial in (1, 2):
        robot.receive(segment(command=ACK, serial=serial), 0.001)
    assert [datagram[12] for datagram in sent[3:]] == resent


def test_a_silent_server_is_a_dead_link_and_costs_few_timers():
    robot, sent = layer(dead_after="10s")
    robot.send(b"x", "", 0)
    assert len(run_timers(robot, 9.99)) < 70
    assert len(sent) > 5
    with pytest.raises(WireError, match="no KCP segment was acknowledged for 10 s"):
        run_timers(robot, 11)


def test_a_pause_of_our_own_is_no_dead_link():
    robot, _ = layer(dead_after="1s")
    robot.send(b"x", "", 0)
    robot.on_timer(60)
    assert robot.receive(segment(b"still here", una=1), 60) == [b"still here"]


def test_what_waits_to_be_sent_is_bounded():
    robot, _ = layer()
    for _ in range(3 * MAX_BACKLOG_SEGMENTS):
        robot.send(b"x", "", 0)
    assert robot._conversation.backlog == MAX_BACKLOG_SEGMENTS + 1
    with pytest.raises(WireError, match="more than 4096 KCP segments unacknowledged"):
        run_timers(robot, 0)


@pytest.mark.parametrize(
    ("datagram", "reason"),
    [
        (b"", "cut short in a header"),
        (segment(b"hello")[:-2], "cut short by 2 bytes"),
        (segment(b"hello") + segment(b"more", serial=1)[:10], "cut short in a header"),
        (segment(b"hello", conv=8), "KCP conversation 8, not ours"),
        (segment(b"hello") + segment(b"x", conv=8), "mixes two"),
        (b"\xff" * 40, "not KCP"),
        (b"\0\0\0\0\xf1\0\x1f\0" + segment(b"hello"), "FEC"),
    ],
)
def test_a_bad_datagram_is_named_and_changes_nothing(datagram, reason):
    robot, sent = layer()
    with pytest.raises(WireError, match=reason):
        robot.receive(datagram, 0)
    assert sent == []
    assert robot.receive(segment(b"real"), 0) == [b"real"]
    assert robot.receive(segment(b"real"), 0) == []


U32 = st.one_of(st.integers(0, 4), st.integers(0, 2**32 - 1))
SEGMENTS = st.builds(
    segment, st.binary(max_size=4), st.just(7), st.integers(81, 84), U32, st.sampled_from([0, 1, 2, 255]),
    U32, U32, st.sampled_from([0, 1, 65535]),
)  # fmt: skip


@seeded(60)
@given(st.lists(SEGMENTS, max_size=12))
def test_any_segments_give_no_more_than_they_hold(segments):
    conversation = Conversation(7, KcpSpec(), [], 0)
    conversation.send(b"x" * 3000, 0)
    arrived = [message for each in segments for message in conversation.receive(each, 0.01)]
    assert sum(map(len, arrived)) <= sum(len(each) - 24 for each in segments)


def test_before_kcp_starts_frames_are_plain_datagrams():
    robot, sent = layer(after_handshake=True)
    robot.send(b"hello", "", 0)
    assert (sent, robot.receive(b"id 7", 0)) == ([b"hello"], (b"id 7",))
    assert not robot.receive(segment(b"early"), 0)
    robot.begin(0)
    assert robot.receive(segment(b"early"), 0.2) == [b"early"]


def test_each_robot_and_each_reconnect_has_its_own_id():
    workers = ConversationIds(), ConversationIds()
    ids = [workers[index % 2].take(index) for _ in range(300) for index in (0, 1, 2, 3, 65_536, 999_999)]
    assert len(set(ids)) == len(ids)
    assert all(0 < each < 2**31 for each in ids)


CHURN = """
import psutil
from robots.wire.kcp import Conversation, KcpSpec
def churn(count, spec=KcpSpec()):
    for _ in range(count):
        Conversation(1, spec, [], 0).send(b"x" * 4000, 0)
    return psutil.Process().memory_info().rss
print(-churn(100) + churn(10_000))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="the library exports no way to free one")
def test_a_closed_conversation_is_freed():
    grown = subprocess.run([sys.executable, "-c", CHURN], cwd=ROOT, capture_output=True, check=True).stdout
    # Left to the library, each would keep over 4 KB.
    assert int(grown) < 1_000_000
