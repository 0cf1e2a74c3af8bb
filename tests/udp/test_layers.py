"""`@transport` plug-ins. The stop-and-wait layer is the one in the manual."""

import inspect
import re
import textwrap

import pytest

from robots import Transport, transport
from robots.files import InputError
from tests.behaviour.rig import prepare, until
from tests.support import ROOT
from tests.udp.rig import PROTOCOL, messages, successes

CALL = "[{id: 1, op: call, param: [buy]}]"
STOP_AND_WAIT = re.search(
    r"```python\n(.*?)```", (ROOT / "docs/reference/transports.md").read_text(encoding="utf-8"), re.DOTALL
)[1]


def layer(body):
    head = "from robots import Closed, Transport, WireError, transport\n@transport\nclass Mine(Transport):\n"
    return head + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") + "\n"


class LossyPeer:
    """The server's side of stop-and-wait. It loses every third datagram, and repeats each of its replies."""

    def __init__(self, udp):
        self.udp, self.count, self.frames = udp, 0, []

    def __call__(self, data, sender):
        self.count += 1
        if self.count % 3 == 1 or data[:1] != b"D":
            return
        if data[1] == len(self.frames):
            self.frames.append(data[2:])
        for each in (b"A" + data[1:2], data, data):
            self.udp.send(each, sender)


def test_stop_and_wait_delivers_every_frame_once_over_a_lossy_socket(play, udp):
    peer = udp.handle = LossyPeer(udp)
    python = STOP_AND_WAIT.replace("0.2", "0.01")
    game = play(CALL, python=python, target=udp.target(transport="stop_and_wait"), robot={"rounds": 12})
    assert (successes(game, "buy"), len(peer.frames), game.errors, game.totals.pushes) == (12, 12, {}, {})
    assert sum(each[:1] == b"D" for each in udp.received) > 12
    until(lambda: udp.received[-1] == b"Q")
    assert game.totals.traffic.sent.total == sum(map(len, udp.received))


def test_stop_and_wait_gives_up_on_a_server_that_acknowledges_nothing(play, udp):
    udp.handle = lambda data, sender: None
    python = STOP_AND_WAIT.replace("0.2", "0.002")
    game = play(CALL, python=python, target=udp.target(transport="stop_and_wait"))
    assert (game.errors, messages(game)) == (
        {("disconnect", "buy"): 1},
        ["no acknowledgement after 10 tries"],
    )


HANDSHAKE = """
    ready = False
    def opened(self, now):
        self.send_datagram(b"hello %d" % self.robot.index)
    def receive(self, datagram, now):
        if datagram == b"full":
            raise Closed(reason="full")
        was_ready, self.ready = self.ready, True
        return datagram if was_ready else None
"""


def test_a_handshake_comes_first_and_is_the_timed_connect(play, udp):
    game = play(CALL, python=layer(HANDSHAKE), target=udp.target(transport="mine"))
    assert (udp.received[0], len(udp.received), game.errors) == (b"hello 0", 2, {})
    assert game.totals.connects.count == game.totals.connections() == 1


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (None, "the server did not answer the handshake within 0.1 s"),
        (b"full", "closed the connection: full"),
    ],
)
def test_a_handshake_that_fails_is_a_failed_connect(play, udp, answer, told):
    udp.handle = lambda data, sender: answer and udp.send(answer, sender)
    game = play(
        CALL, python=layer(HANDSHAKE), target=udp.target(transport="mine", timeout="100ms", reconnect=0)
    )
    assert game.errors == {("connect", "connect"): 1} and told in game.first_error.message


def test_an_op_reaches_the_layer_and_the_layer_knows_each_name(play, udp):
    python = layer("""
        def send(self, frame, name, now):
            self.send_datagram(name.encode())
        def receive(self, datagram, now):
            pass
    """)
    python += '@op\ndef poke(robot):\n    robot.transport().send_datagram(b"poke")\n    robot.think(0.01)\n'
    rows = "[{id: 1, op: send, param: [move], next: 2}, {id: 2, op: poke}]"
    game = play(rows, python=python, target=udp.target(transport="mine"))
    assert (udp.received, game.errors) == ([b"move", b"poke"], {})


@pytest.mark.parametrize(
    ("body", "kind", "told"),
    [
        ("def opened(self, now):\n    1 / 0", "script", "(ops.py:6)"),
        ("def opened(self, now):\n    self.set_timer(0.01)", "script", "write `now + 0.01` (ops.py:6)"),
        ("def send(self, frame, name, now):\n    self.send_datagram(7)", "script", "(ops.py:6)"),
        ("def send(self, frame, name, now):\n    self.send_datagram(bytes(70000))", "script", "do not fit"),
        (
            "def receive(self, datagram, now):\n    yield datagram\n    1 / 0",
            "decode",
            "Mine.receive, line 7",
        ),
        ("def receive(self, datagram, now):\n    return [datagram, 'a']", "decode", "as bytes, not as str"),
        ("def closing(self, now):\n    self.send_datagram(None)", "script", "Mine.closing, line 6"),
        (
            "def send(self, frame, name, now):\n    self.set_timer(now)\ndef on_timer(self, now):\n    1 / 0",
            "script",
            "ZeroDivisionError in Mine.on_timer, line 8",
        ),
    ],
)
def test_a_fault_in_a_layer_is_counted_once_with_its_line(play, udp, body, kind, told):
    game = play(CALL, python=layer(body), target=udp.target(transport="mine", reconnect=0))
    assert (list(game.errors.values()), game.first_error.kind) == ([1], kind)
    assert told in game.first_error.message


@pytest.mark.parametrize(
    ("body", "settings", "told"),
    [
        ("def send(self, frame): pass", {}, "must take (self, frame, name, now)"),
        ("def send(self, frame, name, now): yield frame", {}, "would never run"),
        ("pass", {"url": "ws://game"}, "works only over udp://"),
        ("pass", {"transport": "mien"}, 'Did you mean "mine"?'),
    ],
)
def test_misuse_is_a_mistake_at_load(tmp_path, body, settings, told):
    target = {"url": "udp://game:1", "protocol": PROTOCOL, "transport": "mine", **settings}
    with pytest.raises(InputError) as raised:
        prepare(tmp_path, 1, CALL, python=layer(body), target=target)
    assert told in str(raised.value)


def test_the_decorator_wants_a_transport():
    with pytest.raises(TypeError, match=r"subclass of robots\.Transport"):
        transport(dict)


def test_the_manual_lists_every_member_with_its_parameters():
    text = (ROOT / "docs/reference/plugins.md").read_text(encoding="utf-8")
    table = text[text.index("| Member of `Transport` |") :].split("\n\n")[0]
    members = {name: each for name, each in vars(Transport).items() if not name.startswith("_")}
    assert set(re.findall(r"^\| `(.+?)` \|", table, re.MULTILINE)) == {
        f"{name}({', '.join(list(inspect.signature(each).parameters)[1:])})" if callable(each) else name
        for name, each in members.items()
        if name not in ("attach", "detach", "timer_at")
    }
