"""A healthy recording shows no error code. Refusals under load must fail the run all the same."""

import json
import socketserver
import threading

import pytest

from tests.recording.pcaps import write_pcap
from tests.recording.talk import over_tcp
from tests.support import sparring

REPLIES = {"login": {"level": 3}, "bag": {"items": ["wood"]}, "poke": {}}


def play(player):
    for seq, name in enumerate(["login", *["bag", "poke", "poke", "bag"] * 5], 1):
        yield True, {"op": name, "seq": seq, **({"user": f"p{player}"} if name == "login" else {})}
        yield False, {"op": name, "seq": seq, **REPLIES[name]}


class Game(socketserver.StreamRequestHandler):
    def handle(self):
        while size := self.rfile.read(4):
            request = json.loads(self.rfile.read(int.from_bytes(size)))
            reply = {"why": 17} if request["op"] == self.server.refused else REPLIES[request["op"]]
            body = json.dumps({"op": request["op"], "seq": request["seq"], **reply}).encode()
            self.wfile.write(len(body).to_bytes(4) + body)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unseen")
    pcap = write_pcap(folder / "play.pcap", [over_tcp(play(at), opened=at * 9) for at in range(4)])
    assert "only a guess" in sparring("init", folder / "game", "--from", pcap).stdout
    return folder / "game"


@pytest.mark.slow
@pytest.mark.parametrize("refused", [None, "bag", "poke"])
def test_a_refusal_with_an_unknown_key_is_a_failure(project, tmp_path, refused):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Game) as server:
        server.refused, server.daemon_threads = refused, True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{server.server_address[1]}"
        done = sparring("run", project, "--host", host, "-u", 4, "-t", 1, out=tmp_path / "run")
        server.shutdown()
    assert {error["name"] for error in done.summary["errors"]} == (
        {f"{refused} succeeds"} if refused else set()
    )
    assert (done.code == 1) == bool(refused)
