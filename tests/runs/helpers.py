import json
from pathlib import Path

import psutil
import yaml

from robots.system.children import is_running
from tests.support import Finished, wait_until

GAME_COMMAND = ["$python", str(Path(__file__).with_name("game.py")), "$port"]
ROWS = [
    {"id": "login", "op": "call", "param": {"name": "login", "body": {"account": "bot-${robot.index}"}}},
    {"id": "look", "op": "call", "param": ["look"]},
]


def write_scenario(folder, game=None, *, rows=ROWS, target=(), robot=(), **keys):
    """Robots that log in and look around: at `game`, or with none, at a server that the run launches."""
    address = {"url": game.url} if game else {"url": "tcp://127.0.0.1:$port", "launch": GAME_COMMAND}
    protocol = {
        "header": [{"field": "length", "type": "u32be", "counts": "body"}],
        "body": "json",
        "fields": {"name": "op", "seq": "seq", "error": "err"},
    }
    player = {"login": "login", "interval": "50ms", "states": {"look": {"path": "look"}}} | dict(robot)
    if "cadence" in player:
        del player["interval"]
    scenario = {
        "name": "trial",
        "target": address | {"protocol": protocol} | dict(target),
        "tables": ["rows.yaml"],
        "robots": {"player": player},
    }
    folder.mkdir(exist_ok=True)
    (folder / "rows.yaml").write_text(yaml.safe_dump(rows))
    (folder / "trial.yaml").write_text(yaml.safe_dump(scenario | keys))
    return folder / "trial.yaml"


def looking_by(*rows):
    """The usual login, and these rows in turn as the path `look`."""
    ids = ["look", *(f"look-{number}" for number in range(1, len(rows))), 0]
    return [ROWS[0], *({"id": ids[at], "next": ids[at + 1]} | row for at, row in enumerate(rows))]


def finish(process, out):
    stdout, stderr = process.communicate(timeout=120)
    return Finished(process.returncode, stdout, stderr, out)


def counts(summary):
    return {name: figures["count"] for name, figures in summary["requests"].items()}


def wait_for_play(out):
    """Until the run's record on disk holds a request."""

    def has_requests():
        record = (out / "run.json").read_text() if (out / "run.json").exists() else ""
        return record and json.loads(record).get("totals", {}).get("requests")

    wait_until(has_requests)


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def survivors(processes):
    return [process for process in processes if is_running(process)]
