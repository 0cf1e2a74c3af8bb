"""Heroes, with their favour and keepsakes, and what all of the lobby adds to them in battle."""

from bisect import bisect_right
from collections import defaultdict

from server_stub.lobby.content import Bonus
from server_stub.lobby.routes import LOBBY_ROUTES, Count, Name
from server_stub.lobby.visit import Visit, look_up
from server_stub.rules.battle import Body, Refused
from server_stub.store.players import Hero

TEAM_SIZE = 5


@LOBBY_ROUTES.on("hero.list")
def list_heroes(visit: Visit) -> Body:
    return {"heroes": [_describe(visit, hero) for hero in visit.player.heroes], "recruits": _recruits(visit)}


@LOBBY_ROUTES.on("hero.recruit")
def recruit(visit: Visit, hero: Name) -> Body:
    if hero not in _recruits(visit):
        raise Refused("already_owned" if hero in visit.player.heroes else "unknown_hero")
    visit.spend(visit.content.heroes.recruit_cost)
    visit.player.heroes[hero] = Hero()
    return _describe(visit, hero)


@LOBBY_ROUTES.on("hero.upgrade")
def upgrade_hero(visit: Visit, hero: Name) -> Body:
    owned = _owned(visit, hero)
    owned.level = visit.pay_for_next(visit.content.heroes.level, owned.level)
    return _describe(visit, hero)


@LOBBY_ROUTES.on("favour.gift")
def gift(visit: Visit, hero: Name, item: Name, count: Count = 1) -> Body:
    owned = _owned(visit, hero)
    points = look_up(visit.content.items, item, "unknown_item").favour
    most = max(visit.content.favour.points)
    if not points:
        raise Refused("not_a_gift")
    if owned.favour >= most:
        raise Refused("max_level")
    visit.spend({item: count})
    owned.favour = min(owned.favour + points * count, most)
    return _describe(visit, hero)


@LOBBY_ROUTES.on("keepsake.list")
def list_keepsakes(visit: Visit) -> Body:
    levels = visit.player.keepsakes
    kinds = visit.content.keepsakes.items()
    return {"keepsakes": [visit.describe(name, kind, levels.get(name, 0)) for name, kind in kinds]}


@LOBBY_ROUTES.on("keepsake.upgrade")
def upgrade_keepsake(visit: Visit, keepsake: Name) -> Body:
    """The first level forges it."""
    kind = look_up(visit.content.keepsakes, keepsake, "unknown_keepsake")
    levels = visit.player.keepsakes
    levels[keepsake] = visit.pay_for_next(kind, levels.get(keepsake, 0))
    return visit.describe(keepsake, kind, levels[keepsake])


@LOBBY_ROUTES.on("keepsake.equip")
def equip(visit: Visit, keepsake: Name, hero: Name) -> Body:
    wearer = _owned(visit, hero)
    look_up(visit.content.keepsakes, keepsake, "unknown_keepsake")
    look_up(visit.player.keepsakes, keepsake, "not_owned")
    for other in visit.player.heroes.values():
        if other.keepsake == keepsake:
            other.keepsake = None
    wearer.keepsake = keepsake
    visit.changed = True
    return _describe(visit, hero)


def team(visit: Visit, heroes: list[str] | None) -> list[Body]:
    """The named heroes, or the first five, as the ATB engine takes them."""
    names = list(visit.player.heroes)[:TEAM_SIZE] if heroes is None else heroes
    if not 1 <= len(names) <= TEAM_SIZE or len(set(names)) < len(names):
        raise Refused("bad_setup", f"a team is 1 to {TEAM_SIZE} different heroes")
    owned = {name: _owned(visit, name) for name in names}
    return [{"id": name, "level": hero.level, "growth": _growth(visit, hero)} for name, hero in owned.items()]


def _growth(visit: Visit, hero: Hero) -> dict[str, float]:
    content, player = visit.content, visit.player
    sources: list[tuple[Bonus, int]] = [
        (content.heroes.level.bonus, hero.level - 1),
        (content.favour.bonus, _favour_level(visit, hero)),
        *((kind.bonus, player.sciences.get(name, 0)) for name, kind in content.sciences.items()),
        *((kind.bonus, player.buildings.get(name, 0)) for name, kind in content.buildings.items()),
    ]
    if hero.keepsake and hero.keepsake in content.keepsakes:
        sources.append((content.keepsakes[hero.keepsake].bonus, player.keepsakes[hero.keepsake]))
    growth: defaultdict[str, float] = defaultdict(float)
    for bonus, levels in sources:
        for attribute, amount in bonus.items():
            growth[attribute] += amount * levels
    return dict(growth)


def _owned(visit: Visit, hero: str) -> Hero:
    return look_up(visit.player.heroes, hero, "not_owned" if hero in visit.lobby.roster else "unknown_hero")


def _recruits(visit: Visit) -> list[str]:
    return [hero for hero in visit.lobby.roster if hero not in visit.player.heroes]


def _favour_level(visit: Visit, hero: Hero) -> int:
    return bisect_right(sorted(visit.content.favour.points), hero.favour)


def _describe(visit: Visit, name: str) -> Body:
    hero = visit.player.heroes[name]
    return visit.describe(name, visit.content.heroes.level, hero.level) | {
        "favour": hero.favour,
        "favour_level": _favour_level(visit, hero),
        "keepsake": hero.keepsake,
    }
