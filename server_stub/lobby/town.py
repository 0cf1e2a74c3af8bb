"""Buildings, which yield items as time passes, and sciences."""

from server_stub.lobby.routes import LOBBY_ROUTES, Name
from server_stub.lobby.visit import Visit, look_up
from server_stub.rules.battle import Body

# A building's store is full after eight hours.
MAX_STORED_MINUTES = 480


@LOBBY_ROUTES.on("building.list")
def list_buildings(visit: Visit) -> Body:
    levels = visit.player.buildings
    kinds = visit.content.buildings.items()
    return {"buildings": [visit.describe(name, kind, levels.get(name, 0)) for name, kind in kinds]}


@LOBBY_ROUTES.on("building.upgrade")
def upgrade_building(visit: Visit, building: Name) -> Body:
    kind = look_up(visit.content.buildings, building, "unknown_building")
    levels = visit.player.buildings
    level = visit.pay_for_next(kind, levels.get(building, 0))
    # What was made so far is paid at the old level.
    collect(visit, building)
    levels[building] = level
    return visit.describe(building, kind, level)


@LOBBY_ROUTES.on("building.collect")
def collect(visit: Visit, building: Name) -> Body:
    """Pay for whole minutes; the part of a minute that is left counts towards the next."""
    kind = look_up(visit.content.buildings, building, "unknown_building")
    player = visit.player
    since = player.collected_at.setdefault(building, visit.now)
    minutes = int((visit.now - since) // 60)
    if minutes <= 0:
        return {"gained": {}}
    player.collected_at[building] = since + minutes * 60
    batches = min(minutes, MAX_STORED_MINUTES) * player.buildings.get(building, 0)
    gained = {item: count * batches for item, count in kind.yields_per_minute.items()}
    visit.gain(gained)
    return {"gained": gained}


@LOBBY_ROUTES.on("science.list")
def list_sciences(visit: Visit) -> Body:
    levels = visit.player.sciences
    kinds = visit.content.sciences.items()
    return {"sciences": [visit.describe(name, kind, levels.get(name, 0)) for name, kind in kinds]}


@LOBBY_ROUTES.on("science.upgrade")
def upgrade_science(visit: Visit, science: Name) -> Body:
    kind = look_up(visit.content.sciences, science, "unknown_science")
    levels = visit.player.sciences
    levels[science] = visit.pay_for_next(kind, levels.get(science, 0))
    return visit.describe(science, kind, levels[science])
