"""Game-master commands, which let a robot skip the grind. Off unless the server is started with --gm."""

from server_stub.lobby.routes import LOBBY_ROUTES, Count, Name, Routes
from server_stub.lobby.visit import Visit, look_up
from server_stub.rules.battle import Body, Refused

GM_COMMANDS = Routes()


@LOBBY_ROUTES.on("gm")
def run_command(visit: Visit, command: Name, args: Body | None = None) -> Body:
    if not visit.lobby.gm_enabled:
        raise Refused("gm_disabled", "start the server with --gm")
    reply: Body = look_up(GM_COMMANDS, command, "unknown_command")(visit, args or {})
    return reply


@GM_COMMANDS.on("add_item_list")
def add_item_list(visit: Visit, item_list: list[tuple[Name, Count]]) -> Body:
    for item, _ in item_list:
        look_up(visit.content.items, item, "unknown_item")
    for item, count in item_list:
        visit.gain({item: count})
    return {}


@GM_COMMANDS.on("reset")
def reset(visit: Visit) -> Body:
    visit.start_afresh()
    return {}
