"""Which received message answers which request."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from robots.recording.players.timelines import Tick
from robots.wire.socketio_session import ACK_PREFIX

# Where only names can pair them, a later message is taken for a push.
LONGEST_REPLY_S = 5.0
# The share of requests that must get the reply, and of those replies that a request must have asked for.
_ANSWERED, _ASKED_FOR = 0.85, 0.8
_MOST_LOOKED_AT = 50


@dataclass
class Pairs:
    # Requests whose replies repeat their sequence number.
    numbered: set[str] = field(default_factory=set)
    # The name of the reply to each other request that has one.
    named: dict[str, str] = field(default_factory=dict)
    # The name of the first reply that each request got.
    reply_names: dict[str, str] = field(default_factory=dict)


def pair_by_number(players: list[list[Tick]]) -> tuple[Pairs, list[list[Tick]]]:
    """Also gives the timelines without those replies."""
    pairs, rest = Pairs(), []
    sent, answered = Counter[str](), Counter[str]()
    for ticks in players:
        pending: dict[int, str] = {}
        left = []
        for tick in ticks:
            if tick.is_sent:
                # The recording may have ended before its reply.
                sent[tick.name] += tick is not ticks[-1]
                if tick.seq:
                    pending[tick.seq] = tick.name
            elif (request := pending.pop(tick.seq, None)) is not None:
                answered[request] += 1
                pairs.reply_names.setdefault(request, tick.name)
                continue
            left.append(tick)
        rest.append(left)
    pairs.numbered = {name for name, count in answered.items() if count * 2 >= sent[name]}
    return pairs, rest


def pair_by_name(pairs: Pairs, players: list[list[Tick]], unasked: Collection[str]) -> None:
    """A reply follows nearly every such request, and seldom comes without one. `unasked` are known pushes."""
    sent, received = Counter[str](), Counter[str]()
    followed: dict[str, Counter[str]] = defaultdict(Counter)
    for ticks in players:
        received.update(tick.name for tick in ticks if not tick.is_sent)
        for index, tick in enumerate(ticks[:-1]):
            if tick.is_sent and tick.name not in pairs.numbered and not tick.name.startswith(ACK_PREFIX):
                came = [each for each in _came_after(ticks, index) if each.name not in unasked]
                if not any(each.is_refusal and each.name != tick.name for each in came):
                    sent[tick.name] += 1
                    followed[tick.name].update(dict.fromkeys((each.name for each in came), 1))
    regular = {
        request: [reply for reply, count in replies.items() if count >= _ANSWERED * sent[request]]
        for request, replies in followed.items()
    }
    asked = Counter[str]()
    for request, replies in regular.items():
        asked.update({reply: followed[request][reply] for reply in replies})
    for request, replies in regular.items():
        if likely := [reply for reply in replies if asked[reply] >= _ASKED_FOR * received[reply]]:
            reply = max(likely, key=lambda reply: _likeness(request, reply))
            pairs.named[request] = pairs.reply_names[request] = reply


def _came_after(ticks: list[Tick], index: int) -> Iterator[Tick]:
    """Up to the player's next move. Requests that were sent together share their replies."""
    request, has_heard, has_moved = ticks[index], False, False
    for tick in ticks[index + 1 : index + _MOST_LOOKED_AT]:
        if tick.time - request.time > LONGEST_REPLY_S:
            return
        if tick.is_sent:
            has_moved |= has_heard or tick.time - request.time > 0.05
        elif not has_moved or tick.name == request.name:
            has_heard = True
            yield tick


def _likeness(request: str, reply: str) -> float:
    """Alike names settle a choice. Otherwise the first to come wins, since `max` keeps the first."""
    if request.isdecimal() and reply.isdecimal():
        return float(abs(int(reply) - int(request)) <= 1)
    ratio = SequenceMatcher(None, request[:100], reply[:100]).ratio()
    return ratio if ratio > 0.5 else 0
