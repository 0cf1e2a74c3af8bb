"""Real clients and servers, recorded through the proxy."""

import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

from robots.recording.capture.reading import read_traffic
from robots.recording.protocol.understanding import understand
from tests.recording.proxy import recording
from tests.recording.talk import as_json, with_length
from tests.support import free_port, wait_until
from tests.wire.servers import installed_example

CLIENT = """
const { io } = require('socket.io-client');
const [url, name, upgrade] = process.argv.slice(1);
const options = { auth: { name }, query: { build: 7 }, upgrade: upgrade === 'upgrade' };
const game = io(url, options), chat = game.io.socket('/chat', options);
const next = (from, event) => new Promise((done) => from.once(event, done));
game.on('ready', ({ round }, answer) => answer({ round }));
game.on('choose', ({ cards }, answer) => answer(cards[name.length % 3]));
(async () => {
  const upgraded = options.upgrade && next(game.io.engine, 'upgrade');
  await next(game, 'welcome');
  await game.emitWithAck('buy', 'sword', 1);
  await upgraded;
  await game.emitWithAck('buy', 'sword', 9);
  await game.emitWithAck('avatar');
  await game.emitWithAck('upload', Buffer.from([1, 2, 3]));
  chat.emit('say', 'hi');
  await next(chat, 'said');
  game.emit('duel');
  await next(game, 'played');
  game.close();
  chat.close();
})();
"""


@contextmanager
def listening(command, port, **options):
    def is_up():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        return False

    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options) as process:
        try:
            wait_until(is_up)
            yield
        finally:
            process.kill()


@pytest.mark.external
def test_the_real_socketio_client_with_and_without_its_upgrade(tmp_path):
    folder, node, port = installed_example("socketio"), shutil.which("node"), free_port()
    with (
        listening([node, "server.mjs", port], port, cwd=folder),
        recording(f"ws://127.0.0.1:{port}", tmp_path / "play") as url,
    ):
        for arguments in (("ann", "upgrade"), ("beth", "poll")):
            subprocess.run([node, "-e", CLIENT, url, *arguments], cwd=folder, check=True, timeout=60)
    result = understand(read_traffic([tmp_path / "play"]))
    assert result.settings["socketio"] == {
        "namespaces": ["/", "/chat"],
        "acks": {"ready": {"round": "$message.round"}},
        "manual_acks": ["choose"],
    }
    assert (result.settings["protocol"], result.http) == ({"fields": {"error": "error"}}, [])
    for dialogue, name, card in zip(result.dialogues, ("ann", "beth"), ("rock", "paper"), strict=True):
        assert (dialogue.conversation.url, dialogue.auth) == (
            f"ws://127.0.0.1:{port}?build=7",
            {"name": name},
        )
        assert [(each.name, each.body) for each in dialogue.read() if each.is_sent] == [
            ("buy", {"args": ["sword", 1]}),
            ("buy", {"args": ["sword", 9]}),
            ("avatar", None),
            ("upload", b"\1\2\3"),
            ("/chat:say", "hi"),
            ("duel", None),
            ("ack:choose", card),
        ]
        replies = [each for each in dialogue.read() if each.seq and not each.is_sent]
        assert [each.error for each in replies] == [None, "too_many", None, None]
        assert replies[2].body == {"png": b"\x89PNG"}
    assert result.left_out == []


def test_the_error_key_guessed_from_a_healthy_session_is_that_of_the_embedded_server(tmp_path):
    def call(link, **request):
        link.sendall(with_length(as_json(request)))
        while b'"seq"' not in (reply := link.recv(int.from_bytes(link.recv(4)), socket.MSG_WAITALL)):
            pass
        return reply

    port = free_port()
    server = [
        sys.executable,
        "-m",
        "server_stub",
        "serve",
        "--port",
        port,
        "--data",
        tmp_path,
        "--workers",
        0,
    ]
    with (
        listening(server, port),
        recording(f"tcp://127.0.0.1:{port}", tmp_path / "play") as url,
        socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as link,
    ):
        replies = [call(link, op="login", seq=1, account="ann")]
        replies += [call(link, op=("ping", "bag.list")[seq % 2], seq=seq) for seq in range(2, 8)]
        with socket.create_connection(("127.0.0.1", port)) as unrecorded:
            assert b'"err"' in call(unrecorded, op="bag.list", seq=1)
    assert not any(b'"err"' in reply for reply in replies)
    result = understand(read_traffic([tmp_path / "play"]))
    assert result.settings["protocol"]["fields"] == {"name": "op", "seq": "seq", "error": "err"}
    assert "`error: err` is only a guess" in str(result.doubts)
