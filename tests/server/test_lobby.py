import copy

import pytest

from robots.files import InputError
from server_stub.lobby import LOBBY_ROUTES, Lobby, Visit
from server_stub.lobby.content import CONTENT_FILE, load_lobby
from server_stub.lobby.heroes import team
from server_stub.rules.battle import Refused
from server_stub.store.players import Player

GROWTH = ("strength", "defence", "surface_speed")
LOBBY = Lobby(load_lobby(GROWTH), roster=list("abcdefgh"), gm_enabled=True)


class Newcomer:
    def __init__(self, lobby=LOBBY):
        self.lobby, self.player, self.now = lobby, Player("p"), 1000.0
        self.visit().start_afresh()
        self.bag = self.player.bag

    def visit(self):
        return Visit(self.lobby, self.player, self.now)

    def do(self, op, **body):
        return LOBBY_ROUTES[op](self.visit(), body)

    def give(self, **items):
        self.do("gm", command="add_item_list", args={"item_list": list(items.items())})

    def refusal(self, op, **body):
        before = copy.deepcopy(self.player)
        with pytest.raises(Refused) as refused:
            self.do(op, **body)
        assert self.player == before
        return refused.value.code


@pytest.fixture
def me():
    return Newcomer()


def test_crates_open_and_items_sell(me):
    me.do("bag.use", item="supply_crate", count=2)
    me.do("bag.sell", item="wood", count=5)
    assert (me.bag["supply_crate"], me.bag["wood"], me.bag["gold"]) == (8, 200 + 40 - 5, 5010)


def test_each_hero_level_costs_more(me):
    assert [me.do("hero.upgrade", hero="a")["level"] for _ in range(2)] == [2, 3]
    assert (me.bag["gold"], me.bag["tome"]) == (5000 - 100 - 150, 30 - 2 - 3)


def test_a_recruit_costs_a_scroll(me):
    me.do("hero.recruit", hero="f")
    me.do("hero.recruit", hero="g")
    assert me.refusal("hero.recruit", hero="h") == "not_enough_items"
    assert me.do("hero.list")["recruits"] == ["h"]


def test_favour_rises_by_points_up_to_its_last_level(me):
    assert me.do("favour.gift", hero="a", item="flower", count=2)["favour_level"] == 0
    assert me.do("favour.gift", hero="a", item="flower")["favour_level"] == 1
    me.give(music_box=10)
    assert me.do("favour.gift", hero="a", item="music_box", count=9)["favour"] == 500
    assert me.refusal("favour.gift", hero="a", item="flower") == "max_level"


def test_a_keepsake_has_one_wearer(me):
    me.do("keepsake.upgrade", keepsake="wolf_fang")
    me.do("keepsake.equip", keepsake="wolf_fang", hero="a")
    me.do("keepsake.equip", keepsake="wolf_fang", hero="b")
    assert [hero["keepsake"] for hero in me.do("hero.list")["heroes"]][:2] == [None, "wolf_fang"]


def test_the_town_hall_caps_the_other_buildings(me):
    assert me.refusal("building.upgrade", building="mine") == "locked"
    me.do("building.upgrade", building="town_hall")
    assert me.do("building.upgrade", building="mine")["level"] == 2


def test_a_building_pays_for_whole_minutes_until_its_store_is_full(me):
    me.now += 150
    assert me.do("building.collect", building="mine")["gained"] == {"ore": 40}
    me.now += 30
    assert me.do("building.collect", building="mine")["gained"] == {"ore": 20}
    me.now += 86_400
    assert me.do("building.collect", building="mine")["gained"] == {"ore": 20 * 480}
    assert me.do("building.collect", building="mine")["gained"] == {}


def test_time_before_an_upgrade_is_paid_at_the_old_level(me):
    me.now += 600
    me.do("building.upgrade", building="town_hall")
    assert me.bag["gold"] == 5000 - 400 + 1200


def test_a_science_needs_its_items_and_stops_at_its_last_level(me):
    assert me.refusal("science.upgrade", science="alloys") == "not_enough_items"
    me.give(circuit=100)
    assert [me.do("science.upgrade", science="alloys")["level"] for _ in range(10)] == list(range(1, 11))
    assert me.bag["circuit"] == 100 - 55
    assert me.refusal("science.upgrade", science="alloys") == "max_level"


def test_the_lobby_adds_growth_to_the_team(me):
    me.give(circuit=1)
    me.do("science.upgrade", science="alloys")
    me.do("hero.upgrade", hero="a")
    me.do("favour.gift", hero="a", item="music_box", count=2)
    me.do("keepsake.upgrade", keepsake="wolf_fang")
    me.do("keepsake.equip", keepsake="wolf_fang", hero="a")
    assert team(me.visit(), ["a", "b"]) == [
        {"id": "a", "level": 2, "growth": {"strength": 1.5, "defence": 2, "surface_speed": 0}},
        {"id": "b", "level": 1, "growth": {"strength": 0.5, "defence": 0, "surface_speed": 0}},
    ]


@pytest.mark.parametrize(
    ("op", "body", "code"),
    [
        ("bag.sell", {"item": "wood", "count": 201}, "not_enough_items"),
        ("bag.sell", {"item": "wood", "count": -1}, "bad_request"),
        ("bag.sell", {"item": "wood", "count": 1.5}, "bad_request"),
        ("bag.sell", {"item": "gold"}, "not_for_sale"),
        ("bag.use", {"item": "wood"}, "not_usable"),
        ("bag.use", {"item": "dust"}, "unknown_item"),
        ("hero.recruit", {"hero": "a"}, "already_owned"),
        ("hero.upgrade", {"hero": "h"}, "not_owned"),
        ("hero.upgrade", {"hero": "z"}, "unknown_hero"),
        ("favour.gift", {"hero": "a", "item": "ore"}, "not_a_gift"),
        ("keepsake.equip", {"hero": "a", "keepsake": "wolf_fang"}, "not_owned"),
        ("science.upgrade", {"science": "engines"}, "locked"),
        ("gm", {"command": "fly"}, "unknown_command"),
        (
            "gm",
            {"command": "add_item_list", "args": {"item_list": [["gold", 1], ["dust", 1]]}},
            "unknown_item",
        ),
    ],
)
def test_a_refusal_changes_nothing(me, op, body, code):
    assert me.refusal(op, **body) == code


def test_gm_is_off_by_default():
    assert Newcomer(Lobby(LOBBY.content, LOBBY.roster)).refusal("gm", command="reset") == "gm_disabled"


def test_a_mistake_in_the_content_is_reported_on_its_line(tmp_path):
    text = CONTENT_FILE.read_text().replace("recruit_cost: {summon_scroll", "recruit_cost: {sumon_scroll")
    line = text[: text.index("sumon")].count("\n") + 1
    (tmp_path / "lobby.yaml").write_text(text)
    with pytest.raises(InputError, match=rf'lobby.yaml:{line}: .*"sumon_scroll".*"summon_scroll"'):
        load_lobby(GROWTH, tmp_path / "lobby.yaml")
