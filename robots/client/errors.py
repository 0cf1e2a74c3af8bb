"""The ways a row can fail. Each failure is counted once, by whoever meets it first."""

from typing import Any


class RowError(Exception):
    """A row failed. Raise it from an op when the server's answer is wrong: it counts in the error rate."""

    kind = "assert"
    # Whether the failure says something about the server, and so belongs in the error rate.
    about_server = True
    counted = False
    # The name that it was counted under.
    counted_as = ""


class GameError(RowError):
    """The server refused a call."""

    kind = "game_error"

    def __init__(self, code: Any, body: Any = None) -> None:
        super().__init__(f"refused with code {code}")
        self.code = code
        self.body = body


class Timeout(RowError):
    """A reply or a push did not come in time."""

    kind = "timeout"


class Disconnected(RowError):
    """The connection is gone, or could not be made."""

    kind = "disconnect"


class ConnectFailed(Disconnected):
    kind = "connect"


class UpgradeRefused(ConnectFailed):
    """The server is there, and answered the request for a WebSocket with a no."""


class OwnShortage(ConnectFailed):
    """The generator has no descriptor or port left, which makes the run invalid instead."""

    about_server = False
    counted = True


class Undecodable(Disconnected):
    kind = "decode"


class UnreadableBody(RowError):
    """One message could not be read. The connection goes on."""

    kind = "decode"


class Dropped(Disconnected):
    """The run itself cut the connection, which is nobody's failure."""

    counted = True


class ScriptError(RowError):
    """The scenario or its Python is at fault."""

    kind = "script"
    about_server = False
