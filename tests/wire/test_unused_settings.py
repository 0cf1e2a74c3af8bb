"""A setting that cannot take effect is a mistake at load."""

import pytest
import yaml

from robots.files import InputError
from robots.scenario import load_scenario
from robots.wire import Codec, TlsSpec, WebSocketSpec
from tests.wire.helpers import FIELDS, header, protocol

CODECS = {"codecs": {"mine": Codec}}
NAMED = {"fields": {"name": "op"}}
LISTED = {**NAMED, "messages": {"BuyReq": 1, "BuyRsp": 2}}


@pytest.mark.parametrize(
    ("declared", "told"),
    [
        ({"header": header("seq u8"), "fields": FIELDS}, "`fields.seq` has no effect: the header's `seq`"),
        ({"header": header("id u8"), "send": NAMED}, "`send.fields.name` has no effect"),
        ({"fields": FIELDS, "receive": {"fields": {"seq": "seq"}}}, "`fields.error` has no effect"),
        ({"send": {"fields": {"seq": "seq"}}}, "only if both directions have a `seq`"),
        ({**NAMED, "send": NAMED, "receive": NAMED}, "`send` and `receive` each have their own"),
        ({"header": [{"field": "seq", "type": "u8", "default": 1}]}, "each message sets its own seq"),
        ({"messages": {"a": 1}}, "ids need an `id` field"),
        ({**NAMED, "success": 200}, "`success` has no effect"),
        ({"header": header("error u8"), "success": "ok"}, 'is never "ok"'),
        ({"body": "raw", "constants": {"v": 1}}, "`constants` has no effect"),
        ({**NAMED, "constants": {"op": 1}}, "`constants.op` has no effect"),
        ({"proto_paths": "protos"}, "need `body: protobuf`"),
        ({"send": {"envelope": "Packet"}}, "protocol.send.envelope"),
        ({**NAMED, "max_seq": 9}, "`max_seq` has no effect"),
        ({"replies": {"a": "b"}}, "received messages carry no names"),
        ({**LISTED, "replies": {"*Request": "*Rsp"}}, "fits no request"),
        ({**LISTED, "replies": {"*Req": "*Resp"}}, 'can arrive. Did you mean "BuyRsp"?'),
        ({**NAMED, "receive": {"messages": {"b": 1}}, "replies": {"a": "c"}}, '"c" is not a message'),
        ({**NAMED, "replies": {"*": "*.ok", "*Req": "*Rsp"}}, '"*" comes first'),
        ({"transforms": ["zlib", "zlib"]}, "listed only once"),
        ({"codec": "mine", **NAMED}, "`fields` has no effect: the `codec`"),
        ({"codec": "mine", "body": "msgpack"}, "`body` has no effect"),
        ({"codec": "mine", "constants": {"v": 1}}, "`constants` has no effect"),
        ({"codec": "mine", "success": 200}, "`success` has no effect"),
        ({"codec": "mine", "messages": {"a": 1}}, "ids only fill the `id` field"),
    ],
)
def test_in_the_protocol(declared, told):
    with pytest.raises(InputError) as caught:
        protocol(CODECS, **declared)
    assert told in str(caught.value)


@pytest.mark.parametrize(
    "declared",
    [
        {"fields": FIELDS, "receive": {"header": header("seq u8")}},
        {"fields": FIELDS, "send": {"fields": {"name": "cmd", "seq": "seq"}}},
        {"codec": "mine", "header": header("id u8"), "messages": {"a": 1}, "replies": {"a": "b"}},
        {**LISTED, "replies": {"*Req": "*Rsp"}},
        {**NAMED, "messages": {"enum": 1, "option": "0x2"}},
    ],
)
def test_one_use_is_enough(declared):
    assert protocol(CODECS, **declared).warnings == ()


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"tls": TlsSpec(verify=False, ca="ca.pem")}, "`tls.ca` has no effect"),
        ({"websocket": WebSocketSpec(headers={"X-A": "1", "x-a": "2"})}, "given twice"),
        (
            {"websocket": WebSocketSpec(headers={"Sec-WebSocket-Protocol": "a"}, subprotocols=("b",))},
            "`websocket.subprotocols` has no effect",
        ),
    ],
)
def test_in_the_transport(options, told):
    with pytest.raises(InputError, match=told):
        protocol(options, **NAMED)


def load(folder, target, host=None, op="call", **more):
    param = {"name": "buy"} if op == "call" else {"url": "https://game/login"}
    (folder / "rows.yaml").write_text(yaml.safe_dump([{"id": "buy", "op": op, "param": param, "next": 0}]))
    target = {"url": "tcp://game:1", **target}
    target["protocol"] = {"header": header("length u8"), **NAMED, **target.get("protocol", {})}
    robots = {"buyer": {"states": {"buy": {"path": "buy"}}}}
    scenario = {"target": target, "tables": ["rows.yaml"], "robots": robots, **more}
    (folder / "scenario.yaml").write_text(yaml.safe_dump(scenario))
    return load_scenario(folder / "scenario.yaml", host=host)


INSECURE = {"tls": {"verify": False}}
BINARY = {"websocket": {"frames": "binary"}}


@pytest.mark.parametrize(
    ("target", "told"),
    [
        (INSECURE, r"scenario.yaml:\d+: `tls` has no effect"),
        (BINARY, "`websocket` has no effect"),
        ({"protocol": {"replies": {"bye": "bought"}}}, 'no row sends "bye". Did you mean "buy"'),
    ],
)
def test_in_the_scenario(tmp_path, target, told):
    with pytest.raises(InputError, match=told):
        load(tmp_path, target)


@pytest.mark.parametrize(
    ("target", "more"),
    [
        ({**INSECURE, **BINARY}, {"connections": {"chat": {"url": "wss://game"}}}),
        ({**INSECURE, **BINARY, "url": "wss://game"}, {"host": "tcp://127.0.0.1:1"}),
        ({**INSECURE, "url": "$vars.url"}, {"vars": {"url": "tcp://game:1"}}),
        (INSECURE, {"op": "http"}),
        ({"protocol": {"replies": {"b*": "bought"}}}, {}),
    ],
)
def test_a_setting_may_serve_another_connection_row_or_run(tmp_path, target, more):
    assert "main" in load(tmp_path, target, **more).playbook.endpoints
