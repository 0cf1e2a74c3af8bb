"""Ops that log in to the embedded game and play its battles, as a client would."""

from dataclasses import dataclass
from typing import Any

from robots import END, Robot, RowError, op
from server_stub.bot import RACE_CODES, Brain, draft_deck

PUSHES = ("atb.wave", "atb.before", "atb.after", "lane.start", "lane.tick", "lane.hand", "battle.end")
# The choice may time out, or the battle end, while a robot thinks.
ATB_RACE_CODES = ("stale_round", "not_your_turn", "battle_over")
# A player's pause before choosing a skill, in battle time.
THINK_S = (0.8, 2.5)
# Longer than any opponent may think, at any time scale that makes sense.
PUSH_TIMEOUT_S = 60
# Long enough that a soak names a robot whose ticket was lost as stuck.
MATCH_TIMEOUT_S = 600


@dataclass(slots=True)
class Bout:
    """What a client knows of the battle that it is in."""

    battle: str
    mode: str
    side: int
    time_scale: float
    brain: Brain | None
    # The number of the last push played, and of the last one that a snapshot made needless.
    seen: int
    covered: int = 0


@op
def log_in(robot: Robot, resume: bool = False) -> None:
    """With `resume`, ask for the pushes that came while the connection was down."""
    request: dict[str, Any] = {"account": f"robot-{robot.index}"}
    if resume:
        bout: Bout = robot.saved["bout"]
        request["resume"] = {"battle": bout.battle, "seen": bout.seen}
    me = robot.call("login", request)
    robot.kept["bag"] = {stack["id"]: stack for stack in me["items"]}
    robot.saved["in_battle"] = bool(me["battle"]) and not me["battle"]["over"]


@op
def draft(robot: Robot) -> None:
    robot.saved["deck"] = list(draft_deck(robot.random))


@op
def await_battle(robot: Robot, profile: str = "middle", queued: bool = False) -> None:
    begin = robot.expect("battle.begin", timeout=MATCH_TIMEOUT_S if queued else None, waiting=queued)
    robot.saved["bout"] = _bout(robot, begin, profile)
    if queued:
        robot.rate("match.found_a_player", begin["opponent"] == "player")


@op
def rejoin_battle(robot: Robot, profile: str = "middle") -> Any:
    """Pick a battle up from a snapshot, as a client that was killed has to."""
    snapshot = robot.call("battle.snapshot", allow=("battle_over", "no_battle"))
    if "state" not in snapshot:
        return END
    bout = robot.saved["bout"] = _bout(robot, snapshot, profile)
    bout.covered = bout.seen
    robot.count("battle.rejoined")
    if bout.brain:
        _play_lane(robot, bout.brain, "lane.start", snapshot["state"])
    else:
        _choose(robot, bout, snapshot["state"])
    return None


@op
def play_battle(robot: Robot, pushes: int | None = None, idle: bool = False) -> Any:
    """Play to the end and save it as `outcome`, or stop within `pushes`. An `idle` player does nothing."""
    bout: Bout = robot.saved["bout"]
    stop_at = None if pushes is None else bout.seen + robot.random.randint(1, pushes)
    while stop_at is None or bout.seen < stop_at:
        name, push = robot.expect_any(PUSHES, {"battle": bout.battle}, timeout=PUSH_TIMEOUT_S)
        if push["n"] <= bout.covered:
            continue
        if push["n"] != bout.seen + 1:
            raise RowError(f"push {push['n']} came after push {bout.seen}")
        bout.seen = push["n"]
        if name == "battle.end":
            robot.saved["outcome"] = push
            robot.count(f"{bout.mode}.battles")
            robot.rate("battle.void", push["result"] == "void")
            return None if pushes is None else END
        if name == "atb.after":
            _watch(robot, bout, push)
        elif name == "atb.before" and not idle:
            _choose(robot, bout, push)
        elif bout.brain and not idle:
            _play_lane(robot, bout.brain, name, push)
    return None


@op
def download_replay(robot: Robot) -> None:
    """Fetch the last battle chunk by chunk, and check that it holds every push."""
    outcome = robot.saved["outcome"]
    first = robot.call("replay.fetch", replay=outcome["replay"])
    rest = (robot.call("replay.fetch", replay=outcome["replay"], chunk=n) for n in range(1, first["chunks"]))
    numbers = [message["n"] for chunk in (first, *rest) for message in chunk["messages"]]
    if numbers != list(range(1, outcome["n"] + 1)):
        raise RowError(f"the replay has {len(numbers)} pushes, and the battle had {outcome['n']}")
    robot.count("replays")


def _bout(robot: Robot, about: dict[str, Any], profile: str) -> Bout:
    brain = Brain(profile, robot.random) if about["mode"] == "lane" else None
    return Bout(about["battle"], about["mode"], about["side"], about["time_scale"], brain, seen=about["n"])


def _choose(robot: Robot, bout: Bout, turn: dict[str, Any]) -> None:
    choice = turn["choice"]
    if not choice or choice["side"] != bout.side:
        return
    robot.think(robot.random.uniform(*THINK_S) / bout.time_scale)
    option = robot.random.choice(choice["options"])
    act = {"round": turn["round"], "unit": choice["unit"], "skill": option["skill"]}
    if option["targets"]:
        act["target"] = robot.random.choice(option["targets"])
    robot.call("atb.act", act, allow=ATB_RACE_CODES)


def _watch(robot: Robot, bout: Bout, after: dict[str, Any]) -> None:
    if after["by"] == "timeout":
        robot.count("atb.timeouts")
    if after["timeline"]:
        robot.think(after["timeline"]["duration_s"] / bout.time_scale)
        robot.count("atb.ultimates_watched")


def _play_lane(robot: Robot, brain: Brain, name: str, push: dict[str, Any]) -> None:
    for command, body in brain.hear(name, push):
        robot.call(command, body, allow=RACE_CODES)
