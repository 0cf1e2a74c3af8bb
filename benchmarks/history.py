"""The memory of a robot's history when every part of it is full, and the time to write one for an error."""

import json
import time
import tracemalloc
from types import SimpleNamespace
from typing import Any

from robots.behaviour.event_types import EventTypes
from robots.behaviour.history import History
from robots.behaviour.history_text import HistoryText
from robots.behaviour.lifecycle import Lifecycle
from robots.client.waiter import Waiter
from robots.metrics.players import PlayerRecord
from robots.metrics.recorder import Recorder

LIMIT_BYTES = 4096
TOKEN = "0123456789abcdef0123456789abcdef"


def _bag(size: int) -> dict[str, Any]:
    items = [{"id": 1000 + n, "name": f"sword of {n}", "count": n, "bound": False} for n in range(size)]
    return {"gold": 12_345, "items": items, "updated_at": 1_800_000_000_000}


BODIES = {
    "an echo": {"item": 7, "token": TOKEN},
    "a bag of 3 items": _bag(3),
    "a bag of 8 items": _bag(8),
    "a bag of 100 items": _bag(100),
}


def _lifecycle() -> Lifecycle:
    recorder = Recorder()
    context: Any = SimpleNamespace(recorder=recorder, count_robots=lambda *_: None)
    lifecycle = Lifecycle(0, context, Waiter(), PlayerRecord(recorder.players))
    lifecycle.went_online()
    return lifecycle


def _filled(types: EventTypes, lifecycle: Lifecycle, body: Any) -> History:
    """After 60 rounds of two requests, each round with a failure and a login."""
    history, frame = History(types, lifecycle), json.dumps(body)
    for number in range(60):
        history.checkpoints.note_login(True, number)
        history.note_state("shop", number, number)
        history.note_failure("game_error", "buy", "refused with code sold_out", number)
        for row in ("look", "buy"):
            history.note_row(row, False)
            sent, reply = {"item": 7, "token": TOKEN}, json.loads(frame)
            history.note_message("sent", row, sent, 0, number)
            history.note_message("reply", row, reply, len(frame), number)
    return history


def bytes_of_a_full_history(body: Any, robots: int) -> float:
    """All that dropping the histories frees, so also any body that they hold on to."""
    types, lifecycle = EventTypes(), _lifecycle()
    _filled(types, lifecycle, body)
    tracemalloc.start()
    try:
        histories = [_filled(types, lifecycle, body) for _ in range(robots)]
        held = tracemalloc.get_traced_memory()[0]
        histories.clear()
        return (held - tracemalloc.get_traced_memory()[0]) / robots
    finally:
        tracemalloc.stop()


def ms_to_write(body: Any, times: int = 200) -> float:
    types = EventTypes()
    history = _filled(types, _lifecycle(), body)
    playbook: Any = SimpleNamespace(rows={})
    began = time.process_time()
    for _ in range(times):
        HistoryText(history.copy(), types, playbook, 60).whole()
    return (time.process_time() - began) / times * 1000


if __name__ == "__main__":
    print(f"{'Each reply is':20}{'bytes a robot':>15}{'ms to write':>13}")
    for name, body in BODIES.items():
        print(f"{name:20}{bytes_of_a_full_history(body, 200):15,.0f}{ms_to_write(body):13.2f}")
