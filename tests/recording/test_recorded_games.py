"""Real clients are recorded on real servers, and 200 robots then play the unedited project."""

import json
import re
import shlex
import shutil
import socket
import subprocess
from contextlib import suppress

import pytest

from robots.recording.capture.reading import read_traffic
from tests.recording.pcaps import write_pcap
from tests.recording.proxy import recording
from tests.server.harness import running_server
from tests.support import ROOT, free_port, sparring, wait_until
from tests.wire.servers import installed_example

GUIDE = (ROOT / "docs/guides/your-server.md").read_text(encoding="utf-8")


def init(project, *arguments):
    written = sparring("init", project, *arguments)
    assert written.code == 0, written.output
    checked = sparring("check", project)
    assert (checked.code, checked.stderr) == (0, ""), checked.output
    return project


def counts(summary):
    return {name: each["count"] for name, each in (summary["requests"] | summary["sends"]).items()}


def assert_plays_alike(project, url, recorded):
    """The verdict is left aside, since other tests share the cores."""
    summary = sparring(
        "run", project, "--host", url, "-u", 200, "-r", 200, "-t", 5, out=project / "run"
    ).summary
    assert summary["total"]["failures"] < 0.01 * summary["total"]["count"]
    played = counts(summary)
    for name, count in recorded.items():
        share = played.get(name, 0) / sum(played.values())
        assert share == pytest.approx(count / sum(recorded.values()), abs=0.05), name


@pytest.mark.slow
def test_ten_players_of_the_lobby_from_a_capture_and_from_a_pcap(tmp_path):
    capture = tmp_path / "lobby.capture"
    townsfolk = ("--set", "robots.duelist.weight=0", "--set", "robots.commander.weight=0")
    with running_server("--gm") as server:
        url = f"tcp://127.0.0.1:{server.port}"
        with recording(url, capture) as proxy:
            load = ("-u", 10, "-t", 5, "--set", "pause=0.3s..0.5s", "--seed", 1)
            players = sparring("run", "--host", proxy, *townsfolk, *load, out=tmp_path / "players")
        project = init(tmp_path / "captured", "--from", capture)
        assert_plays_alike(project, url, counts(players.summary))
    pcap = write_pcap(tmp_path / "lobby.pcap", read_traffic([capture]).conversations)
    from_pcap = init(tmp_path / "sniffed", "--from", pcap)
    assert (from_pcap / "paths.yaml").read_text() == (project / "paths.yaml").read_text()


@pytest.mark.long
def test_boardgame_io_from_its_own_client(tmp_path):
    folder, node, port = installed_example("boardgame"), shutil.which("node"), free_port()
    url, log = f"ws://127.0.0.1:{port}", tmp_path / "server.log"

    def is_up():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with (
        log.open("w") as output,
        subprocess.Popen([node, "server.cjs", str(port)], cwd=folder, stdout=output, stderr=output) as server,
    ):
        try:
            wait_until(is_up)
            with recording(url, tmp_path / "cards.capture") as proxy:
                command = [node, "players.cjs", proxy.replace("ws:", "http:"), "5"]
                did = json.loads(
                    subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, timeout=60).stdout
                )
            project = init(tmp_path / "cards", "--from", tmp_path / "cards.capture")
            once = dict.fromkeys(("sync", "POST /games/cards/create", "POST /games/cards/*/join"), 10)
            recorded = {"update": did["play"] + did["pass"], "chat": did["chat"], **once}
            assert_plays_alike(project, f"127.0.0.1:{port}", recorded)
        finally:
            server.kill()
    # It only logs a stale version or a card that is not in the hand.
    assert "ERROR" not in log.read_text()


@pytest.mark.slow
def test_the_guide_leads_to_a_passing_run(tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", GUIDE, re.S)
    serve, record, play, *commands = (shlex.split(line) for block in blocks for line in block.splitlines())
    assert serve == ["sparring-server", "serve", "--port", "7000", "--gm"]
    assert record == ["sparring", "record", "tcp://127.0.0.1:7000", "--port", "7001", "--out", "play.capture"]
    with running_server("--gm") as server:
        with recording(f"tcp://127.0.0.1:{server.port}", tmp_path / "play.capture") as proxy:
            play = [each.replace("tcp://127.0.0.1:7001", proxy) for each in play]
            assert sparring(*play[1:], "-t", 3, cwd=tmp_path).code == 0
        for command in commands:
            shorter = ["-t", 2] if command[1] == "run" else []
            done = sparring(*command[1:], *shorter, cwd=tmp_path)
            assert done.code == 0, done.output
    assert json.loads((tmp_path / "first-run" / "summary.json").read_text())["verdict"] == "pass"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--from", "nothing.capture"], "nothing.capture"),
        (["--from", "x", "--template", "websocket"], "does not go with --from"),
        (["--server", "host:1"], "needs --from"),
    ],
)
def test_init_writes_nothing_after_a_mistake(tmp_path, arguments, words):
    done = sparring("init", "game", *arguments, cwd=tmp_path)
    assert done.code == 2 and words in done.stderr
    assert not list(tmp_path.iterdir())
