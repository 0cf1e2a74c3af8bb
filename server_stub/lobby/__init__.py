"""The rules of the lobby. Nothing here does I/O; the time is passed in."""

from server_stub.lobby import bag, gm, heroes, town
from server_stub.lobby.routes import LOBBY_ROUTES
from server_stub.lobby.visit import Lobby, Visit

__all__ = ["LOBBY_ROUTES", "Lobby", "Visit", "bag", "gm", "heroes", "town"]
