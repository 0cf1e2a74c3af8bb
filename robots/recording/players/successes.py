"""What a successful reply looks like, for a recording that does not show where a refusal has its code."""

from dataclasses import dataclass, field
from typing import Any

from robots.recording.players.actions import Action
from robots.recording.players.bodies import can_be_named
from robots.recording.players.sessions import Form, Kind

_MOST_KEYS = 3
_CODES = (0, 1, 200, "ok", "OK", "success")


@dataclass
class Success:
    # It has one of these keys, which a refusal would lack.
    keys: list[Any] = field(default_factory=list)
    # With no such key, it has at most this many, since a refusal adds its code.
    most_fields: int | None = None
    # What every reply to every request said, as a code would.
    codes: dict[Any, Any] = field(default_factory=dict)


def find_successes(actions: dict[Kind, Action]) -> dict[Kind, Success]:
    replies = {
        kind: [step.reply.body for step in action.steps if step.reply and step.error is None]
        for kind, action in actions.items()
        if kind.form is Form.MESSAGE
    }
    replies = {kind: bodies for kind, bodies in replies.items() if bodies}
    mappings = [body for bodies in replies.values() for body in bodies if isinstance(body, dict)]
    envelope = _in_all(mappings) if len({kind.name for kind in replies}) > 1 else []
    codes = {
        key: value
        for key in envelope
        if (value := mappings[0][key]) in _CODES and all(body[key] == value for body in mappings)
    }
    successes = {}
    for kind, bodies in replies.items():
        if all(isinstance(body, dict) for body in bodies):
            own = [key for key in _in_all(bodies) if key not in envelope]
            successes[kind] = Success(own[:_MOST_KEYS], None if own else max(map(len, bodies)), codes)
    return successes


def _in_all(bodies: list[dict[Any, Any]]) -> list[Any]:
    keys = bodies[0] if bodies else ()
    return [key for key in keys if can_be_named((key,)) and all(it.get(key) is not None for it in bodies)]
