"""The bag: list, open and sell items."""

from server_stub.lobby.routes import LOBBY_ROUTES, Count, Name
from server_stub.lobby.visit import Visit, look_up, stacks
from server_stub.rules.battle import Body, Refused

CURRENCY = "gold"


@LOBBY_ROUTES.on("bag.list")
def list_items(visit: Visit) -> Body:
    return {"items": stacks(visit.player.bag)}


@LOBBY_ROUTES.on("bag.use")
def use(visit: Visit, item: Name, count: Count = 1) -> Body:
    contents = look_up(visit.content.items, item, "unknown_item").opens_to
    if not contents:
        raise Refused("not_usable")
    visit.spend({item: count})
    gained = {name: each * count for name, each in contents.items()}
    visit.gain(gained)
    return {"gained": gained}


@LOBBY_ROUTES.on("bag.sell")
def sell(visit: Visit, item: Name, count: Count = 1) -> Body:
    price = look_up(visit.content.items, item, "unknown_item").sells_for
    if not price:
        raise Refused("not_for_sale")
    visit.spend({item: count})
    gained = {CURRENCY: price * count}
    visit.gain(gained)
    return {"gained": gained}
