"""Turns each connection's messages into a session of steps, within a bound on memory."""

from collections import Counter, defaultdict, deque
from heapq import merge
from itertools import pairwise
from math import inf
from typing import Any

from robots.recording.dialogue import Dialogue, Heard
from robots.recording.players.beats import BEATS_MISSED, Beats
from robots.recording.players.pairing import LONGEST_REPLY_S, Pairs
from robots.recording.players.sessions import Form, Kind, Origin, Received, Session, Step
from robots.recording.players.timelines import MAX_TICKS
from robots.recording.players.variants import split_variants
from robots.recording.players.web import WebRequest, cookies_set, opening_parts

# Decoded bodies take up to fifteen times their size on the wire.
MAX_STEPS, MAX_BODY_BYTES, MAX_MESSAGES = 50_000, 8 << 20, 3 * MAX_TICKS
MAX_NAMES = 300
# Sessions are cut so that this many fit, since one long session shows less than several short ones.
_FEWEST_SESSIONS, _FEWEST_EVENTS = 10, 50
CONNECT = Kind(Form.CONNECT, "connect")
# Of each name, between two steps. Older ones have been replaced by the time that the player acts.
_PUSHES_KEPT = 8
# The first sends of a stream show how its values change, and later ones show their range.
_FIRST_BEATS, _MOST_BEATS, _BEATS_APART = 20, 60, 50


def read_sessions(
    dialogues: list[Dialogue],
    requests: dict[Dialogue, list[WebRequest]],
    pairs: Pairs,
    beats: Beats,
    left_out: list[str],
) -> list[Session]:
    readers: list[_Reader] = []
    used, share = 0.0, 1 / min(len(dialogues), _FEWEST_SESSIONS)
    cookies = cookies_set(request for each in requests.values() for request in each)
    for dialogue in dialogues:
        if used >= 1:
            break
        readers.append(reader := _Reader(dialogue, pairs, beats))
        reader.read(requests.get(dialogue, []), opening_parts(dialogue, cookies), share)
        used += reader.used
    if cut := sum(reader.is_cut for reader in readers):
        left_out.append(f"{cut:,} sessions are longer than can be learned from, so their ends were left out.")
    sessions = [reader.session for reader in readers]
    _drop_rare_kinds(sessions, left_out)
    for session in sessions:
        for earlier, later in pairwise(session.steps):
            earlier.after, later.before = later, earlier
    split_variants(sessions)
    for session in sessions:
        _list_replies(session)
    return sessions


class _Reader:
    def __init__(self, dialogue: Dialogue, pairs: Pairs, beats: Beats) -> None:
        self._dialogue, self._pairs, self._beats = dialogue, pairs, beats
        self._timed = beats.sent
        seen = dialogue.conversation
        self.session = Session(seen.opened, seen.ended, seen.has_start, seen.closed_by is not None)
        self.is_cut = False
        self._order = self._bytes = 0
        self._numbered: dict[int, Step | None] = {}
        self._named: dict[str, deque[Step]] = defaultdict(deque)
        self._pushes: dict[str, deque[tuple[int, Heard]]] = {}
        self._beats_sent = Counter[str]()
        # The time of the last send of each stream that is running.
        self._running: dict[str, float] = {}

    @property
    def used(self) -> float:
        """Its share of the limit that it is nearest to."""
        steps = len(self.session.steps)
        return max(steps / MAX_STEPS, self._bytes / MAX_BODY_BYTES, self._order / MAX_MESSAGES)

    def read(self, requests: list[WebRequest], opening: dict[str, Any], share: float) -> None:
        # With a coarse clock, a request has the same time as the message that caused it.
        others: list[tuple[float, Any]] = [(each.exchange.time + 1e-6, each) for each in requests]
        if self.session.has_start:
            others.append((self.session.opened, opening))
        messages = ((heard.time, heard) for heard in self._dialogue.read())
        for time, event in merge(sorted(others, key=_time), messages, key=_time):
            self._order += 1
            if self._running:
                self._stop_streams(time)
            if isinstance(event, Heard):
                (self._sent if event.is_sent else self._received)(event)
            elif isinstance(event, WebRequest):
                self._requested(event)
            else:
                self._add(time, CONNECT, event)
            if self._order > _FEWEST_EVENTS and self.used > share:
                self.is_cut, self.session.has_end, self.session.ended = True, False, time
                break
        self._stop_streams(inf)
        self._keep_pushes()

    def _add(self, time: float, kind: Kind, body: Any) -> Step:
        self._keep_pushes()
        self._order += 1
        step = Step(self.session, self._order, time, kind, body, time)
        (self.session.beats if kind.form is Form.BEAT else self.session.steps).append(step)
        return step

    def _requested(self, request: WebRequest) -> None:
        exchange = request.exchange
        step = self._add(exchange.time, Kind(Form.HTTP, request.name), request.parts)
        step.done, step.response = exchange.answered, request.response
        step.reply = Received(step.order + 0.25, exchange.answered, request.reply)
        step.error = exchange.status if exchange.status >= 400 else None

    def _sent(self, heard: Heard) -> None:
        step = None
        if heard.name in self._timed:
            self._beat(heard)
        else:
            step = self._add(heard.time, Kind(Form.MESSAGE, heard.name), heard.body)
            self._bytes += heard.size
        if heard.seq and heard.name in self._pairs.numbered:
            self._numbered[heard.seq] = step
        elif step and heard.name in self._pairs.named:
            self._named[self._pairs.named[heard.name]].append(step)

    def _beat(self, heard: Heard) -> None:
        stream = self._beats.streams.get(heard.name)
        if stream and not stream.is_constant:
            if heard.name not in self._running:
                self._add(heard.time, Kind(Form.START, heard.name), None)
            self._running[heard.name] = heard.time
        count = self._beats_sent[heard.name] = self._beats_sent[heard.name] + 1
        is_due = count % _BEATS_APART == 0 and count <= _BEATS_APART * (_MOST_BEATS - _FIRST_BEATS)
        if count <= _FIRST_BEATS or is_due:
            self._add(heard.time, Kind(Form.BEAT, heard.name), heard.body)
            self._bytes += heard.size

    def _stop_streams(self, now: float) -> None:
        """A stop is known only some beats later, so it is put back among the steps where it happened."""
        for name, last in list(self._running.items()):
            if now - last > BEATS_MISSED * self._beats.streams[name].every:
                del self._running[name]
                steps = self.session.steps
                place = len(steps)
                while steps[place - 1].time > last:
                    place -= 1
                order = steps[place].order if place < len(steps) else self._order
                steps.insert(place, Step(self.session, order, last, Kind(Form.STOP, name), None, last))

    def _received(self, heard: Heard) -> None:
        waiting = self._named.get(heard.name)
        while waiting and heard.time - waiting[0].time > LONGEST_REPLY_S:
            waiting.popleft()
        if heard.seq in self._numbered:
            step = self._numbered.pop(heard.seq)
        elif waiting:
            step = waiting.popleft()
        else:
            if heard.name not in self._pushes:
                is_steady = heard.name in self._beats.steady_pushes
                self._pushes[heard.name] = deque(maxlen=1 if is_steady else _PUSHES_KEPT)
            self._pushes[heard.name].append((self._order, heard))
            return
        if step:
            step.done, step.error = heard.time, heard.error
            step.reply = Received(self._order, heard.time, heard.body)
            self._bytes += heard.size

    def _keep_pushes(self) -> None:
        known = self.session.received
        for name, pushes in self._pushes.items():
            if (origin := Origin("push", name)) in known or len(known) < MAX_NAMES:
                for order, heard in pushes:
                    known.setdefault(origin, []).append(Received(order, heard.time, heard.body))
                    self._bytes += heard.size
        self._pushes.clear()


def _time(event: tuple[float, Any]) -> float:
    return event[0]


def _drop_rare_kinds(sessions: list[Session], left_out: list[str]) -> None:
    counts = Counter(step.kind for session in sessions for step in session.steps)
    common = {CONNECT, *(kind for kind, _ in counts.most_common(MAX_NAMES))}
    if rare := len(counts.keys() - common):
        left_out.append(
            f"Players sent over {MAX_NAMES} kinds of messages. The {rare:,} rarest were left out."
        )
        for session in sessions:
            session.steps = [step for step in session.steps if step.kind in common]


def _list_replies(session: Session) -> None:
    answered = [(step.reply, step) for step in session.steps if step.reply and step.error is None]
    for reply, step in sorted(answered, key=lambda pair: pair[0].order):
        session.received.setdefault(Origin("reply", step.kind), []).append(reply)
        if step.response:
            whole = reply._replace(body=step.response)
            session.received.setdefault(Origin("response", step.kind), []).append(whole)
