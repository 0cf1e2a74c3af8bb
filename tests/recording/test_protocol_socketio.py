"""Socket.IO sessions, as its protocol's description spells them and as the real client sends them."""

import pytest

from robots.files import InputError
from robots.recording.protocol.understanding import understand
from robots.recording.traffic import Conversation, HttpExchange, Traffic

OPEN = '0{"sid":"S1","upgrades":["websocket"],"pingInterval":25000,"pingTimeout":20000}'


def socket(*packets, query="EIO=4&transport=websocket", path="/socket.io/", start=0.0):
    """A packet is text that begins with ">" from the client or "<" from the server, or such bytes."""
    conversation = Conversation(f"ws://game:3000{path}?{query}", "player", start)
    for at, packet in enumerate(packets):
        data = packet.encode() if isinstance(packet, str) else packet
        conversation.chunks.append(start + at / 10, data[:1] == b">", data[1:], isinstance(packet, str))
    return conversation


def polls(*payloads, query="room=7&EIO=4&transport=polling&t=x1"):
    exchanges = []
    for at, payload in enumerate(("<" + OPEN, *payloads)):
        url = f"http://game:3000/socket.io/?{query}" + "&sid=S1" * bool(at)
        data, is_sent = payload[1:].encode(), payload[0] == ">"
        method, request, response = ("POST", data, b"ok") if is_sent else ("GET", b"", data)
        # A GET waits from long before its answer.
        begun = at if is_sent else at / 100
        exchanges.append(HttpExchange(url, "player", begun, at + 0.5, method, [], request, 200, [], response))
    return exchanges


def session(*packets, **options):
    return socket("<" + OPEN, ">40", '<40{"sid":"a"}', *packets, **options)


def told(dialogue):
    return [(">" if each.is_sent else "<", each.name, each.body, each.seq) for each in dialogue.read()]


def test_polling_and_the_upgraded_socket_are_one_dialogue():
    login = HttpExchange("http://game:3000/login", "player", 0, 0, "POST", [], b"", 200, [], b"{}")
    early = polls(
        '>40/lobby,{"token":"t"}', '<40/lobby,{"sid":"a"}\x1e42/lobby,["hi"]', '>42/lobby,0["buy",3]'
    )
    query = "room=7&EIO=4&transport=websocket&sid=S1"
    late = socket(">2probe", "<3probe", ">5", '<43/lobby,0[{"cost":30}]', "<2", ">3", query=query, start=9)
    understood = understand(Traffic([late], [login, *early]))
    (dialogue,) = understood.dialogues
    assert (dialogue.conversation.url, dialogue.auth) == ("ws://game:3000/lobby?room=7", {"token": "t"})
    assert told(dialogue) == [("<", "hi", {}, 0), (">", "buy", 3, 1), ("<", "buy", {"cost": 30}, 1)]
    assert (understood.http, understood.settings["socketio"]) == ([login], True)


def test_a_session_that_never_upgrades_has_its_attachments_in_base64():
    upload = '>451-["upload",{"_placeholder":true,"num":0}]\x1ebAQID'
    (dialogue,) = understand(Traffic([], polls(">40", '<40{"sid":"a"}', upload, ">41\x1e1"))).dialogues
    assert told(dialogue) == [(">", "upload", b"\1\2\3", 0)]
    assert (dialogue.conversation.url, dialogue.conversation.closed_by) == ("ws://game:3000?room=7", "client")


def test_namespaces_number_their_acknowledgements_apart():
    packets = [">40/chat,", '>420["a"]', '>42/chat,0["b",1,2]', '<43/chat,0["B"]', '<430["A"]']
    understood = understand(Traffic([session(*packets, path="/live/")]))
    assert understood.settings["socketio"] == {"path": "/live/", "namespaces": ["/", "/chat"]}
    assert told(understood.dialogues[0]) == [
        (">", "a", None, 1),
        (">", "/chat:b", {"args": [1, 2]}, 2),
        ("<", "/chat:b", "B", 2),
        ("<", "a", "A", 1),
    ]


def test_answers_to_the_server_are_settings_unless_they_vary():
    def player(number, card):
        return session(
            *(f'<420["ready",{{"round":{number}}}]', f'>430[{{"round":{number},"ok":true}}]'),
            *('<421["alive"]', ">431[]", '<422["choose"]', f'>432["{card}"]'),
            start=number * 10,
        )

    understood = understand(Traffic([player(1, "rock"), player(2, "paper")]))
    assert understood.settings["socketio"] == {
        "acks": {"ready": {"round": "$message.round", "ok": True}},
        "manual_acks": ["choose"],
    }
    assert [each for each in told(understood.dialogues[1]) if each[0] == ">"] == [
        (">", "ack:choose", "paper", 0)
    ]


@pytest.mark.parametrize(
    ("good", "bad", "protocol", "error"),
    [
        ('null,{"n":1}', '"poor"', {"fields": {"error": 0}}, "poor"),
        ('{"n":1}', '{"error":"poor"}', {"fields": {"error": "error"}}, "poor"),
        ('{"status":"ok","n":1}', '{"status":"no"}', {"fields": {"error": "status"}, "success": "ok"}, "no"),
    ],
)
def test_a_refusal_shows_where_the_error_is(good, bad, protocol, error):
    packets = ['>420["buy"]', f"<430[{good}]", '>421["sell"]', f"<431[{good}]", '>422["buy"]', f"<432[{bad}]"]
    understood = understand(Traffic([session(*packets)]))
    assert (understood.settings["protocol"], understood.doubts) == (protocol, [])
    assert [each.error for each in understood.dialogues[0].read() if not each.is_sent] == [None, None, error]


def test_version_2_is_refused_by_name():
    with pytest.raises(InputError, match=r"Socket\.IO 2 or older"):
        understand(Traffic([socket("<" + OPEN, "<40", '>42["a"]', query="EIO=3&transport=websocket")]))


def test_another_parser_is_refused():
    with pytest.raises(InputError, match="no other parser"):
        understand(Traffic([socket("<" + OPEN, b">\x82\xa4type\x00\xa3nsp\xa1/")]))
