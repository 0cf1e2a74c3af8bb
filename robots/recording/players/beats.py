"""What is sent on a timer and not by a player's choice: heartbeats, streams and steady pushes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean, median

from robots.recording.players.pairing import Pairs
from robots.recording.players.timelines import Tick, Timelines

_HEARTBEAT_NAME = re.compile(
    r"(?i)(?:^|[^a-z])(?:ping|pong|hb)(?:$|[^a-z])|heart.?beat|keep.?alive|(?-i:Ping)"
)
# A timer is off by a small share of its period, or by a frame. A player's pauses differ far more.
_JITTER, _FRAME_S = 0.05, 0.02
_ON_THE_BEAT = 0.75
# A longer gap ends a run of a stream.
BEATS_MISSED = 5
_SLOWEST_STREAM_S = 1.1
_SHORTEST_RUN, _FEWEST_HEARTBEATS = 8, 4
_WHOLE_SESSION = 0.8
_PROMPT_S = 0.25


@dataclass(frozen=True)
class Rhythm:
    every: float
    count: int
    # The share of the players' time in which it ran, and the mean number of messages without a break.
    share: float
    run_length: float
    # No player saw it stop while the connection was open.
    never_stops: bool

    @property
    def is_constant(self) -> bool:
        return self.share >= _WHOLE_SESSION


@dataclass(frozen=True)
class Heartbeat:
    name: str
    every: float
    is_bare: bool
    evidence: str


@dataclass(frozen=True)
class Answer:
    """How the client answers the server's heartbeat."""

    name: str
    same_seq: bool


@dataclass
class Beats:
    heartbeat: Heartbeat | None = None
    answers: dict[str, Answer] = field(default_factory=dict)
    streams: dict[str, Rhythm] = field(default_factory=dict)
    steady_pushes: dict[str, Rhythm] = field(default_factory=dict)

    @property
    def sent(self) -> set[str]:
        timed = [self.heartbeat.name] if self.heartbeat else []
        return {*timed, *self.streams, *(answer.name for answer in self.answers.values())}


def find_beats(timelines: Timelines, players: list[list[Tick]], pairs: Pairs) -> Beats:
    """`players` are the timelines without the replies that `pairs` knows."""
    times: dict[tuple[bool, str], dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for player, ticks in enumerate(players):
        for tick in ticks:
            times[tick.is_sent, tick.name][player].append(tick.time)
    rhythms = {key: found for key, each in times.items() if (found := _rhythm(each, timelines.players))}

    def is_heartbeat(is_sent: bool, name: str) -> bool:
        rhythm = rhythms.get((is_sent, name))
        if (is_sent, name) in timelines.bare or _HEARTBEAT_NAME.search(name):
            return True
        is_telling = (is_sent, name) in timelines.telling
        is_telling |= is_sent and (False, pairs.reply_names.get(name, name)) in timelines.telling
        is_slow = rhythm is not None and (rhythm.every > 0.9 or name in pairs.numbered)
        return rhythm is not None and rhythm.is_constant and is_slow and not is_telling

    beats = Beats()
    for is_sent, name in times:
        if not is_sent and is_heartbeat(False, name) and (answer := _answer(name, players)):
            beats.answers[name] = answer
    own = [name for is_sent, name in times if is_sent and name not in beats.sent]
    # What players do again and again with nothing else beside it is their play.
    repeated = [name for name in own if any(len(each) > 1 for each in times[True, name].values())]
    likely = [name for name in own if is_heartbeat(True, name)]
    if likely := [name for name in likely if set(repeated) - set(likely) or _HEARTBEAT_NAME.search(name)]:
        name = max(likely, key=lambda name: bool(_HEARTBEAT_NAME.search(name)))
        beats.heartbeat = _heartbeat(name, times[True, name], rhythms.get((True, name)), timelines)
    for (is_sent, name), rhythm in rhythms.items():
        if rhythm.every > _SLOWEST_STREAM_S or rhythm.run_length < _SHORTEST_RUN:
            continue
        if not is_sent:
            beats.steady_pushes[name] = rhythm
        elif name not in beats.sent and name not in pairs.numbered and name not in pairs.named:
            beats.streams[name] = rhythm
    for reply in (*pairs.named.values(), *beats.answers):
        beats.steady_pushes.pop(reply, None)
    return beats


def _rhythm(times: dict[int, list[float]], players: list[list[Tick]]) -> Rhythm | None:
    gaps = [later - earlier for each in times.values() for earlier, later in pairwise(each)]
    if len(gaps) < _FEWEST_HEARTBEATS - 1 or (usual := median(gaps)) < 0.002:
        return None
    jitter = max(_JITTER * usual, min(_FRAME_S, usual / 2))
    if sum(abs(gap - usual) <= jitter for gap in gaps) < _ON_THE_BEAT * len(gaps):
        return None
    unbroken = [gap for gap in gaps if gap <= BEATS_MISSED * usual]
    every, runs = fmean(unbroken), len(gaps) - len(unbroken) + len(times)
    count = len(gaps) + len(times)
    played_s = sum(ticks[-1].time - ticks[0].time for ticks in players)
    never_stops = runs == len(times) == len(players) and all(
        players[player][-1].time - each[-1] <= BEATS_MISSED * usual for player, each in times.items()
    )
    return Rhythm(every, count, count * every / played_s, count / runs, never_stops)


def _heartbeat(
    name: str, times: dict[int, list[float]], rhythm: Rhythm | None, timelines: Timelines
) -> Heartbeat:
    is_bare = (True, name) in timelines.bare
    if rhythm:
        return Heartbeat(name, rhythm.every, is_bare, f"Sent {rhythm.count:,} times on a steady beat.")
    gaps = [later - earlier for each in times.values() for earlier, later in pairwise(each)]
    gaps = gaps or [each[0] - timelines.opened[player] for player, each in times.items()]
    evidence = "Taken for the heartbeat by its name. It had no steady beat, so `every` is a guess."
    return Heartbeat(name, max(median(gaps), 1.0), is_bare, evidence)


def _answer(name: str, players: list[list[Tick]]) -> Answer | None:
    """The message that the client sends at once after each of these, and at no other time."""
    asked = sum(not tick.is_sent and tick.name == name for ticks in players for tick in ticks[:-1])
    found = [each for ticks in players for each in _prompted(name, ticks)]
    for answer, count in Counter(each.name for _, each in found).most_common(1):
        sent = sum(tick.is_sent and tick.name == answer for ticks in players for tick in ticks)
        if count >= 0.9 * max(asked, sent):
            pairs = [(ask, each) for ask, each in found if each.name == answer]
            return Answer(answer, all(ask.seq and ask.seq == each.seq for ask, each in pairs))
    return None


def _prompted(name: str, ticks: list[Tick]) -> Iterator[tuple[Tick, Tick]]:
    ask: Tick | None = None
    seen: set[str] = set()
    for tick in ticks:
        if not tick.is_sent:
            if tick.name == name:
                ask, seen = tick, set()
        elif ask and tick.time - ask.time <= _PROMPT_S and tick.name not in seen:
            seen.add(tick.name)
            yield ask, tick
