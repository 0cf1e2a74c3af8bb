import gevent
import pytest

from tests.behaviour.rig import until

ROWS = """
- {id: a, op: call, param: [a]}
- {id: b, op: call, param: [b]}
- {id: c, op: call, param: [c]}
- {id: hello, op: call, param: {name: hello, body: {me: $robot.index}}}
- {id: bye, op: call, param: [bye]}
- {id: rest, op: next}
"""


def states(**options):
    return {name: {"path": name, **more} for name, more in options.items()}


def test_states_come_by_weight_and_weight_0_never_does(play):
    mix = {
        name: {"path": "rest", "weight": weight} for name, weight in {"a": 0.75, "b": 0.25, "c": 0}.items()
    }
    counts = play(ROWS, robot={"rounds": 2000, "states": mix}).totals.states["bot"]
    assert counts["a"] == pytest.approx(1500, abs=80)  # Four standard deviations.
    assert counts["a"] + counts["b"] == 2000


def test_a_three_state_cycle_from_a_start_state_of_weight_0(play, server):
    cycle = states(a={"weight": 0, "next": "b"}, b={"weight": 0, "next": "c"}, c={"weight": 0, "next": "a"})
    play(ROWS, robot={"rounds": 7, "start": "a", "states": cycle})
    assert "".join(server.names) == "abcabca"


def test_a_robot_returns_to_its_home_state(play, server):
    play(ROWS, robot={"rounds": 4, "start": "a", "home": "b", "states": states(a={}, b={"weight": 0}, c={})})
    assert "".join(server.names) == "abbb"


def test_weights_for_what_comes_next(play, server):
    mix = states(a={"next": {"b": 3, "idle": 1}}, b={"weight": 0})
    play(ROWS, robot={"rounds": 700, "states": mix})
    told = "".join(server.names)
    assert "bb" not in told
    assert told.count("b") / told.count("a") == pytest.approx(0.75, abs=0.09)


def test_a_guard_keeps_a_state_shut_until_it_holds(play, server):
    server.on["a"] = lambda client, request: (
        client.push("wallet", gold=len(server.names)),
        client.reply(request),
    )
    mix = states(a={"weight": 0.0001}, b={"weight": 1000, "when": {"at_least": ["$wallet.gold", 3]}})
    play(ROWS, robot={"rounds": 5, "states": mix}, pushes={"wallet": {"keep": "wallet"}})
    assert "".join(server.names) == "aaabb"


def test_a_handler_knows_the_previous_state_and_names_the_next(play, server):
    python = """
    @state
    def decide(robot, previous):
        robot.call("decide", previous=previous, now=robot.state)
        return "a"
    """
    mix = {"decide": {"handler": "decide"}, **states(a={"weight": 0})}
    play(ROWS, python=python, robot={"rounds": 3, "states": mix})
    assert server.names == ["decide", "a", "decide"]
    assert [(m["previous"], m["now"]) for m in server.received[::2]] == [("idle", "decide"), ("a", "decide")]


def test_a_row_can_go_to_a_state_from_inside_a_subpath(play, server):
    rows = ROWS + "- {id: 1, op: path, param: [2], next: c}\n- {id: 2, op: state, param: [b]}"
    play(rows, robot={"rounds": 2, "states": {"play": {"path": 1}, **states(b={"weight": 0})}})
    assert server.names == ["b"]


def test_types_share_the_robots_by_weight(play):
    def kind(weight):
        return {"weight": weight, "rounds": 1, "states": states(a={})}

    totals = play(ROWS, users=8, robots={"many": kind(3), "few": kind(1)}).totals
    assert totals.states == {"many": {"a": 6}, "few": {"a": 2}}


def test_a_seed_repeats_each_robots_choices(play, server):
    def choices(seed, users):
        server.clients.clear()
        play(
            ROWS,
            users=users,
            seed=seed,
            robot={"rounds": 20, "login": "hello", "states": states(a={}, b={}, c={})},
        )
        return {c.received[0]["me"]: "".join(m["op"] for m in c.received[1:]) for c in server.clients}

    first, again, other = choices(7, 2), choices(7, 3), choices(8, 2)
    assert [first[0], first[1]] == [again[0], again[1]]
    assert len({first[0], first[1], other[0], other[1]}) == 4


def test_a_session_ends_with_a_logout_and_a_fresh_login(start, server):
    robot = {"rounds": None, "interval": "10ms", "session": "50ms", "login": "hello", "logout": "bye"}
    game = start(ROWS, robot={**robot, "start": "b", "states": states(a={}, b={"weight": 0})})
    until(lambda: len(server.clients) >= 3 and len(server.clients[-1].received) >= 2)
    game.stop()
    for client in server.clients[:3]:
        names = [message["op"] for message in client.received]
        assert names == ["hello", "b", *["a"] * (len(names) - 3), "bye"]
    assert game.errors == {}


def test_a_freeze_shows_in_every_beat_that_it_delayed(play, server):
    def freeze_once(client, request):
        if request["seq"] == 2:
            gevent.sleep(0.4)
        client.reply(request)

    server.on["a"] = freeze_once
    game = play(ROWS, robot={"rounds": 40, "interval": None, "cadence": "20ms", "states": states(a={})})
    # Beats 1 to 10 of the 20 that fell in the freeze waited at least half of it.
    assert game.totals.requests["a"].latency.percentile(80) > 0.2


def test_a_log_out_is_not_late_for_any_beat(play, server):
    server.on["a"] = lambda client, request: (gevent.sleep(0.3), client.reply(request))
    robot = {"rounds": 4, "interval": None, "cadence": "1ms", "logout": "bye", "states": states(a={})}
    requests = play(ROWS, robot=robot).totals.requests
    assert requests["bye"].latency.max_s < 0.55 < requests["a"].latency.max_s


def test_a_party_member_that_fell_behind_is_not_late_for_ever(play, server):
    def freeze_once(client, request):
        gevent.sleep(0.8 if request["seq"] == 2 and client is server.clients[0] else 0.01)
        client.reply(request)

    server.on["a"] = freeze_once
    robot = {"rounds": 30, "interval": None, "cadence": "50ms", "party": {"size": 2}, "states": states(a={})}
    # Its debt is paid off at 40 ms a round, so about 11 of all 60 requests are half of it late, and not 29.
    assert play(ROWS, users=2, robot=robot).totals.requests["a"].latency.percentile(65) < 0.4


def test_a_robot_that_gives_up_before_it_ever_played_was_shut_out(play, server):
    server.on["hello"] = lambda client, request: client.reply(request, err="full")
    game = play(ROWS, robot={"login": "hello", "states": states(a={})}, target={"reconnect": 0})
    players = game.stop().totals.players
    assert (players.shut_out, players.blocked_ns.keys()) == (1, {"hello"})


def test_accounts_are_leased_one_to_a_robot_and_run_out_loudly(play, server):
    rows = "- {id: 1, op: call, param: {name: login, body: {name: $account.name}}}"
    game = play(rows, users=4, workers=2, accounts={"pattern": {"name": "p${robot.index}"}, "count": 3})
    assert sorted(message["name"] for message in server.received) == ["p0", "p1", "p2"]
    assert "accounts ran out" in game.totals.invalid[0]


def test_a_killed_robot_logs_out_and_its_index_goes_to_the_next(start, server):
    robot = {"rounds": None, "interval": "1h", "login": "hello", "logout": "bye", "states": states(a={})}
    game = start(ROWS, users=2, robot=robot)
    until(lambda: server.names.count("a") == 2)
    game.greenlets[0].kill()
    until(lambda: game.pool.counts().alive == 1)
    assert server.names[-1] == "bye"
    game.spawn()
    until(lambda: server.names.count("hello") == 3)
    assert server.clients[-1].received[0]["me"] == 0


@pytest.mark.parametrize(
    "pause", ["op: think, param: [60ms]", "op: call, param: {name: queue, waiting: true}"]
)
def test_a_robots_own_pauses_are_not_charged_to_the_server_at_a_cadence(start, server, pause):
    server.on["queue"] = lambda client, request: (gevent.sleep(0.06), client.reply(request))
    rows = f"- {{id: 1, op: note_lateness, next: 2}}\n- {{id: 2, {pause}}}"
    python = """
    @op
    def note_lateness(robot):
        robot.count("late_s", robot.runtime.pacer.late_s)
    """
    game = start(rows, python=python, robot={"rounds": 5, "interval": None, "cadence": "20ms"})
    assert game.finish().totals.counters == {"late_s": 0}
