"""Every way of sending begins a delay."""

from time import perf_counter

from robots.cluster.delay_join import DelayJoin

ROWS = """
- {id: 1, op: call, param: [move, {n: call}], next: 2}
- {id: 2, op: send, param: [move, {n: send}], next: 3}
- {id: 3, op: wave, next: 4}
- {id: 4, op: expect, param: {name: seen, where: {n: stream}, since: login}, next: 5}
- {id: 5, op: call, param: [move, {n: last}]}
"""
WAVE = '@op\ndef wave(robot):\n    robot.send("move", {"n": "plug-in"})\n'


def test_a_key_is_timed_from_a_call_a_send_a_plug_in_and_a_stream(server, play):
    def show(client, message):
        client.push("seen", n=message["n"])
        if message["n"] in ("call", "last"):
            client.reply(message)

    server.on["move"] = show
    streams = [{"send": "move", "every": "1h", "body": {"n": "stream"}}]
    game = play(
        ROWS,
        python=WAVE,
        robot={"states": {"play": {"path": 1, "streams": streams}}},
        pushes={"seen": {"delay": {"from": "move", "key": "n"}}},
    )
    context = game.pool.context
    join = DelayJoin(context.playbook.push_measures, game.recorder)
    join.add("", context.delays.take(perf_counter()))
    join.finish()
    feel = game.totals.feel["seen"]
    assert (feel.delay.count, feel.untimed, game.errors) == (5, 0, {})
