"""How robots get each value that players sent."""

import json
import os
import stat
import uuid

import pytest

from robots.behaviour.values import without_references
from robots.files import load_yaml
from robots.scenario import load_scenario
from robots.scenario.settings import apply_host
from robots.system.secret_names import SecretNames
from tests.recording.players import learn_from


def repeating(action, times=12, **login):
    def play(player):
        player.log_in(**login)
        for _ in range(times):
            player.wait(1, 3)
            action(player)

    return play


@pytest.mark.parametrize("count", [1, 6])
def test_a_token_from_the_login_is_carried_forward(tmp_path, count):
    learned = learn_from(tmp_path, repeating(lambda p: p.call("look", {"key": p.token, "page": 1})), count)
    assert learned.message("login") == {
        "name": "login",
        "body": {"account": "$account.account"},
        "keep": "me",
    }
    assert learned.message("look")["body"] == {"key": "$me.token", "page": 1}


def test_a_token_inside_text_and_an_id_sent_as_text(tmp_path):
    def play(player):
        player.log_in({"uid": 70 + player.index})
        for _ in range(5):
            player.wait(1, 3)
            player.call("look", {"as": f"Bearer {player.token}", "who": str(70 + player.index)})

    body = learn_from(tmp_path, play).message("look")["body"]
    assert body == {"as": "Bearer ${me.token}", "who": "${me.uid}"}


def test_a_constant_is_not_taken_from_a_reply_that_has_it_by_chance(tmp_path):
    play = repeating(lambda p: p.call("buy", {"count": 1}), reply={"level": 1, "slots": [1, 2, 3]})
    assert learn_from(tmp_path, play).message("buy")["body"] == {"count": 1}


def shopping(choose):
    def shop(player):
        kinds = ("sword", "sword", "potion", "potion", "ring")
        items = [
            {"id": player.random.randrange(900), "kind": kind, "open": place % 2 == 0, "price": place + 3}
            for place, kind in enumerate(kinds)
        ]
        player.call("shop.list", reply={"items": items})
        player.call("shop.buy", choose(player, items))

    return repeating(shop)


def test_an_item_of_a_list_is_a_pick_among_those_like_the_chosen(tmp_path):
    def choose(player, items):
        item = player.random.choice([it for it in items if it["open"] and it["kind"] != "ring"])
        return {"item_id": item["id"], "price": item["price"]}

    learned = learn_from(tmp_path, shopping(choose))
    where = {"open": True, "kind": {"one_of": ["sword", "potion"]}}
    [pick] = learned.params("pick")
    pick["where"]["kind"]["one_of"].sort(reverse=True)
    assert pick == {"from": "$shop_list.items", "save": "item", "where": where, "if_empty": 0}
    assert learned.message("shop.buy")["body"] == {"item_id": "$item.id", "price": "$item.price"}
    assert learned.message("shop.list")["save"] == "shop_list"


@pytest.mark.parametrize("place", [0, 2])
def test_an_item_that_is_always_at_one_place_is_no_pick(tmp_path, place):
    learned = learn_from(tmp_path, shopping(lambda _, items: {"item_id": items[place]["id"]}))
    assert learned.message("shop.buy")["body"] == {"item_id": f"$shop_list.items.{place}.id"}


def test_an_id_that_the_client_made_is_used_again(tmp_path):
    def room(player):
        made = str(uuid.UUID(int=player.random.getrandbits(128), version=4))
        player.call("room.create", {"room": made})
        player.call("room.close", {"room": made})

    learned = learn_from(tmp_path, repeating(room))
    assert learned.params("set") == [{"save": {"room": "$random.uuid"}}]
    assert (
        learned.message("room.create")["body"] == learned.message("room.close")["body"] == {"room": "$room"}
    )


def test_a_value_from_a_push_is_kept_and_a_state_waits_for_it(tmp_path):
    def play(player):
        player.log_in()
        for turn in range(20):
            player.wait(1, 3)
            if turn == 2:
                player.push("guild.joined", {"guild": 50_001 + player.index})
            if turn > 2 and player.random.random() < 0.5:
                player.call("donate", {"to": 50_001 + player.index})
            else:
                player.call("look")

    learned = learn_from(tmp_path, play)
    assert learned.scenario["pushes"] == {"guild.joined": {"keep": "guild_joined"}}
    assert learned.message("donate")["body"] == {"to": "$guild_joined.guild"}
    assert learned.states["donate"]["when"] == {"exists": "$guild_joined.guild"}


def test_times_and_counters(tmp_path):
    def act(player):
        body = {"ms": int(player.now * 1000), "s": int(player.now), "text": str(int(player.now * 1000))}
        own = {"up": int((player.now - player.conversation.opened) * 1000), "n": player.seq}
        player.call("act", body | own)

    assert learn_from(tmp_path, repeating(act)).message("act")["body"] == {
        "ms": "$run.time_ms",
        "s": "$run.time",
        "text": "${run.time_ms}",
        "up": "$robot.time_ms",
        "n": "$robot.counter",
    }


def test_values_that_go_together_are_chosen_together(tmp_path):
    offers = [("wood", 5), ("ore", 20)]
    play = repeating(lambda p: p.call("sell", dict(zip("ab", p.random.choice(offers), strict=True))))
    [pick] = learn_from(tmp_path, play).params("pick")
    assert set(map(tuple, pick["from"])) == set(offers)


def test_values_without_a_source_are_listed(tmp_path):
    def act(player):
        text = f"hello {player.random.random()}"
        player.call(
            "act", {"x": player.random.randint(100, 900), "say": text, "side": player.random.choice("lr")}
        )

    learned = learn_from(tmp_path, repeating(act))
    unexplained = learned.lists["Values that could not be explained"]
    assert [line.split()[1] for line in unexplained] == ["`x`", "`say`"]
    assert all(line[:40] in learned.shared_text for line in unexplained)
    body = learned.message("act")["body"]
    low, high = map(int, body["x"].removeprefix("$random.int(").rstrip(")").split(".."))
    assert 100 <= low < 200 and 800 < high <= 900
    assert set(body["side"].removeprefix("$random.choice(").rstrip(")").split("|")) == {"l", "r"}


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("is_shared", [True, False])
@pytest.mark.parametrize(
    "login",
    [
        lambda name, password: {"user": name, "password": password, "version": "1.4"},
        lambda name, password: {"user": name, "auth": {"pwd": password}},
        lambda name, password: {"name": name, "key": password},
        lambda name, password: {"u": name, "p": password},
        lambda name, password: {"args": [name, password]},
    ],
)
def test_passwords_go_only_into_the_ignored_accounts_file(tmp_path, login, is_shared, count):
    def password(index):
        return "hunter" if is_shared else f"hunter{'abcd'[index]}"

    def play(player):
        player.call("login", login(f"user{player.index}", password(player.index)))
        for _ in range(3):
            player.wait(1, 3)
            player.call("confirm", {"again": password(player.index)})
            player.call("say", {"text": player.random.choice(["hi", f"/unlock:{password(player.index)}!"])})

    learned = learn_from(tmp_path, play, count)
    assert "hunter" not in learned.shared_text + str(learned.lists)
    assert [list(row.values()) for row in learned.accounts[:count]] == [
        [f"user{index}", password(index)] for index in range(count)
    ]
    column = list(learned.accounts[0])[1]
    assert SecretNames().is_secret(column) or column in learned.scenario["secrets"]
    assert (tmp_path / ".gitignore").read_text() == "accounts.yaml\nruns/\n"
    assert os.name == "nt" or stat.S_IMODE((tmp_path / "accounts.yaml").stat().st_mode) == 0o600


def test_accounts_are_made_up_in_the_recorded_shape_and_a_player_who_returns_has_one(tmp_path):
    def play(player):
        who = player.index % 4
        player.call(
            "login", {"email": f"p{who}@studio.example", "uid": 100 + who, "os": ("ios", "pc")[who % 2]}
        )

    accounts = learn_from(tmp_path, play, 8).accounts
    assert [row["uid"] for row in accounts[:4]] == [100, 101, 102, 103]
    assert len({row["email"] for row in accounts}) == len({row["uid"] for row in accounts}) == 1000
    assert all("@" in row["email"] and type(row["uid"]) is int for row in accounts)
    assert {row["os"] for row in accounts} == {"ios", "pc"}


@pytest.mark.parametrize(
    "text",
    [
        "$me.token",
        "${env.HOME}",
        "a: b, c",
        "# x\n- {id: 1}",
        "007",
        "null",
        "1e3",
        "=1+1",
        "\x1b[2J\u202e",
        "",
        "密码\xa0",
    ],
)
def test_recorded_text_stays_text(tmp_path, text):
    learned = learn_from(tmp_path, repeating(lambda p: p.call(f"x{text}", {"said": text, f"k{text}": 1})))
    sent = without_references(learned.params("call")[1])
    assert sent["name"] == f"x{text}"
    assert sent["body"].get("said") == text
    assert "\x1b" not in learned.shared_text


def test_an_http_login_comes_before_the_connection_and_other_hosts_are_left_out(tmp_path):
    def play(player):
        name = {"name": f"user{player.index}", "password": "open sesame"}
        player.request("GET", "http://127.0.0.1:7000/game.js", kind="javascript")
        player.request("POST", "https://login.example/v1/login", name, {"ticket": player.token})
        player.request("POST", "https://ads.example/seen", {"who": player.token}, {})
        player.connect(f"ws://127.0.0.1:7000/play?ticket={player.token}&v=2")
        for _ in range(6):
            player.wait(1, 3)
            player.call("look", reply={"mail": (mail := player.random.randrange(10**6, 10**7))})
            auth = [("authorization", f"Bearer {player.token}"), ("User-Agent", "x")]
            player.request("GET", f"http://127.0.0.1:7000/mail/{mail}", reply={}, headers=auth)

    learned = learn_from(tmp_path, play)
    assert learned.target["url"] == "ws://127.0.0.1:7000/play?ticket=${me.ticket}&v=2"
    assert learned.scenario["vars"] == {"web": "https://login.example"}
    assert learned.rows[learned.target["locate"]]["param"] == {
        "url": "${vars.web}/v1/login",
        "name": "POST /v1/login",
        "json": {"name": "$account.name", "password": "$account.password"},
        "keep": "me",
    }
    assert learned.params("http")[1:] == [
        {
            "url": "/mail/${look.mail}",
            "name": "GET /mail/*",
            "headers": {"Authorization": "Bearer ${me.ticket}"},
        }
    ]
    assert "12 of 54 HTTP requests" in learned.lists["Left out"][0]


@pytest.mark.parametrize("is_pushed", [False, True])
def test_a_value_that_several_messages_renew_is_read_from_the_last(tmp_path, is_pushed):
    def play(player):
        def state():
            return {"version": player.random.randrange(500), "hand": player.random.sample(range(90), 3)}

        player.log_in({"game": {"state": (now := state())}})
        for _ in range(20):
            player.wait(1, 3)
            is_pass = player.random.random() < 0.3
            move = ["pass", []] if is_pass else ["play", [player.random.choice(now["hand"])]]
            sent, now = {"move": move, "after": now["version"]}, state()
            player.call("act", sent, None if is_pushed else {"now": now})
            if is_pushed:
                player.push("changed", {"now": now})

    learned = learn_from(tmp_path, play)
    assert [call["body"] for call in learned.params("call")[1:]] == [
        {"move": ["play", ["$move"]], "after": "$now.version"},
        {"move": ["pass", []], "after": "$now.version"},
    ]
    assert learned.params("pick")[0]["from"] == "$now.hand"
    assert learned.params("set")[0] == {"keep": {"now": "$me.game.state"}}
    assert len(learned.params("set")) == (1 if is_pushed else 3)
    assert learned.scenario.get("pushes") == (
        {"changed": {"keep": "now", "from": "now"}} if is_pushed else None
    )
    assert not any("when" in state for state in learned.states.values())


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("ws://other:1/play", "ws://other:1/play?who=${account.who}"),
        ("ws://other:1", "ws://other:1/play?who=${account.who}"),
        ("ws://other:1/?", "ws://other:1/?"),
    ],
)
def test_another_host_keeps_the_query_that_says_who_the_robot_is(tmp_path, host, url):
    def play(player):
        player.connect(f"ws://127.0.0.1:7000/play?who=user{player.index}")
        player.call("look")

    learn_from(tmp_path, play)
    assert apply_host(load_yaml(tmp_path / "scenario.yaml"), host).get("target", "url") == url


@pytest.mark.parametrize("body", ["raw", "struct"])
def test_recorded_bytes_are_sent_again_as_they_were(tmp_path, body):
    protocol = {"header": [{"field": "length", "type": "u8"}, {"field": "id", "type": "u8"}], "body": body}
    if body == "struct":
        protocol |= {
            "messages": {"poke": 1},
            "layouts": {"poke": [{"field": "data", "type": "bytes", "length": 2}]},
        }
    name = "poke" if body == "struct" else "1"

    def play(player):
        for _ in range(5):
            player.wait(1, 3)
            player.send(name, {"data": b"\xff$"})

    learned = learn_from(tmp_path, play, protocol=protocol)
    wire = load_scenario(tmp_path / "scenario.yaml").playbook.endpoints["main"].protocol.open("tcp://game")
    assert wire.encode(name, learned.message(name)["body"], 0) == b"\x02\x01\xff$"


def test_a_token_is_masked_and_kept_out_of_the_paths_whatever_holds_it(tmp_path):
    def play(player):
        player.call("login", {"account": f"user{player.index}"}, {"access": player.token})
        for _ in range(8):
            player.wait(1, 3)
            player.call("look", {"as": player.token})
            player.call("rpc", {"data": json.dumps({"t": player.token, "page": player.random.randrange(3)})})

    learned = learn_from(tmp_path, play)
    assert "tok" not in learned.shared_text.replace("token", "")
    assert learned.scenario["secrets"] == ["access"]
    assert set(learned.params("pick")[0]["from"]) == {
        f'{{"t": "${{me.access}}", "page": {n}}}' for n in range(3)
    }


def test_a_token_whose_login_was_not_recorded_goes_into_the_accounts(tmp_path):
    def play(player):
        player.conversation.has_start = False
        for _ in range(8):
            player.wait(1, 3)
            player.call("look", {"args": [player.token, 1]})

    learned = learn_from(tmp_path, play, 1)
    [[column, token]] = learned.accounts[0].items()
    assert token not in learned.shared_text and learned.scenario["secrets"] == [column]


def test_items_that_players_used_up_are_picked_once(tmp_path):
    def claim(player):
        mail = player.random.sample(range(10**6), player.random.randrange(5))
        player.call("mail.list", reply={"mail": mail})
        for letter in player.random.sample(mail, len(mail)):
            player.call("mail.claim", {"id": letter})

    learned = learn_from(tmp_path, repeating(claim))
    assert learned.params("pick") == [{"from": "$mail_list.mail", "save": "id", "once": True, "if_empty": 0}]
    assert not learned.params("branch")


def test_the_price_of_the_only_purchase_goes_with_its_item(tmp_path):
    def play(player):
        player.log_in()
        player.wait(1)
        for _ in range(3):
            player.wait(1, 3)
            player.call("shop", reply={"offers": [{"id": 4711, "price": 9}, {"id": 4712, "price": 5}]})
        player.call("buy", {"args": [4711, 9]})

    assert learn_from(tmp_path, play, 1).message("buy")["body"] == {"args": ["$value.id", "$value.price"]}


def test_a_streams_values_that_go_together_are_drawn_together(tmp_path):
    ways = [(0, 1), (1, 0), (0, -1), (-1, 0)]

    def play(player):
        player.log_in()
        for _ in range(100):
            player.send("input", dict(zip(("dx", "dy"), player.random.choice(ways), strict=True)))
            player.wait(0.05)

    learned = learn_from(tmp_path, play)
    assert set(map(tuple, learned.rows[learned.rows["login"]["next"]]["param"]["from"])) == set(ways)
    assert learned.robot["streams"][0]["body"] == {"dx": "$choice.0", "dy": "$choice.1"}
