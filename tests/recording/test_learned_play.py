"""Logins, replies, beats, paths and weights, as they are learned from scripted players."""

import pytest

from robots.files import InputError, parse_span
from robots.recording.dialogue import Heard
from robots.recording.players import reading
from tests.recording.players import PROTOCOL, learn_from

BY_NAME = PROTOCOL | {"fields": {"name": "op"}}


def shares(weights):
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


def town(player, turns=100):
    player.log_in()
    player.call("profile")
    for _ in range(turns):
        player.wait(1, 3)
        if player.random.random() < 0.75:
            player.call("bag")
            if player.random.random() < 0.4:
                player.call("sell")
        else:
            player.call("mail")
    player.wait(1, 3)
    player.call("save")
    player.call("farewell")


def beat(player, every, *messages):
    """Adds these messages on a timer, over all that the player has done."""
    time = player.conversation.opened + every
    while time < player.now:
        for delay, (is_sent, name, body) in enumerate(messages):
            player.heard.append(Heard(time + delay * 0.001, is_sent, name, body(time) if body else {}))
        time += every * player.random.uniform(0.97, 1.03)


def test_states_branches_and_pauses_have_the_players_proportions(tmp_path):
    learned = learn_from(tmp_path, town, 10)
    weights = shares({name: state["weight"] for name, state in learned.states.items()})
    assert weights == pytest.approx({"bag": 0.75, "mail": 0.25}, abs=0.04)
    assert not any("next" in state for state in learned.states.values())
    assert shares(learned.params("branch")[0]) == pytest.approx({0: 0.6, "bag.sell": 0.4}, abs=0.05)
    assert parse_span(learned.robot["interval"]) == pytest.approx((1, 3), abs=0.15)
    assert learned.rows["login"]["next"] == "login.profile"
    assert learned.rows[learned.robot["logout"]]["param"] == ["save"]
    assert learned.rows["logout"]["next"] == "logout.farewell"
    assert parse_span(learned.robot["session"]) == pytest.approx((202, 202), abs=15)


def test_a_logout_is_found_where_connections_never_close(tmp_path):
    def play(player):
        town(player, 10)
        player.conversation.closed_by = None

    assert learn_from(tmp_path, play).rows["logout"]["param"] == ["save"]


def test_a_state_that_depends_on_the_last_gets_next_weights(tmp_path):
    def play(player):
        player.log_in()
        state = "town"
        for _ in range(150):
            player.wait(1, 3)
            player.call(state)
            choices = {"town": ["town", "fight", "heal"], "fight": ["heal"] * 4 + ["town"], "heal": ["town"]}
            state = player.random.choice(choices[state] + ["fight"] * (state == "heal"))

    states = learn_from(tmp_path, play).states
    assert shares(states["fight"]["next"]) == pytest.approx({"heal": 0.8, "town": 0.2}, abs=0.06)


def test_a_pause_between_a_list_and_its_use_is_a_think_in_one_path(tmp_path):
    def play(player):
        player.log_in()
        for _ in range(40):
            player.wait(1, 3)
            player.call(name := player.random.choice(["shop", "mail", "map"]))
            if name == "shop":
                player.wait(4, 6)
                player.call("buy")

    learned = learn_from(tmp_path, play)
    assert set(learned.states) == {"shop", "mail", "map"}
    assert parse_span(learned.params("think")[0][0]) == pytest.approx((4, 6), abs=0.3)


def test_what_each_player_did_once_robots_do_once(tmp_path):
    def play(player):
        player.log_in()
        day = player.random.randrange(2, 18)
        for turn in range(20):
            player.wait(1, 3)
            player.call("reward" if turn == day else player.random.choice(["bag", "mail"]))

    learned = learn_from(tmp_path, play, 10)
    assert learned.states["reward"]["when"] == {"missing": "$did_reward"}
    assert "when" not in learned.states["bag"]


def test_a_failed_first_try_is_no_part_of_the_login(tmp_path):
    def play(player):
        if player.index % 2:
            player.call("login", {"account": "typo"}, error="no_such_account")
            player.wait(3)
        town(player, 5)

    learned = learn_from(tmp_path, play)
    assert learned.message("login") == {"name": "login", "body": {"account": "$account.account"}}
    assert [row["account"] for row in learned.accounts[:6]] == [f"user{index}" for index in range(6)]


def test_normal_refusals_are_allowed_and_faults_of_the_server_are_not(tmp_path):
    def play(player):
        player.log_in()
        for error in (None, "sold_out", None, "internal_error", 503):
            player.wait(1, 3)
            player.call("buy", error=error)

    learned = learn_from(tmp_path, play)
    assert learned.message("buy")["allow"] == ["sold_out"]
    assert sum("looks like a fault" in line for line in learned.lists["Check these"]) == 2


def test_without_numbers_replies_are_paired_by_name_and_pushes_are_not(tmp_path):
    def play(player):
        player.call("hello", {"account": f"user{player.index}"}, reply_name="welcome")
        for _ in range(30):
            player.wait(1, 3)
            player.push("chat", {"text": "from another"})
            player.wait(1, 3)
            match player.random.randrange(3):
                case 0:
                    player.call("rank")
                case 1:
                    player.call("mail.get", reply_name="mail.list")
                case 2:
                    player.call("chat", {"text": "hi"})

    learned = learn_from(tmp_path, play, protocol=BY_NAME, numbered=False)
    replies = {call["name"]: call.get("reply") for call in learned.params("call")}
    assert replies == {"hello": "welcome", "rank": None, "mail.get": "mail.list"}
    assert [send["name"] for send in learned.params("send")] == ["chat"]


def test_heartbeats_streams_and_steady_pushes_are_told_from_play(tmp_path):
    def play(player):
        town(player, 20)
        beat(player, 5, (True, "still_here", None))
        beat(player, 7, (False, "ping", lambda t: {"n": int(t)}), (True, "pong", lambda t: {"n": int(t)}))
        beat(player, 0.05, (True, "input", lambda t: {"at": int(t * 1000), "x": player.random.random()}))
        beat(player, 0.1, (False, "snapshot", lambda _: {"units": []}))

    learned = learn_from(tmp_path, play)
    assert learned.target["heartbeat"] == {
        "send": "still_here",
        "every": "5s",
        "answer": {"ping": {"send": "pong", "body": {"n": "$message.n"}}},
    }
    [stream] = learned.robot["streams"]
    assert (stream["send"], stream["every"], stream["body"]["at"]) == ("input", "50ms", "$run.time_ms")
    assert learned.scenario["pushes"] == {"snapshot": {"every": "100ms"}}
    assert set(learned.states) == {"bag", "mail"}


def test_requests_of_a_client_that_keeps_exact_time_are_no_heartbeat(tmp_path):
    def play(player):
        player.log_in()
        for _ in range(30):
            player.wait(1)
            player.call("bag", reply={"items": ["wood"]})

    learned = learn_from(tmp_path, play)
    assert "heartbeat" not in learned.target
    assert (list(learned.states), learned.robot["interval"]) == (["bag"], "1s")


def test_a_stream_that_starts_and_stops_is_switched_by_a_path(tmp_path):
    def play(player):
        player.log_in()
        for _ in range(10):
            player.wait(4, 6)
            player.call("enter")
            for _ in range(40):
                player.send("move", {"x": 1})
                player.wait(0.0495)
            player.call("leave")

    learned = learn_from(tmp_path, play)
    assert learned.robot["streams"][0]["when"] == {"is_true": "$sending_move"}
    assert [row["op"] for row in learned.rows.values()][1:] == [
        "call",
        "set",
        "think",
        "set",
        "think",
        "call",
    ]
    assert parse_span(learned.params("think")[0][0]) == pytest.approx((1.95, 1.95), abs=0.1)


@pytest.mark.parametrize("hears_others", [False, True])
def test_a_turn_is_awaited_until_the_server_says_that_the_game_is_over(tmp_path, hears_others):
    def play(player):
        player.log_in()
        for _ in range(5):
            player.wait(1, 3)
            player.call("queue")
            for _ in range(player.random.randint(2, 6)):
                for _ in range(2 * hears_others):
                    player.push("turn", {"of": "another"})
                player.wait(2, 4)
                player.push("turn", {"cards": (cards := player.random.sample(range(99), 3))})
                player.wait(0.5, 1)
                player.call("play", {"card": player.random.choice(cards)})
            player.wait(2, 4)
            player.push("over")

    learned = learn_from(tmp_path, play)
    assert list(learned.states) == ["queue"]
    first, later = learned.params("expect")
    assert set(first["name"]) == {"turn", "over"} and first["waiting"]
    assert later["name"]["over"] == 0
    after = learned.rows[later["name"]["turn"]]
    if hears_others:
        assert after["param"]["when"] == {"exists": "$turn.cards"}
        assert learned.rows[after["next"]]["param"] == later
        after = learned.rows[after["param"]["goto"]]
    assert after["op"] == "think"
    assert learned.params("pick")[0]["from"] == "$turn.cards"


@pytest.mark.parametrize("client_checks", [True, False])
def test_robots_pay_only_what_they_have_if_the_client_did(tmp_path, client_checks):
    def play(player):
        wallet = {"gold": 100, "gems": 5}
        player.log_in({"wallet": dict(wallet)})
        for _ in range(30):
            player.wait(1, 3)
            items = [{"id": name, "price": price} for name, price in (("cap", 10), ("axe", 30), ("bow", 45))]
            player.call("shop", reply={"items": items})
            item = player.random.choice(items)
            if item["price"] <= wallet["gold"]:
                wallet["gold"] -= item["price"]
                player.call("buy", {"item": item["id"]})
                player.push("wallet", {"gold": wallet["gold"]})
            elif not client_checks:
                player.call("buy", {"item": item["id"]}, error="too_poor")

    learned = learn_from(tmp_path, play)
    if client_checks:
        assert learned.params("check")[0]["when"] == {"has_enough": ["$stock", {"gold": "$item.price"}]}
        assert learned.params("set") == [{"keep": {"stock": "$me.wallet"}}]
        assert learned.scenario["pushes"] == {"wallet": {"merge": "stock"}}
    else:
        assert not learned.params("check")
        assert learned.message("buy")["allow"] == ["too_poor"]


def test_sessions_that_start_in_the_middle_give_play_and_say_that_the_login_is_missing(tmp_path):
    def play(player):
        town(player, 20)
        player.conversation.has_start, player.heard = False, player.heard[4:]

    learned = learn_from(tmp_path, play)
    assert "login" not in learned.robot and {"bag", "mail"} <= set(learned.states)
    assert "login is missing" in learned.lists["Left out"][0]


def test_past_the_limit_whole_beginnings_are_learned_and_the_rest_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_STEPS", 1000)
    learned = learn_from(tmp_path, town, 15)
    cut, fewer = learned.lists["Left out"]
    assert "their ends were left out" in cut and "of 15 sessions" in fewer
    assert set(learned.states) == {"bag", "mail"}


def test_a_server_that_only_talks_gives_nothing_to_learn(tmp_path):
    with pytest.raises(InputError, match="no client sent a message"):
        learn_from(tmp_path, lambda player: player.push("hello"))


def test_other_players_chatter_is_not_awaited(tmp_path):
    def play(player):
        player.log_in()
        for _ in range(20):
            for _ in range(player.random.randint(5, 15)):
                player.wait(0.01, 0.2)
                player.push("typing", {"who": "another"})
            player.send("typing")
            player.wait(0.2, 0.4)
            if player.random.random() < 0.7:
                player.send("say", {"text": "hi"})
            player.send("stop")

    learned = learn_from(tmp_path, play)
    assert list(learned.states) == ["typing"]
    assert not learned.params("expect")
