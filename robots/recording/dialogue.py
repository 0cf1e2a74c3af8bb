"""Recorded traffic as messages, once its protocol is known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from robots.recording.traffic import Conversation, HttpExchange


class Heard(NamedTuple):
    """One message as rows name and see it. A row with this name and body would send the same message."""

    time: float
    is_sent: bool
    name: str
    body: Any
    # A request and its reply share it. 0 means none, also where the protocol cannot match replies by it.
    seq: int = 0
    # None means success.
    error: Any = None
    # The bytes of its frame.
    size: int = 0
    # Bare text outside the protocol's format, such as "ping".
    is_bare: bool = False


@dataclass(eq=False)
class Dialogue:
    """One connection to the game's server."""

    # Its `url` is what `target.url` would be for this client, with its own query.
    conversation: Conversation
    # Gives the messages in order of time. It may be called many times, and left unfinished.
    read: Callable[[], Iterator[Heard]]
    # What the client gave as Socket.IO's `auth`.
    auth: Any = None


@dataclass
class Understood:
    """The game's server, its protocol and its connections."""

    # Keys of a scenario's `target` other than `url`, such as `protocol`, `socketio` and `websocket`.
    settings: dict[str, Any]
    dialogues: list[Dialogue]
    # The HTTP requests that are not a part of the protocol itself.
    http: list[HttpExchange] = field(default_factory=list)
    # A sentence for each finding, by the setting that it supports, such as "protocol.header".
    evidence: dict[str, list[str]] = field(default_factory=dict)
    # Sentences about what the bytes cannot tell, and what was written in its place.
    doubts: list[str] = field(default_factory=list)
    # Sentences about what was not read. More may be added while `read` runs, but none twice.
    left_out: list[str] = field(default_factory=list)
    # From a scenario that the user named: top-level keys such as `plugins` and `vars`, and the files that
    # they and `settings` need, by their relative path in the new project.
    top_level: dict[str, Any] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    # No refusal was recorded, so the error field may be the wrong one.
    guesses_error: bool = False


def body_format(understood: Understood) -> str | None:
    protocol = understood.settings.get("protocol")
    return protocol.get("body") if isinstance(protocol, dict) else None
