"""`sparring record`, as a process between real sockets."""

import http.client
import os
import signal
import socket
import ssl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
import trustme
from websockets.sync.client import connect

from robots.cli import main
from robots.recording.capture.reading import read_traffic
from robots.recording.traffic import header
from tests.recording.proxy import recording, running_proxy
from tests.recording.web_game import web_game
from tests.support import SPARRING, free_port

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "play.capture"


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(20)
        yield server


@pytest.fixture
def tls(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("game.example").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return context


def url_of(server, scheme="tcp"):
    return f"{scheme}://127.0.0.1:{server.getsockname()[1]}"


def dial(proxy):
    return socket.create_connection(proxy.address, timeout=20)


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))


def stream(conversation, is_sent):
    return b"".join(chunk.data for chunk in conversation.chunks if chunk.is_sent == is_sent)


def test_many_players_at_once_each_get_an_answer_after_they_half_close(listener, out):
    with running_proxy(url_of(listener), out) as proxy, ExitStack() as sockets:
        clients = [sockets.enter_context(dial(proxy)) for _ in range(40)]
        for index, client in enumerate(clients):
            client.sendall(b"PLAYER %02d" % index)
            client.shutdown(socket.SHUT_WR)
        for _ in clients:
            with listener.accept()[0] as player:
                player.sendall(read_all(player).lower())
        assert [read_all(client) for client in clients] == [b"player %02d" % index for index in range(40)]
        finished = proxy.stop()
    assert (finished.code, finished.stderr) == (0, "")
    assert "40 connections, 360 B sent, 360 B received" in finished.stdout
    assert "sparring init my-game --from" in finished.stdout
    traffic = read_traffic([out])
    assert [(stream(each, True), stream(each, False)) for each in traffic.conversations] == [
        (b"PLAYER %02d" % index, b"player %02d" % index) for index in range(40)
    ]
    assert {(c.url, c.client, c.closed_by) for c in traffic.conversations} == {
        (url_of(listener), "127.0.0.1", "client")
    }
    assert traffic.left_out == []


@posix_only
def test_a_kill_loses_nothing_and_only_the_owner_can_read_the_capture(listener, out):
    with running_proxy(url_of(listener), out, umask=0) as proxy, dial(proxy) as client:
        assert out.stat().st_mode & 0o777 == 0o600
        with listener.accept()[0] as player:
            before = time.time()
            player.sendall(b"welcome")
            assert client.recv(99) == b"welcome"
            after = time.time()
            proxy.stop(signal.SIGKILL)
    (conversation,) = read_traffic([out]).conversations
    (chunk,) = conversation.chunks
    assert (chunk.data, chunk.is_sent, conversation.closed_by) == (b"welcome", False, None)
    assert before - 0.05 < chunk.time < after + 0.05


def test_a_server_that_does_not_read_holds_the_client_back(listener, out):
    block, sent = os.urandom(1 << 16), bytearray()
    with running_proxy(url_of(listener), out) as proxy, dial(proxy) as client, listener.accept()[0] as player:
        client.settimeout(0.3)
        with pytest.raises(TimeoutError):
            while len(sent) < 100 << 20:
                sent += block[: client.send(block)]
        client.close()
        assert read_all(player) == sent


@posix_only
def test_recording_goes_on_after_the_server_refuses_and_ends_with_ctrl_c(out):
    port = free_port()
    with running_proxy(f"tcp://127.0.0.1:{port}", out) as proxy:
        with dial(proxy) as client:
            assert read_all(client) == b""
        with socket.create_server(("127.0.0.1", port)) as late, dial(proxy) as client:
            with late.accept()[0] as player:
                player.sendall(b"back")
            assert read_all(client) == b"back"
        finished = proxy.stop(signal.SIGINT)
    assert finished.code == 0
    assert f"Could not reach tcp://127.0.0.1:{port}: it refused the connection." in finished.stderr
    traffic = read_traffic([out])
    assert [each.closed_by for each in traffic.conversations] == ["server"]
    assert traffic.left_out == ["Left out 1 connection on which the proxy could not reach the server."]


def test_a_login_and_a_websocket_share_a_connection_to_a_server_behind_tls(tls, out):
    options = "--ca", out.parent / "ca.pem", "--server-name", "game.example"
    with web_game(tls) as game, recording(f"wss://127.0.0.1:{game.server_port}/play", out, *options) as url:
        real, proxy = f"127.0.0.1:{game.server_port}", url.split("/")[2]
        assert url == f"ws://{proxy}/play"
        with closing(http.client.HTTPConnection(proxy)) as web:
            web.request("GET", "/old", headers={"Origin": "https://portal.example"})
            moved = web.getresponse()
            assert (moved.read(), moved.headers["Set-Cookie"]) == (b"", "sid=1; HttpOnly")
            web.request("POST", "/login", b'{"name": "ann"}')
            web.getresponse().read()
            with connect(f"{url}?token=7", sock=web.sock, origin=f"http://{proxy}") as player:
                for message in ("hello", b"\x00\xff", "hello"):
                    player.send(message)
                    assert player.recv() == message
    assert [(seen["Host"], seen["Origin"]) for seen in game.seen] == [
        (real, "https://portal.example"),
        (real, None),
        (real, f"https://{real}"),
    ]
    traffic = read_traffic([out])
    moved, login = traffic.http
    assert "Domain=example.com" in header(moved.response_headers, "set-cookie")
    assert (login.url, login.response_body) == (f"https://{real}/login", b'{"token": "token-of-ann"}')
    (conversation,) = traffic.conversations
    assert (conversation.url, conversation.closed_by) == (f"wss://{real}/play?token=7", "client")
    assert "permessage-deflate" in header(conversation.response_headers, "sec-websocket-extensions")
    assert [chunk.data for chunk in conversation.chunks if chunk.is_sent] == [b"hello", b"\x00\xff", b"hello"]


def test_an_unknown_certificate_is_refused(tls, out):
    with web_game(tls) as game, running_proxy(f"https://127.0.0.1:{game.server_port}", out) as proxy:
        with dial(proxy) as client:
            assert read_all(client) == b""
        finished = proxy.stop()
    assert "its certificate is not trusted" in finished.stderr and "--no-verify" in finished.stderr
    assert "The server sent nothing." in finished.stdout


def test_a_half_close_crosses_tls(listener, tls, out):
    def serve():
        with tls.wrap_socket(listener.accept()[0], server_side=True) as player:
            player.sendall(read_all(player).upper())

    with running_proxy(url_of(listener, "tls"), out, "--no-verify") as proxy, ThreadPoolExecutor() as pool:
        pool.submit(serve)
        with dial(proxy) as client:
            client.sendall(b"bye" * 200_000)
            client.shutdown(socket.SHUT_WR)
            assert read_all(client) == b"BYE" * 200_000
    (conversation,) = read_traffic([out]).conversations
    assert (conversation.url, stream(conversation, False)) == (url_of(listener, "tls"), b"BYE" * 200_000)


def test_each_udp_client_has_its_own_port_at_the_server(out):
    with ExitStack() as stack:
        server, ann, bob = (stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(3))
        server.bind(("127.0.0.1", 0))
        proxy = stack.enter_context(running_proxy(url_of(server, "kcp"), out))
        assert proxy.url.startswith("kcp://127.0.0.1:")
        sources = []
        for client, data in ((ann, b"ann"), (bob, b"b" * 9000), (ann, b"")):
            client.sendto(data, proxy.address)
            got, source = server.recvfrom(65535)
            sources.append(source)
            server.sendto(got.upper(), source)
            assert client.recv(65535) == data.upper()
        assert sources[0] == sources[2] != sources[1]
        assert proxy.stop().code == 0
        assert [(c.url, [chunk.data for chunk in c.chunks]) for c in read_traffic([out]).conversations] == [
            (url_of(server, "udp"), [b"ann", b"ANN", b"", b""]),
            (url_of(server, "udp"), [b"b" * 9000, b"B" * 9000]),
        ]


@posix_only
def test_a_full_disk_ends_the_recording_and_what_was_written_is_read(listener, out):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    quiet = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    with (
        running_proxy(url_of(listener), out, preexec_fn=limit_files, env=quiet) as proxy,
        dial(proxy) as client,
        listener.accept()[0] as player,
    ):
        client.sendall(b"fits")
        assert player.recv(9) == b"fits"
        client.sendall(bytes(1000))
        finished = proxy.wait()
    assert finished.code == 2
    assert "play.capture: cannot be written: File too large. Recording stopped." in finished.stderr
    traffic = read_traffic([out])
    assert stream(traffic.conversations[0], True) == b"fits"
    assert traffic.left_out == ["play.capture is cut short, so its last record was left out."]


def test_no_file_is_left_when_nobody_connects(listener, out):
    with running_proxy(url_of(listener), out) as proxy:
        finished = proxy.stop()
    assert (finished.code, out.exists()) == (0, False)
    assert "No client connected" in finished.stdout


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit) as caught:
        main(["record", *map(str, arguments)])
    assert caught.value.code == 2
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("127.0.0.1:9000", "give the server's scheme, host and port"),
        ("tcp://127.0.0.1", "give the server's port"),
        ("tcp://127.0.0.1:99999", "the host or port is not valid"),
        ("wws://127.0.0.1:1", "Did you mean"),
        ("ws://ann:hunter2@127.0.0.1:1", "leave out the user name and password"),
        ("tcp://127.0.0.1:1 --no-verify", "has no TLS"),
        ("tls://127.0.0.1:1 --ca missing.pem", "--ca: the file cannot be used: No such file"),
        ("tls://127.0.0.1:1 --key key.pem", "give its certificate too"),
        ("tls://127.0.0.1:1 --server-name .", "not a host name"),
        ("tcp://localhost:9000 --port 9000", "the server's own port"),
    ],
)
def test_a_mistake_leaves_no_file(capsys, out, arguments, words):
    message = refusal(capsys, *arguments.split(), "--out", out)
    assert words in message and "hunter2" not in message
    assert not out.exists()


def test_a_port_in_use_leaves_no_file(capsys, listener, out):
    assert "it is in use" in refusal(
        capsys, "tcp://127.0.0.1:1", "--port", listener.getsockname()[1], "--out", out
    )
    assert not out.exists()


def test_a_capture_is_never_overwritten(capsys, listener, out):
    out.write_bytes(b"an hour of play")
    assert "already exists" in refusal(capsys, url_of(listener), "--out", out)
    assert out.read_bytes() == b"an hour of play"


@posix_only
def test_a_terminal_shows_the_counts_on_one_line(listener, out):
    screen, terminal = os.openpty()
    command = [*SPARRING, "record", url_of(listener), "--out", out]
    with subprocess.Popen(command, stdout=terminal) as process, os.fdopen(screen, "rb") as shown:
        os.close(terminal)
        try:
            port = int(shown.readline().rpartition(b":")[2])
            shown.readline()
            with socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(b"hello")
                counts = b""
                while b"\r1 open of 1 connection, 5 B sent, 0 B received" not in counts:
                    counts += shown.read1()
            assert b"\n" not in counts
        finally:
            process.kill()
