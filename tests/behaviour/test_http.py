"""The `http` op against a real server: bodies, statuses, redirects, cookies and TLS."""

import gzip
import json

import msgspec
import pytest
import trustme

from robots.client.errors import Undecodable
from robots.client.http_bodies import read_body
from robots.files import InputError
from tests.behaviour.web import Web, resolve, response

FIELDS = {"fields": {"name": "op", "seq": "seq"}}


@pytest.fixture
def serve():
    servers = []
    yield lambda *arguments: servers.append(Web(*arguments)) or servers[-1]
    for server in servers:
        server.stop()


@pytest.fixture
def web(serve):
    return serve()


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


def rows(*params, show=None):
    """`http` rows that all run, and then one that sends `show` to the game server."""
    steps = [("http", param) for param in params] + [("call", {"name": "show", "body": {"it": show}})]
    return json.dumps(
        [
            {"id": n, "op": op, "param": param} | ({"next": n + 1, "on_error": n + 1} if op == "http" else {})
            for n, (op, param) in enumerate(steps, 1)
        ]
    )


@pytest.mark.parametrize(
    ("kind", "data", "value"),
    [
        ("application/json", b'{"a": 1}', {"a": 1}),
        ("Application/Problem+JSON; charset=UTF-8", b"\xef\xbb\xbf[1]", [1]),
        ("application/json;charset=GBK", '"勇者"'.encode("gbk"), "勇者"),
        ('application/json; charset="utf-16"', '"é"'.encode("utf-16"), "é"),
        ("application/json", b'"cut \\ud83d"', "cut \ud83d"),
        ("application/json", b"", ""),
        ("application/json;charset=utf8mb4", '"é"'.encode(), "é"),
        ("application/x-ndjson", b"1\n2\n", "1\n2\n"),
        ("application/x-msgpack", msgspec.msgpack.encode({"a": b"\xff"}), {"a": b"\xff"}),
        ("application/vnd.game+msgpack", b"\x91\x01", [1]),
        ("text/plain; charset=Shift_JIS", "勇者".encode("shift_jis"), "勇者"),
        ("text/plain; name=json", b"{", "{"),
        ("application/xml", "<é/>".encode(), "<é/>"),
        ("", b"ticket", "ticket"),
        ("application/x-protobuf;charset=UTF-8", b"\x08\xff\x01", b"\x08\xff\x01"),
        ("application/octet-stream", b"\xff\x00", b"\xff\x00"),
    ],
)
def test_a_body_is_read_as_its_type_declares(kind, data, value):
    assert read_body(data, kind) == value


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("application/json", b"{"),
        ("application/json", b"NaN"),
        ("application/json", b'"\xff"'),
        ("application/json", b"[" * 100_000),
        ("application/msgpack", b"\x92\x01"),
    ],
    ids=range(5),
)
def test_a_body_that_is_not_what_it_declares_is_undecodable(kind, data):
    with pytest.raises(Undecodable):
        read_body(data, kind)


def test_a_row_reads_the_status_headers_and_cookies_and_still_gets_the_body(play, server, web):
    lines = ["X-Session-Token: t-1", "Vary: a", "vary: b", "Set-Cookie: csrf=c-1", "Content-Encoding: gzip"]
    web.on["/in"] = response(gzip.compress(b'{"id": 7}'), 201, *lines, kind="application/json")
    show = ["$me", "$r.status", "$r.headers.x-SESSION-token", "$r.headers.Vary", "$r.cookies.csrf", "$r.body"]
    game = play(rows({"url": f"{web.url}/in", "save": "me", "response": "r"}, show=show))
    assert game.errors == {}
    assert server.received[0]["it"] == [{"id": 7}, 201, "t-1", "a, b", "c-1", {"id": 7}]


def test_on_error_sees_the_refusal_and_never_an_earlier_response(play, server, web):
    web.on["/busy"] = response(b"", 429, "Retry-After: 3")
    play(rows({"url": f"{web.url}/busy", "response": "r"}, show="$r.headers.retry-after"))
    web.on["/mute"] = b""
    mute = {"url": f"{web.url}/mute", "response": "r", "timeout": "20ms"}
    game = play(rows({"url": web.url, "response": "r"}, mute, show="$r"))
    assert game.errors == {("timeout", "GET /mute"): 1}
    assert [message["it"] for message in server.received] == ["3", None]


def test_the_response_needs_a_name_of_its_own(play):
    with pytest.raises(InputError, match="names both the body and the whole response"):
        play(rows({"url": "/", "keep": "r", "response": "r"}))


@pytest.mark.parametrize(
    ("status", "allow", "kind"),
    [(404, [404], None), (404, [], "game_error"), (200, [200], None), (200, [], "bad")],
)
def test_the_status_decides_whatever_the_body(play, web, status, allow, kind):
    web.on = {
        "/html": response(b"<html>", status, kind="application/json"),
        "/zip": response(b"plain", status, "Content-Encoding: gzip"),
        "/cut": response(b"{", status, "Connection: close", length=9),
    }
    game = play(rows(*({"url": web.url + path, "name": path, "allow": allow} for path in web.on)))
    kinds = ["decode", "decode", "disconnect"] if kind == "bad" else [kind] * 3
    assert game.errors == {(kind, path): 1 for kind, path in zip(kinds, web.on, strict=True) if kind}


def test_a_connection_is_kept_until_the_server_closes_it(play, web):
    web.on["/last"] = response(b"x" * 100_000, 200, "Connection: close")
    game = play(rows([web.url], [web.url, "HEAD"], [f"{web.url}/last"], [web.url]))
    assert (game.errors, len(web.heard), web.connections) == ({}, 4, 2)


def test_the_environment_changes_no_request(play, serve, web, authority, tmp_path, monkeypatch):
    proxy, secure = serve(), serve(authority.issue_cert("127.0.0.1"))
    (tmp_path / "netrc").write_text("default login ann password from-netrc\n")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, proxy.url)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    web.on["/old"] = response(b"", 302, "Location: /new")
    own = {"url": f"{web.url}/old", "headers": {"Authorization": "Bearer mine"}}
    game = play(rows(own, [f"{web.url}/old"], {"url": secure.url, "name": "secure"}))
    assert [heard.headers["authorization"] for heard in web.heard] == ["Bearer mine"] * 2 + [None] * 2
    assert (game.errors, proxy.connections) == ({("connect", "secure"): 1}, 0)
    assert "certificate is not trusted" in game.first_error.message


@pytest.mark.parametrize(("status", "method", "body"), [(302, "GET", b""), (307, "POST", b"a=1")])
def test_a_redirect_takes_no_credentials_to_another_host(play, serve, web, monkeypatch, status, method, body):
    resolve(monkeypatch, other=["127.0.0.1"])
    other = serve()
    web.on["/a"] = response(b"", 307, "Location: b", "Set-Cookie: step=1")
    web.on["/b"] = response(b"", status, f"Location: http://other.test:{other.port}/é")
    url = web.url.replace("//", "//ann:p%40ss@")
    assert play(rows({"url": f"{url}/a", "form": {"a": 1}, "headers": {"Cookie": "own=1"}})).errors == {}
    sent = [(heard.headers["authorization"], heard.headers["cookie"]) for heard in web.heard + other.heard]
    assert sent == [("Basic YW5uOnBAc3M=", "own=1"), ("Basic YW5uOnBAc3M=", "own=1; step=1"), (None, None)]
    assert (other.heard[0].method, other.heard[0].path, other.heard[0].body) == (method, "/%C3%A9", body)


def test_a_redirect_to_an_app_is_the_response_and_a_circle_is_a_failure(play, server, web):
    web.on["/app"] = response(b"", 302, "Location: mygame://in?code=7")
    web.on["/round"] = response(b"", 302, "Location: /round")
    game = play(
        rows([f"{web.url}/round"], {"url": f"{web.url}/app", "response": "r"}, show="$r.headers.location")
    )
    assert (game.errors, server.received[0]["it"]) == ({("connect", "GET /round"): 1}, "mygame://in?code=7")


@pytest.mark.parametrize(
    ("host", "declared", "cookie"),
    [
        ("login.game.test", {}, "own=1; wide=2"),
        ("gate.game.test", {}, "wide=2"),
        ("gate.game.test", {"cookie": "wide=mine; more=3"}, "wide=mine; more=3"),
        ("login.game.test", {"cookie": "more=3"}, "more=3; own=1; wide=2"),
        ("other.test", {}, None),
    ],
)
def test_cookies_of_the_login_go_on_the_upgrade(play, serve, web, monkeypatch, host, declared, cookie):
    resolve(monkeypatch, **{name: ["127.0.0.1"] for name in ("login.game", "gate.game", "other")})
    cookies = ["own=1; HttpOnly", "wide=2; Domain=game.test", "api=3; Path=/api", "safe=4; Secure"]
    web.on["/in"] = response(b"", 200, *(f"Set-Cookie: {each}" for each in cookies))
    gate = serve()
    target = {"url": f"ws://{host}:{gate.port}/play", "protocol": FIELDS, "websocket": {"headers": declared}}
    table = f"- {{id: in, op: http, param: ['http://login.game.test:{web.port}/in']}}\n- {{id: 1, op: next}}"
    assert play(table, users=2, target=target | {"locate": "in"}).errors == {}
    assert [heard.headers.get_all("cookie") for heard in gate.heard] == [cookie and [cookie]] * 2
    assert [heard.headers["cookie"] for heard in web.heard] == [None, None]


def test_http_and_wss_share_the_whole_tls_block_and_load_it_once(
    play, serve, authority, tmp_path, monkeypatch
):
    import robots.wire.tls

    web = serve(authority.issue_cert("game.test"), authority)
    own = authority.issue_cert("robot")
    files = {"ca": authority.cert_pem, "cert": own.cert_chain_pems[0], "key": own.private_key_pem}
    for name, pem in files.items():
        pem.write_to_path(tmp_path / name)
    made, make = [], robots.wire.tls.make_context
    monkeypatch.setattr("robots.wire.tls.make_context", lambda *it: made.append(it) or make(*it))
    tls = {name: str(tmp_path / name) for name in files} | {"server_name": "game.test"}
    target = {"url": f"wss://127.0.0.1:{web.port}", "protocol": FIELDS, "tls": tls, "locate": "in"}
    web.on["/in"] = response(b"x" * 100_000, 200, "Connection: close")
    assert play("[{id: in, op: http, param: [/in]}, {id: 1, op: next}]", users=3, target=target).errors == {}
    assert web.names_asked == ["game.test"] * 6
    assert {heard.certificate["subjectAltName"] for heard in web.heard} == {(("DNS", "robot"),)}
    # Once to check the files at load, and once for the run.
    assert len(made) == 2


def test_a_login_server_keeps_its_own_name_and_has_the_default_authorities(
    play, serve, authority, tmp_path, monkeypatch
):
    resolve(monkeypatch, login=["127.0.0.1"])
    authority.cert_pem.write_to_path(tmp_path / "system.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
    gate, login = (serve(authority.issue_cert(name)) for name in ("game.test", "login.test"))
    login.on["/"] = response({"gate": f"127.0.0.1:{gate.port}"})
    target = {"url": "wss://${me.gate}", "protocol": FIELDS, "tls": {"server_name": "game.test"}, "locate": 2}
    table = f"- {{id: 2, op: http, param: {{url: 'https://login.test:{login.port}', keep: me}}}}"
    game = play(table + "\n- {id: 1, op: next}", target=target)
    assert (game.errors, gate.names_asked, login.names_asked) == ({}, ["game.test"], ["login.test"])


@pytest.mark.filterwarnings("error::urllib3.exceptions.InsecureRequestWarning")
def test_with_verify_off_any_certificate_will_do(play, serve, authority):
    web = serve(authority.issue_cert("somebody.else"))
    game = play(rows([web.url], [web.url]), target={"tls": {"verify": False}})
    assert (game.errors, len(web.heard), web.connections) == ({}, 2, 1)


def test_the_targets_host_may_come_from_the_environment(play, serve, authority, tmp_path, monkeypatch):
    resolve(monkeypatch, staging=["127.0.0.1"])
    web = serve(authority.issue_cert("game.test"))
    web.on["/in"] = response({"key": "k-1"})
    monkeypatch.setenv("GATE", f"staging.test:{web.port}")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    tls = {"ca": str(tmp_path / "ca.pem"), "server_name": "game.test"}
    target = {"url": "wss://${env.GATE}/play?key=${me.key}", "protocol": FIELDS, "tls": tls, "locate": "in"}
    game = play("[{id: in, op: http, param: {url: /in, keep: me}}, {id: 1, op: next}]", target=target)
    assert (game.errors, [heard.path for heard in web.heard]) == ({}, ["/in", "/play?key=k-1"])


def test_what_a_login_carries_in_its_address_headers_and_cookies_stays_out_of_the_results(play, server, web):
    lines = ["X-Auth-Token: Leaked-1", "Set-Cookie: a=Leaked-2; Path=/", "Set-Cookie: b=Leaked-3"]
    web.on["/in?api_key=Leaked-4"] = response({"data": {"jwt": "Leaked-5"}}, 200, *lines)
    server.on["show"] = lambda client, request: client.reply(request, err=" ".join(map(str, request["it"])))
    login = {
        "url": f"{web.url}/in?api_key=Leaked-4",
        "form": {"user": "annabel", "pwd": "Leaked-6"},
        "headers": {"Authorization": "Bearer Leaked-7"},
    }
    game = play(rows(login, show=["annabel", *(f"Leaked-{number}" for number in range(1, 8))]))
    assert game.first_error.message == "refused with code annabel" + " ***" * 7
    assert b"Leaked" not in msgspec.msgpack.encode(game.totals)


def test_a_redirect_that_the_row_allows_is_its_response(play, server, web):
    web.on["/in"] = response(b"", 302, "Location: /home")
    game = play(rows({"url": f"{web.url}/in", "allow": [302], "response": "r"}, show="$r.headers.location"))
    assert (game.errors, len(web.heard), server.received[0]["it"]) == ({}, 1, "/home")


def test_a_header_that_http_cannot_carry_is_named(play, web):
    game = play(rows({"url": web.url, "headers": {"X-Nick": "你好"}}))
    assert 'the header "X-Nick"' in game.first_error.message


def test_half_an_emoji_goes_into_a_query_as_a_browser_sends_it(play, web):
    web.on["/me"] = response({"nick": "a\ud83d"})
    game = play(rows({"url": f"{web.url}/me", "save": "me"}, [web.url + "/find?n=${me.nick}"]))
    assert (game.errors, web.heard[1].path) == ({}, "/find?n=a%EF%BF%BD")
