"""Choosing the game's server among other traffic."""

import pytest

from robots.files import InputError
from robots.recording.protocol.understanding import understand
from robots.recording.traffic import HttpExchange, Traffic
from tests.recording.talk import conversation, heard, lobby, over_tcp, understood


def urls(result):
    return [each.conversation.url for each in result.dialogues]


def chat_server(count):
    return over_tcp([(at % 2 == 0, {"type": "say", "text": "x" * at}) for at in range(count)], "tcp://chat:9")


def test_other_traffic_and_port_probes_are_left_out():
    dns = conversation("udp://10.0.0.1:53", [(at % 2 == 0, b"\1\2query") for at in range(500)])
    result = understood(dns, conversation("tcp://game:7000", []), chat_server(10), over_tcp(lobby()))
    assert urls(result) == ["tcp://game:7000"]
    assert result.evidence["url"] == ["The game's server is taken to be game:7000 (tcp, 1 connection)."]
    assert "chat:9 (tcp, 1 connection), 10.0.0.1:53 (udp, 1 connection)" in result.left_out[0]


def test_the_user_may_name_the_server():
    assert urls(understood(chat_server(200), over_tcp(lobby()), server="game:7000")) == ["tcp://game:7000"]
    with pytest.raises(InputError, match=r"nothing was recorded of game:1\. There is game:7000"):
        understood(over_tcp(lobby()), server="game:1")


def test_a_busier_server_that_cannot_be_read_is_a_doubt():
    packed = conversation("udp://battle:8000", [(at % 2 == 0, bytes([1, at, 0])) for at in range(200)])
    assert "`--server battle:8000`" in str(understood(packed, over_tcp(lobby())).doubts)


def test_one_game_on_two_ports_counts_as_one_but_the_legs_of_a_proxy_count_once():
    result = understood(
        over_tcp(lobby(user="ann"), "tcp://127.0.0.1:6000", opened=0),
        over_tcp(lobby(user="ann"), "tcp://game:7000", opened=0.002),
        over_tcp(lobby(user="bob"), "tcp://game:7001", opened=0.5),
        over_tcp(lobby(user="ann"), "tcp://game:7001", opened=60),
    )
    assert urls(result) == ["tcp://game:7000", "tcp://game:7001", "tcp://game:7001"]
    assert result.left_out == ["Left out 1 connection recorded twice, as around a proxy."]


def test_a_scanner_on_the_port_of_the_game_hides_nothing():
    scanner = conversation("tcp://game:7000", [(True, b"SSH-2.0-scan\r\n")])
    result = understood(scanner, over_tcp(lobby(), opened=5), over_tcp(lobby(), opened=9))
    assert [len(heard(result, at)) for at in range(3)] == [0, 28, 28]


def test_traffic_with_no_game_is_refused():
    page = HttpExchange("http://site/", "player", 0, 0, "GET", [], b"", 200, [], b"")
    with pytest.raises(InputError, match="1 HTTP request and no TCP, WebSocket or UDP"):
        understand(Traffic([], [page]))
    with pytest.raises(InputError, match="no connection carried any data"):
        understood(conversation("tcp://game:7000", []))
