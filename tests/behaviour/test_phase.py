"""A plug-in and the phase of its robot's connection."""

PROTOCOL = {
    "header": [{"field": "length", "type": "u32be"}, {"field": "id", "type": "u8"}],
    "phases": {"login": {"messages": {"hello": 0}}, "play": {"messages": {"move": 0}}},
}
PYTHON = """
@op
def switch(robot):
    robot.phase().switch("play", only="send")
    robot.count(f"{robot.phase().send} and {robot.phase().receive}")
    robot.disconnect()
    robot.connect()
    robot.count(f"again {robot.phase().send}")
"""


def test_an_op_switches_the_phase_and_a_new_connection_starts_again(play):
    game = play("- {id: 1, op: switch, next: 0}", python=PYTHON, target={"protocol": PROTOCOL})
    assert set(game.totals.counters) == {"play and login", "again login"}
