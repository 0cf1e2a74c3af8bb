"""The server's state, from what robots saw of it. Only `ServerWatch` changes it, in every kind of run.

    unreached -> up         a robot got online
    up -> silent -> up      robots waited, and no request was answered for `stall_s`
    any -> refusing -> up   nobody is online, and robots are turned away
    any -> exited           its process ended or was replaced, or it cut every player at once

Each stay outside `up` is kept as an Incident. Signs may come from many processes and in any order; they are
read in order of time, once every process has reported that far.
"""

from collections import deque
from collections.abc import Iterable
from math import inf

from robots.metrics.incidents import Incident, ServerHistory, ServerState
from robots.metrics.signs import Sign, SignKind
from robots.metrics.silences import Gaps, Hearing

# Fewer refusals, or all in one moment, may be a server that turns a few players away.
_LEAST_REFUSALS, _LEAST_REFUSING_S = 3, 1.0
# "Every player at once": this share of those online, within this time, and at least so many.
_EVERYONE, _AT_ONCE_S, _LEAST_CUT = 0.8, 1.0, 2
# A closed UDP port refuses at once. One that took datagrams for this long first was open, though mute.
_LEAST_OPEN_S = 2.0


class ServerWatch:
    def __init__(self, history: ServerHistory, stall_s: float) -> None:
        self._history = history
        self._unread: list[Sign] = []
        # Pings and ticks do not excuse an unanswered request, but anything excuses a missing push.
        self._unanswered, self._unheard = Gaps(stall_s), Gaps(stall_s)
        self._hearing = Hearing(stall_s)
        self._online = self._players = 0
        self._end_s = inf
        self._cuts: deque[Sign] = deque()
        self._crash: Incident | None = None
        self._was_admitted = False
        self._first_sent_s = self._first_refused_s = inf
        self._was_cut = self._was_cut_at_end = False
        # Since anybody was last online.
        self._refusing: Incident | None = None
        self._refusals = 0

    def refusing_since_s(self, warmup_s: float = 0.0) -> float | None:
        refusing = self._refusing
        return refusing.at_s if refusing and not refusing.is_cold_start(warmup_s) else None

    @property
    def is_in_doubt(self) -> bool:
        """Nobody is online after a loss, and too few have tried to come back to tell why."""
        if self._was_cut_at_end:
            return True
        return not self._online and (self._was_cut or self._refusals > 0) and self._refusals < _LEAST_REFUSALS

    @property
    def has_lost_players(self) -> bool:
        return self._was_cut or self._was_cut_at_end or self._refusals > 0

    def add(self, signs: Iterable[Sign]) -> None:
        self._unread += signs

    def paused(self, until_s: float) -> None:
        """The generator had a long pause, in which it heard nothing through its own fault."""
        self._hearing.paused_until_s = until_s

    def advance(self, reported_s: float, *, players: int, online: int) -> None:
        """Every process has reported up to this time, with these numbers of robots."""
        self._players = players
        self._unread.sort(key=lambda sign: (sign.at_s, sign.kind))
        ready = [sign for sign in self._unread if sign.at_s <= reported_s]
        del self._unread[: len(ready)]
        for sign in ready:
            self._read(sign)
        self._online = online
        if online:
            self._refusing, self._refusals = None, 0
        elif reported_s < inf:
            self._hearing.nobody_online(reported_s)
        if self._refusing and (self._history.was_reached or self._refusing.answered):
            self._enter("refusing")
        elif self._history.state == "refusing":
            self._enter("up")

    def end(self, at_s: float) -> None:
        """The run's time is over. Signs of the requests in flight are still to come."""
        self._end_s = at_s

    def close(self) -> None:
        """Every sign has been added."""
        self.advance(inf, players=self._players, online=self._online)
        self._note_unheard(self._hearing.end(self._end_s))
        if self._refusing and self._history.state == "refusing" and self._refusals >= _LEAST_REFUSALS:
            self._history.add(self._refusing)

    def exited(self, at_s: float, how: str, log_tail: str) -> None:
        """The first report stands."""
        self._port_closed(at_s)
        if self._history.state != "exited":
            self._history.add(Incident("exited", at_s, None, how, log_tail))
            self._history.state = "exited"

    def restarted(self, at_s: float, how: str, log_tail: str) -> None:
        self._history.add(Incident("exited", at_s, at_s, how, log_tail))

    def _enter(self, state: ServerState) -> None:
        self._history.was_reached = True
        if self._history.state != "exited":
            self._history.state = state

    def _read(self, sign: Sign) -> None:
        match sign.kind:
            case SignKind.ANSWERED:
                self._unanswered.close(sign.at_s)
                self._hearing.waited(sign)
                self._heard(sign.at_s)
                if self._history.state == "silent":
                    self._enter("up")
            case SignKind.PUSH_TAKEN:
                self._hearing.waited(sign)
            case SignKind.HEARD:
                self._heard(sign.at_s)
            case SignKind.SENT:
                self._hearing.sent(sign.at_s)
                self._first_sent_s = min(self._first_sent_s, sign.at_s)
            case SignKind.ADMITTED:
                self._admitted(sign.at_s)
            case SignKind.REFUSED | SignKind.UNHEARD:
                self._refused(sign)
            case SignKind.UNCONNECTED:
                self._port_closed(sign.at_s)
                self._refused(sign)
            case SignKind.CUT | SignKind.CUT_EARLY:
                self._cut(sign)
            case SignKind.LOGOUT_CUT:
                self._was_cut_at_end |= sign.at_s >= self._end_s
            case SignKind.WAITED | SignKind.LISTENED:
                gaps = self._unanswered if sign.kind == SignKind.WAITED else self._unheard
                for silence in gaps.witness(sign, self._end_s, self._players):
                    self._history.add(silence)
                    if silence.at_s >= gaps.current.from_s:
                        self._enter("silent")

    def _heard(self, at_s: float) -> None:
        self._unheard.close(at_s)
        self._note_unheard(self._hearing.heard(at_s))

    def _note_unheard(self, found: tuple[float, float] | None) -> None:
        known = self._history.unheard
        if found and (not known or found[1] - found[0] > known[1] - known[0]):
            self._history.unheard = found

    def _admitted(self, at_s: float) -> None:
        refusing = self._refusing
        is_outage = self._was_admitted and self._history.state == "refusing"
        if refusing and is_outage and self._refusals >= _LEAST_REFUSALS:
            refusing.end_s = at_s
            if refusing.length_s >= _LEAST_REFUSING_S:
                self._history.add(refusing)
        self._refusing, self._refusals, self._was_admitted, self._was_cut = None, 0, True, False
        self._enter("up")

    def _port_closed(self, at_s: float) -> None:
        self._first_refused_s = min(self._first_refused_s, at_s)
        self._history.was_reached |= self._first_refused_s - self._first_sent_s >= _LEAST_OPEN_S

    def _refused(self, sign: Sign) -> None:
        refusing = self._refusing = self._refusing or Incident("refusing", sign.at_s)
        self._refusals += sign.count
        refusing.last_s = sign.at_s
        refusing.answered = sign.kind == SignKind.REFUSED
        refusing.how = (
            f"{'refused every player' if refusing.answered else 'accepted no connections'} ({sign.name})"
        )

    def _cut(self, sign: Sign) -> None:
        self._was_cut = True
        self._was_cut_at_end |= sign.at_s >= self._end_s
        self._hearing.nobody_online(sign.at_s)
        cuts = self._cuts
        cuts.append(sign)
        while sign.at_s - cuts[0].at_s > _AT_ONCE_S:
            cuts.popleft()
        dropped = sum(each.count for each in cuts)
        settled = sum(each.count for each in cuts if each.kind == SignKind.CUT)
        online = max(min(self._online, self._players), *(each.online for each in cuts))
        is_news = self._crash is None or sign.at_s - self._crash.at_s > _AT_ONCE_S
        if is_news and dropped >= _EVERYONE * online and settled >= _LEAST_CUT:
            self._crash = Incident(
                "exited",
                cuts[0].at_s,
                sign.at_s,
                "cut every player at once, as a crash does",
                players=dropped,
            )
            self._history.add(self._crash)
